//! Asking a pool for many chunks, and handing their records to the writers.

use std::collections::{BTreeMap, VecDeque};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use anyhow::anyhow;
use chunkboard::{Area, Band, ChunkPos, DrainBudget, Event, Pool, Stage, Ticket};
use chunkboard_formats::anvil;

use crate::output::say;
use crate::product::Summary;
use crate::report::Progress;
use crate::writers::{Destination, Writers};
use crate::{interrupted, usage};

/// Requests kept ahead of the workers.
const TICKETS: usize = 256;
pub const RESUMES: &str = "; what was saved is whole, and the same command resumes";

/// The CPU seconds of each thread that is no worker.
pub type Threads = BTreeMap<String, f64>;

pub struct Drain<'a> {
    pub pool: &'a Pool,
    pub seed: i64,
    /// Its outputs are a [`Summary`] and a record.
    pub encode: Stage<[u8]>,
    pub pieces: &'a mut dyn Iterator<Item = Area>,
    /// How many of their chunks `take` will want.
    pub count: u64,
    /// Says whether a chunk is wanted. Only those are saved.
    pub take: &'a mut dyn FnMut(ChunkPos, &Summary) -> bool,
}

impl Drain<'_> {
    /// Generates the pieces, with threads that save them to `out`.
    pub fn run(mut self, out: Option<Destination<'_>>) -> anyhow::Result<Threads> {
        let (send, errors) = channel();
        let workers = self.pool.stats().settings.workers;
        let drained = std::thread::scope(|scope| {
            let mut writers =
                out.map(|out| Writers::start(scope, out, workers, &send)).transpose()?;
            self.drain(writers.as_mut(), &errors).map(|()| usage::thread_seconds())
        });
        let Some(out) = out else { return drained };
        let saved = errors.try_recv().map_or(Ok(()), Err).and(out.world.commit());
        let outcome = drained.and_then(|threads| Ok(saved.map(|()| threads)?));
        outcome.map_err(|error| anyhow!("{error}{RESUMES}"))
    }

    fn drain(
        &mut self,
        mut writers: Option<&mut Writers>,
        errors: &Receiver<anvil::Error>,
    ) -> anyhow::Result<()> {
        let world = self.pool.world(self.seed);
        let mut progress = Progress::new(self.count);
        let mut tickets = VecDeque::<Ticket>::new();
        let mut outcome = Ok(());
        while !interrupted() && outcome.is_ok() {
            tickets.retain(|ticket| ticket.remaining() > 0);
            for piece in (&mut self.pieces).take(TICKETS - tickets.len()) {
                tickets.push_back(world.request(self.encode, piece, Band::Idle)?);
            }
            if tickets.is_empty() {
                break;
            }
            self.pool.wait(Duration::from_millis(50));
            let budget = DrainBudget::new(Duration::from_millis(50), usize::MAX);
            let mut taken = 0;
            self.pool.drain(budget, |event| match event {
                Event::Ready(chunk) if outcome.is_ok() => {
                    let summary = Summary::split(chunk.bytes().unwrap_or_default()).0;
                    let is_wanted = (self.take)(chunk.pos(), summary);
                    taken += u64::from(is_wanted);
                    if let Some(writers) = writers.as_mut().filter(|_| is_wanted) {
                        writers.push(chunk);
                    }
                }
                Event::Failed { failure, .. } => outcome = Err(anyhow!(failure)),
                Event::Broken { reason, .. } => {
                    outcome = Err(anyhow!(chunkboard::Error::Broken(reason)))
                }
                Event::Overdue { failure, .. } => say!("warning: {failure}"),
                _ => {}
            });
            writers.iter_mut().for_each(|it| it.flush());
            progress.advance(taken);
            outcome = outcome.and(errors.try_recv().map_or(Ok(()), |error| Err(error.into())));
        }
        outcome
    }
}
