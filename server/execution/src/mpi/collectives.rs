//! Before a collective, its members meet and compare what they are about to do. So each collective synchronises, as MPI
//! allows it to, and one whose members disagree is reported instead of exchanging nonsense.

use serde::{Deserialize, Serialize};

use super::library::{Error, Word, address};
use super::messages::all_awaited;
use super::recording::Role;
use super::stall::Meeting;
use super::waiting::stand_by;
use super::watch::{Communicator, Watch, key};
use crate::{Fault, Place};

const PLAN_BYTES: usize = 128;

/// What all members must agree on.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Plan<'a> {
    /// Of the op, without `mpi.`.
    pub(super) name: &'a str,
    pub(super) reduction: Option<&'a str>,
    pub(super) root: Option<i32>,
    /// Of the whole buffer, or of one rank's block.
    pub(super) bytes: Option<i64>,
    /// Unless the datatype is derived, or mere bytes.
    pub(super) element: Option<&'a str>,
}

impl Plan<'_> {
    fn agrees_with(self, other: Self) -> bool {
        self.agrees_apart_from_element(other) && self.element.zip(other.element).is_none_or(|(own, other)| own == other)
    }

    fn agrees_apart_from_element(self, other: Self) -> bool {
        Self { element: other.element, ..self } == other
    }

    fn label(&self) -> String {
        let reduction = self.reduction.map(|name| format!(" {name}")).unwrap_or_default();
        format!("{}{reduction}{}", self.name, self.root.map(|root| format!(", root {root}")).unwrap_or_default())
    }

    /// With the element only where nothing else tells it from the other.
    fn in_words(self, other: Self) -> String {
        let element = self.element.filter(|_| self.agrees_apart_from_element(other));
        let reduction = self.reduction.map(|name| format!(" with `{name}`"));
        let parts = [
            self.bytes.map(|bytes| format!(" of {bytes} bytes")),
            element.map(|name| format!(" as `{name}`")),
            reduction,
            self.root.map(|root| format!(" and the root {root}")),
        ];
        format!("`mpi.{}`{}", self.name, parts.into_iter().flatten().collect::<String>())
    }
}

impl Watch {
    pub(super) fn plan(&self, name: &'static str, count: Word, datatype: Word) -> Result<Plan<'static>, Error> {
        // SAFETY: The datatype is the program's.
        let bytes = i64::from(count as i32) * unsafe { self.library.get("MPI_Type_size", &[datatype]) }? as i64;
        let element = self.library.name_of(datatype).filter(|name| *name != "MPI_BYTE" && bytes != 0);
        Ok(Plan { name, bytes: Some(bytes), element, ..Plan::default() })
    }

    /// Gives a key for this one collective.
    pub(super) fn meet(&mut self, plan: &Plan<'_>, handle: Word) -> Result<u64, Error> {
        let communicator = self.communicator(handle);
        communicator.collectives += 1;
        let (members, key) = (communicator.members.clone(), key((communicator.id, communicator.collectives)));
        self.history.add(plan.label(), Role::Collective(key));
        let (mut sent, mut received) = ([0; PLAN_BYTES], vec![0; PLAN_BYTES * members.len()]);
        postcard::to_slice(&(plan, crate::place()), &mut sent).expect("a plan is short");
        let mut request = self.start_gather(&mut sent, &mut received, handle)?;
        let awaited = |_: &Self| match crate::place() {
            Some(_) => format!("in `mpi.{}` for the other ranks", plan.name),
            None => "for the other ranks at the end of the program".into(),
        };
        self.wait(Some(Meeting { key, members: members.len() }), awaited, |watch| watch.is_complete(&mut request))?;

        let read = |bytes| postcard::from_bytes::<(Plan<'_>, Option<Place>)>(bytes).unwrap_or_default();
        let plans: Vec<_> = members.iter().zip(received.chunks(PLAN_BYTES).map(read)).collect();
        let Some(odd) = plans.iter().find(|(_, (plan, _))| !plan.agrees_with(plans[0].1.0)) else { return Ok(key) };
        // The call that is left over is to blame, rather than the end of the program.
        let [(rank, (own, place)), (other_rank, (other, other_place))] =
            if odd.1.0.name == "finalize" { [&plans[0], odd] } else { [odd, &plans[0]] };
        if **rank != self.rank {
            stand_by();
        }
        let message = format!("{} meets {} of rank {other_rank}", own.in_words(*other), other.in_words(*own));
        crate::fail(
            *place,
            &message,
            Some(Fault { place: *other_place, message: format!("rank {other_rank} is here") }),
        )
    }

    /// `function` is the nonblocking form, and the last argument is the communicator.
    ///
    /// # Safety
    /// The arguments must be those of the program's call.
    pub(super) unsafe fn collective(
        &mut self,
        plan: &Plan<'_>,
        function: &'static str,
        arguments: &[Word],
    ) -> Result<(), Error> {
        self.meet(plan, arguments[arguments.len() - 1])?;
        // SAFETY: The caller vouches for the arguments.
        self.complete(unsafe { self.library.get(function, arguments) }?)
    }

    /// A library's blocking form may combine the ranks in another order than its nonblocking one, so floats get the form
    /// that the program calls. It cannot hang, since all members have met.
    ///
    /// # Safety
    /// The arguments must be those of the program's call.
    pub(super) unsafe fn reduce(
        &mut self,
        plan: &Plan<'_>,
        [blocking, nonblocking]: [&'static str; 2],
        arguments: &[Word],
    ) -> Result<(), Error> {
        if !plan.element.is_some_and(|name| name.contains("FLOAT") || name.contains("DOUBLE")) {
            // SAFETY: The caller vouches for the arguments.
            return unsafe { self.collective(plan, nonblocking, arguments) };
        }
        self.meet(plan, arguments[arguments.len() - 1])?;
        // SAFETY: As above.
        unsafe { self.library.call(blocking, arguments) }
    }

    /// # Safety
    /// The arguments must be those of the program's call.
    pub(super) unsafe fn split(&mut self, parent: Word, color: Word, order: Word, result: Word) -> Result<(), Error> {
        let id = key((self.meet(&Plan { name: "comm_split", ..Plan::default() }, parent)?, color as i32));
        // SAFETY: The caller vouches for the arguments, and the new communicator is not null.
        let (handle, size) = unsafe {
            self.library.call("MPI_Comm_split", &[parent, color, order, result])?;
            if i64::from(color as i32) == mpi::abi::UNDEFINED {
                return Ok(());
            }
            let handle = self.library.handle_at(result);
            (handle, self.library.get("MPI_Comm_size", &[handle])?)
        };
        let members = self.exchange(self.rank.into(), handle, size)?.into_iter().map(|rank| rank as u32).collect();
        self.communicators.insert(handle, Communicator { id, members, collectives: 0 });
        Ok(())
    }

    /// All that comes before `MPI_Finalize` itself.
    pub(super) fn finish(&mut self) -> Result<(), Error> {
        if !self.incomplete().is_empty() {
            self.history.add("finalize with open requests".into(), Role::Other);
            let awaited =
                |watch: &Self| format!("at the end {}", all_awaited(watch.incomplete().iter().map(|it| it.transfer)));
            self.wait(None, awaited, |watch| Ok(watch.incomplete().is_empty()))?;
        }
        self.meet(&Plan { name: "finalize", ..Plan::default() }, self.library.named("MPI_COMM_WORLD"))?;
        self.finish_rounds()?;
        // SAFETY: The communicator is ours, and is not used again.
        unsafe { self.library.call("MPI_Comm_free", &[address(&mut self.private)]) }
    }
}
