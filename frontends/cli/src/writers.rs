//! The threads that write and sync a world's region files, so that the drain loop waits for no disk.

use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread::{Builder, Scope};
use std::time::{Duration, Instant};

use chunkboard::AnyChunk;
use chunkboard_formats::anvil::{self, AnvilWorld};

use crate::product::Summary;

/// A kill loses at most this much work, and at most half of what the run has done.
const COMMIT_EVERY: Duration = Duration::from_secs(1);
/// There is a writer for so many workers, and never fewer than this.
const WORKERS_PER_WRITER: usize = 16;
const LEAST_WRITERS: usize = 4;

/// Chunks wait here where they lie on the board, so a slow disk holds generation back by itself.
/// Once this is dropped, the threads write what they have and end.
pub struct Writers {
    /// For each writer, the chunks that it has yet to be sent.
    queues: Vec<(Vec<AnyChunk>, Sender<Vec<AnyChunk>>)>,
    _keeps_syncing: Sender<()>,
}

#[derive(Clone, Copy)]
pub struct Destination<'a> {
    pub world: &'a AnvilWorld,
    /// With one, only chunks that have it, or that the game has merely begun, are replaced.
    pub stamp: Option<u64>,
}

fn write(out: Destination<'_>, batches: Receiver<Vec<AnyChunk>>) -> Result<(), anvil::Error> {
    batches.iter().flatten().try_for_each(|chunk| {
        let record = Summary::split(chunk.bytes().unwrap_or_default()).1;
        match out.stamp {
            Some(stamp) => out.world.add(chunk.pos(), record, stamp),
            None => out.world.write_keeping_structures(chunk.pos(), record),
        }
    })
}

fn sync(world: &AnvilWorld, until: Receiver<()>) -> Result<(), anvil::Error> {
    let start = Instant::now();
    let pause = || start.elapsed().clamp(Duration::from_millis(50), COMMIT_EVERY);
    while until.recv_timeout(pause()) == Err(RecvTimeoutError::Timeout) {
        world.commit()?;
    }
    Ok(())
}

impl Writers {
    /// A thread that fails sends `errors` why, and ends.
    pub fn start<'s>(
        scope: &'s Scope<'s, '_>,
        out: Destination<'s>,
        workers: usize,
        errors: &Sender<anvil::Error>,
    ) -> std::io::Result<Self> {
        type Work<'s> = Box<dyn FnOnce() -> Result<(), anvil::Error> + Send + 's>;
        let spawn = |name: String, work: Work<'s>| {
            let errors = errors.clone();
            let run = move || work().map_err(|error| errors.send(error)).is_ok();
            Builder::new().name(name).spawn_scoped(scope, run).map(drop)
        };
        let writer = |number| {
            let (queue, batches) = channel();
            spawn(format!("writer-{number}"), Box::new(move || write(out, batches)))?;
            Ok((Vec::new(), queue))
        };
        let count = (workers / WORKERS_PER_WRITER).max(LEAST_WRITERS);
        let queues = (0..count).map(writer).collect::<std::io::Result<_>>()?;
        let (_keeps_syncing, until) = channel();
        spawn("sync".into(), Box::new(move || sync(out.world, until)))?;
        Ok(Self { queues, _keeps_syncing })
    }

    /// Regions side by side go to different writers.
    pub fn push(&mut self, chunk: AnyChunk) {
        let region = (chunk.pos().x >> 5) + (chunk.pos().z >> 5);
        let writer = region.rem_euclid(self.queues.len() as i32);
        self.queues[writer as usize].0.push(chunk);
    }

    /// Hands over what has been pushed.
    pub fn flush(&mut self) {
        for (batch, queue) in self.queues.iter_mut().filter(|it| !it.0.is_empty()) {
            // A writer that has gone has said why.
            let _ = queue.send(std::mem::take(batch));
        }
    }
}
