//! What the tests of trees share.

pub use crate::testing::*;

pub fn lawn() -> Bed {
    Bed::new(&[("dirt", 63), ("grass_block", 1)])
}

/// The runs of a sample on a lawn, which all succeed.
pub fn grown(sample: &str) -> Vec<Run> {
    let runs = lawn().runs(format!("sample:{sample}"), ORIGIN);
    assert!(runs.iter().all(|run| run.succeeded));
    runs
}

/// Where it left blocks whose names end so.
pub fn places(run: &Run, ending: &str) -> Vec<Pos> {
    let found = run.writes.iter().filter(|(_, block)| block.name().ends_with(ending));
    found.map(|(at, _)| *at).collect()
}

pub fn logs(run: &Run) -> Vec<Pos> {
    places(run, "_log")
}

pub fn leaves(run: &Run) -> Vec<Pos> {
    places(run, "_leaves")
}

/// The highest y.
pub fn top(all: &[Pos]) -> i32 {
    all.iter().map(|at| at.y).max().unwrap()
}

pub fn count_at(all: &[Pos], y: i32) -> usize {
    all.iter().filter(|at| at.y == y).count()
}

/// How far a block is from the origin's column, along x or z.
pub fn aside(at: Pos) -> i32 {
    (at.x - ORIGIN.x).abs().max((at.z - ORIGIN.z).abs())
}

/// From the top down, how far each layer of leaves reaches from the origin's column.
pub fn radii(run: &Run) -> Vec<i32> {
    let leaves = leaves(run);
    let radius = |y| leaves.iter().filter(|at| at.y == y).map(|at| aside(*at)).max();
    (0..=top(&leaves)).rev().filter_map(radius).collect()
}
