//! How much of what each placed feature and each piece wrote is found in a real world.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use chunkboard::ChunkPos;
use chunkboard_dimension::{Journal, Pos};
use chunkboard_voxel::{Block, Column};

/// By name, since the game has run fluids and shapes in its own.
pub fn is_alike(a: Block, b: Block) -> bool {
    a == b || a.name() == b.name() || (a.is_air() && b.is_air())
}

/// One chunk, four ways.
pub struct Versions<'a> {
    pub terrain: &'a Column,
    pub ours: &'a Column,
    pub in_another_order: &'a Column,
    pub theirs: &'a Column,
}

/// Of the blocks that stand in our world and not in the bare terrain.
#[derive(Clone, Copy, Debug, Default)]
pub struct Agreement {
    pub blocks: u64,
    pub in_another_order: u64,
    pub in_the_game: u64,
}

impl Agreement {
    fn add(&mut self, versions: &Versions<'_>, at: Pos) {
        let ours = versions.ours.block(at.into());
        let has_it = |column: &Column| u64::from(is_alike(ours, column.block(at.into())));
        if has_it(versions.terrain) == 0 {
            self.blocks += 1;
            self.in_another_order += has_it(versions.in_another_order);
            self.in_the_game += has_it(versions.theirs);
        }
    }

    /// Whether the game lacks more of them than an order explains. A twentieth more is left
    /// for chance and for the game's ticks, and a few blocks are too few to tell.
    pub fn is_suspect(&self) -> bool {
        let allowed = (self.blocks - self.in_another_order) * 3 / 2 + self.blocks / 20;
        self.blocks >= 300 && self.blocks - self.in_the_game > allowed
    }

    fn is_close(&self) -> bool {
        self.blocks > 0 && 100 * self.in_the_game >= 95 * self.blocks
    }
}

/// Who wrote where in the runs of one tile.
#[derive(Default)]
pub struct Runs {
    writes: HashMap<ChunkPos, Vec<(Pos, Arc<str>)>>,
    acted: HashMap<ChunkPos, BTreeMap<&'static str, u64>>,
}

impl Runs {
    pub fn add(&mut self, pos: ChunkPos, journal: Journal) {
        for (at, _, author) in journal.writes {
            self.writes.entry(ChunkPos::new(at.x >> 4, at.z >> 4)).or_default().push((at, author));
        }
        self.acted.insert(pos, journal.acted);
    }
}

#[derive(Default)]
pub struct Authors {
    pub by_name: BTreeMap<Arc<str>, Agreement>,
    /// For `blame`: the most of an author's blocks that the game lacks in one chunk, and which.
    worst: HashMap<Arc<str>, (u64, [i32; 2])>,
    /// The chunks in which the game has 95% of the blocks that our decoration changed.
    pub close_chunks: u64,
    /// By type, how many features wrote something in the runs of those chunks.
    pub confirmed: BTreeMap<&'static str, u64>,
}

impl Authors {
    pub fn add(&mut self, runs: &mut Runs, pos: ChunkPos, versions: &Versions<'_>) {
        let last: HashMap<_, _> = runs.writes.remove(&pos).into_iter().flatten().collect();
        let mut whole = Agreement::default();
        let mut here = HashMap::<_, Agreement>::new();
        for (at, author) in last {
            whole.add(versions, at);
            here.entry(author.clone()).or_default().add(versions, at);
            self.by_name.entry(author).or_default().add(versions, at);
        }
        for (author, agreement) in here {
            let worst = self.worst.entry(author).or_default();
            *worst = (agreement.blocks - agreement.in_the_game, [pos.x, pos.z]).max(*worst);
        }
        if whole.is_close() {
            self.close_chunks += 1;
            for (kind, count) in &runs.acted[&pos] {
                *self.confirmed.entry(kind).or_default() += count;
            }
        }
    }

    pub fn print(&self) {
        eprintln!("  in {} chunks that agree: {:?}", self.close_chunks, self.confirmed);
        for (name, agreement) in self.by_name.iter().filter(|(_, it)| it.blocks > 0) {
            let percent = |count: u64| 100.0 * count as f64 / agreement.blocks as f64;
            eprintln!(
                "  {:8} blocks, {:5.1}% in the game, {:5.1}% in another order: {name}, worst {:?}",
                agreement.blocks,
                percent(agreement.in_the_game),
                percent(agreement.in_another_order),
                self.worst[name],
            );
        }
    }
}
