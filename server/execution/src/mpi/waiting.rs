//! A rank never blocks inside the library. It polls, and while it has to wait it asks the others whether they do too.
//!
//! That happens in rounds, each a nonblocking gather on a communicator of our own. A round ends only once every rank has
//! joined it from a call in which it waits, so a rank that computes holds it up for as long as it likes.

use std::thread;
use std::time::{Duration, Instant};

use itertools::Itertools;

use super::library::{Error, Word, address};
use super::recording::Recording;
use super::stall::{self, Meeting, Stall};
use super::watch::Watch;
use crate::Ending;

const BETWEEN_ROUNDS: Duration = Duration::from_millis(300);

/// A message may be complete for its sender and still be on its way.
const HOPELESS_ROUNDS: u32 = 3;

/// A rank with more to say than this counts as one that can go on.
const STALL_BYTES: usize = 4096;

#[derive(Default)]
pub(super) struct Rounds {
    started: u64,
    /// The request, what was sent, and what is being received.
    open: Option<(Word, Vec<u8>, Vec<u8>)>,
    hopeless: u32,
}

/// With more ranks than cores, the one that is waited for needs this core.
pub(super) fn pause(since: Instant) {
    if since.elapsed() < Duration::from_millis(20) {
        thread::yield_now()
    } else {
        thread::sleep(Duration::from_micros(100))
    }
}

/// Another rank is reporting, and this one will be ended.
pub(super) fn stand_by() -> ! {
    runtime::flush();
    thread::sleep(Duration::from_secs(30));
    mlir::exit_at_once(1)
}

impl Watch {
    /// Polls until `is_done`, or ends the run if it never can be.
    pub(super) fn wait(
        &mut self,
        meeting: Option<Meeting>,
        awaited: impl Fn(&Self) -> String,
        mut is_done: impl FnMut(&mut Self) -> Result<bool, Error>,
    ) -> Result<(), Error> {
        let (start, mut has_spoken) = (Instant::now(), false);
        let mut quiet_since = start;
        while !is_done(self)? {
            if self.rounds.open.is_some() {
                if let Some(ranks) = self.finished_round()? {
                    self.rounds.hopeless = if stall::is_hopeless(&ranks) { self.rounds.hopeless + 1 } else { 0 };
                    quiet_since = Instant::now();
                }
                if self.rounds.hopeless == HOPELESS_ROUNDS {
                    self.history.awaited = awaited(self);
                    return self.report_hang();
                }
            } else if quiet_since.elapsed() > BETWEEN_ROUNDS {
                let transfers = self.incomplete().into_iter().map(|request| request.transfer).unique().collect();
                self.start_round(&Stall { is_unchanged: has_spoken, transfers, meeting })?;
                has_spoken = true;
            }
            pause(start);
        }
        Ok(())
    }

    fn start_round(&mut self, stall: &Stall) -> Result<(), Error> {
        let (mut sent, mut received) = (vec![0; STALL_BYTES], vec![0; STALL_BYTES * self.size]);
        if postcard::to_slice(stall, &mut sent).is_err() {
            sent.fill(0);
        }
        let request = self.start_gather(&mut sent, &mut received, self.private)?;
        self.rounds.started += 1;
        self.rounds.open = Some((request, sent, received));
        Ok(())
    }

    /// Both buffers must stay until the request is complete. The second has room for the first of each rank.
    pub(super) fn start_gather(&self, sent: &mut [u8], received: &mut [u8], communicator: Word) -> Result<Word, Error> {
        let (byte, count) = (self.library.named("MPI_BYTE"), sent.len());
        // SAFETY: The callers keep both buffers, with those sizes.
        unsafe {
            self.library
                .get("MPI_Iallgather", &[address(sent), count, byte, address(received), count, byte, communicator])
        }
    }

    fn finished_round(&mut self) -> Result<Option<Vec<Stall>>, Error> {
        let Some((mut request, ..)) = self.rounds.open else { return Ok(None) };
        let finished = self.is_complete(&mut request)?.then(|| self.rounds.open.take()).flatten();
        let read = |bytes: &[u8]| postcard::from_bytes(bytes).unwrap_or_default();
        Ok(finished.map(|(_, _, received)| received.chunks(STALL_BYTES).map(read).collect()))
    }

    /// For an exchange that all members are known to take part in.
    pub(super) fn complete(&self, mut request: Word) -> Result<(), Error> {
        let start = Instant::now();
        while !self.is_complete(&mut request)? {
            pause(start);
        }
        Ok(())
    }

    /// A number from each member.
    pub(super) fn exchange(&self, number: u64, communicator: Word, members: usize) -> Result<Vec<u64>, Error> {
        let (mut sent, mut received) = (number.to_le_bytes(), vec![0; 8 * members]);
        self.complete(self.start_gather(&mut sent, &mut received, communicator)?)?;
        Ok(received.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect())
    }

    /// All ranks have reached their end. Some may have started a round that the others have not.
    pub(super) fn finish_rounds(&mut self) -> Result<(), Error> {
        let most =
            self.exchange(self.rounds.started, self.library.named("MPI_COMM_WORLD"), self.size)?.into_iter().max();
        loop {
            self.rounds.open.take().iter().try_for_each(|(request, ..)| self.complete(*request))?;
            if Some(self.rounds.started) >= most {
                return Ok(());
            }
            self.start_round(&Stall::default())?;
        }
    }

    /// Every rank has seen the same rounds, so every rank gets here.
    fn report_hang(&mut self) -> Result<(), Error> {
        runtime::flush();
        let mut sent = postcard::to_stdvec(&self.history).expect("a history has only plain data");
        let longest =
            self.exchange(sent.len() as u64, self.private, self.size)?.into_iter().max().unwrap_or(0) as usize;
        sent.resize(longest, 0);
        let (mut received, byte) =
            (vec![0_u8; if self.rank == 0 { longest * self.size } else { 0 }], self.library.named("MPI_BYTE"));
        let arguments =
            [address(&mut sent[..]), longest, byte, address(&mut received[..]), longest, byte, 0, self.private];
        // SAFETY: The root's buffer has room for all, and both stay until the request is complete.
        self.complete(unsafe { self.library.get("MPI_Igather", &arguments) }?)?;
        if self.rank != 0 {
            stand_by();
        }
        let recording =
            Recording(received.chunks(longest).map(|bytes| postcard::from_bytes(bytes).unwrap_or_default()).collect());
        crate::end(Ending::Failed { faults: recording.faults(), recording: Some(recording) })
    }
}
