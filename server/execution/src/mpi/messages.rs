//! Sends, receives and waits. Every send is synchronous, so that a program which needs a buffer hangs on every machine.

use std::ptr;

use itertools::Itertools;

use super::library::{Error, Status, Word, address};
use super::recording::Role;
use super::stall::Transfer;
use super::watch::{Request, Watch, key};

/// The buffer, the count, the datatype, the peer, the tag and the communicator.
pub(super) type Message = [Word; 6];

impl Transfer {
    /// As in "rank 0 waits *to send to rank 1 with tag 7*".
    pub(super) fn awaited(&self) -> String {
        let peer = self.peer.map_or("any rank".into(), |peer| format!("rank {peer}"));
        let tag = self.tag.map_or("any tag".into(), |tag| format!("tag {tag}"));
        format!("{} {peer} with {tag}", if self.is_send { "to send to" } else { "for a message from" })
    }

    fn label(&self, name: &str) -> String {
        let peer = self.peer.map_or("any".into(), |peer| peer.to_string());
        let tag = self.tag.map_or("any tag".into(), |tag| format!("tag {tag}"));
        format!("{name} {} {peer}, {tag}", if self.is_send { "to" } else { "from" })
    }
}

pub(super) fn all_awaited(transfers: impl Iterator<Item = Transfer>) -> String {
    let all = transfers.map(|transfer| transfer.awaited()).sorted().dedup().collect_vec();
    let rest = if all.len() > 4 { format!(", and for {} more", all.len() - 4) } else { String::new() };
    all.iter().take(4).join(", and ") + &rest
}

impl Watch {
    /// Messages that go one way with one tag arrive in order.
    fn next_message(&mut self, communicator: u64, from: u32, to: u32, tag: i32) -> u64 {
        let way = key((communicator, from, to, tag));
        key((way, self.counts.entry(way).and_modify(|count| *count += 1).or_default()))
    }

    /// `name` is that of the op.
    ///
    /// # Safety
    /// The arguments must be those of the program's call, and `request` the address of a handle.
    pub(super) unsafe fn post(&mut self, name: &str, message: Message, request: Word) -> Result<(), Error> {
        let (abi, is_send, [.., peer, tag, handle]) = (self.library.abi, name.ends_with("send"), message);
        let (peer, tag, communicator) = (i64::from(peer as i32), tag as i32, self.communicator(handle));
        let (id, members) = (communicator.id, communicator.members.clone());
        let member = usize::try_from(peer).ok().and_then(|peer| members.get(peer).copied());
        if member.is_none() && peer != abi.proc_null && (is_send || peer != abi.any_source) {
            let message = format!("there is no rank {peer}; the communicator has {}", ir::count(members.len(), "rank"));
            crate::fail(crate::place(), &message, None);
        }
        // SAFETY: The caller vouches for the arguments.
        let handle = unsafe {
            self.library
                .call(if is_send { "MPI_Issend" } else { "MPI_Irecv" }, &[&message[..], &[request]].concat())?;
            self.library.handle_at(request)
        };
        if peer != abi.proc_null {
            let transfer = Transfer {
                is_send,
                communicator: id,
                peer: member,
                tag: (i64::from(tag) != abi.any_tag).then_some(tag),
            };
            let role = match member.filter(|_| is_send) {
                Some(to) => Role::Send(self.next_message(id, self.rank, to, tag)),
                None => Role::Receive(Vec::new()),
            };
            self.history.add(transfer.label(name), role);
            self.requests.entry(handle).or_default().push(Request { transfer, members, place: crate::place() });
        }
        Ok(())
    }

    /// `MPI_Test`. A transfer that has failed is reported where it was posted.
    ///
    /// # Safety
    /// `request` must be the address of a handle, and `status` that of a status or `MPI_STATUS_IGNORE`.
    pub(super) unsafe fn test(&mut self, request: Word, status: Word) -> Result<bool, Error> {
        let (library, mut flag, mut own) = (self.library, 0_i32, Status::default());
        let status = if status == library.abi.status_ignore as Word { address(&mut own) } else { status };
        // SAFETY: The caller vouches for the addresses.
        let (handle, tested) =
            unsafe { (library.handle_at(request), library.call("MPI_Test", &[request, address(&mut flag), status])) };
        if tested.is_ok() && flag == 0 {
            return Ok(false);
        }
        let mut alike = self.requests.remove(&handle).unwrap_or_default().into_iter();
        let Some(Request { transfer, members, place }) = alike.next() else { return tested.map(|()| true) };
        self.requests.extend((alike.len() > 0).then(|| (handle, alike.collect())));
        if let Err(error) = tested {
            super::fail(place, error);
        }
        if !transfer.is_send {
            // SAFETY: The library has just written the status.
            let field = |offset: u32| unsafe { ptr::with_exposed_provenance::<i32>(status + offset as Word).read() };
            let from = members.get(field(library.abi.status.source) as usize).copied().unwrap_or_default();
            let key = self.next_message(transfer.communicator, from, self.rank, field(library.abi.status.tag));
            self.history.receive(key);
        }
        Ok(true)
    }

    /// `MPI_Waitall`.
    ///
    /// # Safety
    /// The addresses must be those of `count` handles, and of as many statuses or `MPI_STATUSES_IGNORE`.
    pub(super) unsafe fn wait_all(&mut self, count: usize, requests: Word, statuses: Word) -> Result<(), Error> {
        let abi = self.library.abi;
        let request = move |index: usize| requests + index * abi.handle_size() as usize;
        let status = |index: usize| {
            statuses + if statuses == abi.status_ignore as Word { 0 } else { index * abi.status.size as usize }
        };
        (0..count).try_for_each(|index| {
            let awaited = |watch: &Self| {
                // SAFETY: The caller vouches for the handles.
                let handles = (index..count).map(|later| unsafe { watch.library.handle_at(request(later)) });
                let known =
                    handles.filter_map(|handle| watch.requests.get(&handle).filter(|_| watch.is_pending(handle)));
                all_awaited(known.flatten().map(|request| request.transfer))
            };
            // SAFETY: The caller vouches for the addresses.
            self.wait(None, awaited, |watch| unsafe { watch.test(request(index), status(index)) })
        })
    }
}
