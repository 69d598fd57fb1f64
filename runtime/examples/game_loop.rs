//! A 20 Hz game loop with one walking player and a preload.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use chunkboard::{Area, Band, ChunkPos, DrainBudget, Event, Pipeline, Pool, Transport, View};

const TICK: Duration = Duration::from_millis(50);

fn pipeline() -> Result<Pipeline, chunkboard::PipelineError> {
    let mut pipeline = Pipeline::builder("example");
    pipeline.stage("heights").plain(|task, heights: &mut [u8; 256]| {
        heights.fill((task.pos().x ^ task.pos().z) as u8);
        Ok(())
    });
    pipeline.build()
}

fn main() -> Result<(), chunkboard::Error> {
    // In a worker process, this line never returns.
    chunkboard::worker_main(|_| pipeline());
    let pool = Pool::builder(pipeline()?).transport(Transport::Processes).start()?;
    let world = pool.world(42);
    let mut player = world.viewer((0, 0), [View::new("heights", 8)])?;
    let _preload = world.request("heights", Area::square((1000, 0), 20), Band::Idle)?;
    let (mut loaded, mut due) = (HashMap::new(), Instant::now());

    for tick in 0..40 {
        pool.report_tick(due.elapsed());
        pool.drain(DrainBudget::default(), |event| match event {
            // A chunk is read in place, and counts against the budget until it is dropped.
            Event::Ready(chunk) if chunk.ticket().is_none() => {
                drop(loaded.insert(chunk.pos(), chunk))
            }
            Event::Left { pos, .. } => drop(loaded.remove(&pos)),
            Event::Failed { failure, .. } => eprintln!("{failure}"),
            _ => {}
        });
        player.move_to(ChunkPos::of_block(2 * tick, 0));

        due += TICK;
        std::thread::sleep(due.saturating_duration_since(Instant::now()));
    }
    println!("{} chunks are loaded around {}", loaded.len(), player.pos());
    Ok(())
}
