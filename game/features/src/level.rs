//! The 3×3 chunks that one chunk's features can read and change.

use std::cell::OnceCell;
use std::sync::Arc;

use chunkboard_density::ground::nearest_quart;
use chunkboard_pack::random::{self, Stream, Xoroshiro};
use chunkboard_stepper::{ChunkPos, DecorationSeed, RngKind, Step};
use chunkboard_voxel::{Block, Column, SectionView};

use crate::allowance::Allowance;
use crate::event::{Event, What};
use crate::pos_set::{PosSet, SetOrder};
use crate::section::{Section, ones};
use crate::state::State;
use crate::unfinished::Unfinished;
use crate::world::World;
use crate::{Heightmap, Journal, Pos, block};

/// The generator that features and structures draw from.
pub type Random = Stream<Xoroshiro>;

/// The place of the chunk that is being decorated, among the nine.
const MIDDLE: usize = 4;

/// One chunk, as a run gets it.
pub struct Plot<'a> {
    /// Its blocks after the carvers.
    pub terrain: &'a Column,
    /// Its part of the stage `climate`.
    pub biomes: &'a [u16],
    /// What has been put into it.
    pub decor: &'a mut Unfinished,
}

enum Slot<'a> {
    Terrain(SectionView<'a>),
    /// Earlier runs have written to it. It is built when it is first read.
    Layered(OnceCell<Box<Section>>),
    /// Taken from its [`Unfinished`], until the level is dropped.
    Changed(Box<Section>),
}

/// What writes to one section.
struct Pen<'a> {
    section: &'a mut Section,
    decor: &'a mut Unfinished,
    allowance: &'a mut Allowance,
    journal: Option<&'a mut Journal>,
}

impl Pen<'_> {
    #[inline(always)]
    fn read(&self, at: Pos) -> Block {
        if let Some(journal) = &self.journal {
            journal.note_read(at);
        }
        self.section.blocks[place(at)]
    }

    #[inline(always)]
    fn write(&mut self, at: Pos, block: Block) {
        let place = place(at);
        let old = self.section.write(place, block);
        self.decor.heights.note_write(place % 256, at.y);
        if old.entity_type().is_some() && !old.is(block) && self.allowance.admits_event(0) {
            self.decor.events.push(Event { at, what: What::NoBlockEntity });
        }
        if let Some(journal) = &mut self.journal {
            journal.note_write(at, block);
        }
    }
}

/// The chunk that is being decorated and the eight around it. Beyond them all is air, and writes are
/// dropped.
pub struct Level<'a> {
    world: &'a World,
    seed: i64,
    border_seed: i64,
    chunk: ChunkPos,
    /// The lowest corner of the nine.
    corner: Pos,
    sections: usize,
    /// By z and x. There are none beyond the edge of the world.
    plots: [Option<Plot<'a>>; 9],
    /// By plot, and from the bottom up.
    slots: Vec<Slot<'a>>,
    set_order: SetOrder,
    pub(crate) journal: Option<&'a mut Journal>,
    pub(crate) allowance: Allowance,
}

impl<'a> Level<'a> {
    /// The middle plot must be there.
    #[doc(hidden)]
    pub fn new(
        world: &'a World,
        seed: i64,
        chunk: ChunkPos,
        mut plots: [Option<Plot<'a>>; 9],
    ) -> Self {
        let sections = world.height.sections();
        let mut slots = Vec::with_capacity(9 * sections);
        for plot in &mut plots {
            let Some(plot) = plot else {
                slots
                    .extend((0..sections).map(|_| Slot::Terrain(SectionView::Uniform(Block::AIR))));
                continue;
            };
            plot.decor.sections.resize_with(sections, || None);
            let first = slots.len();
            for (index, changed) in plot.decor.sections.iter_mut().enumerate() {
                let terrain = || Slot::Terrain(plot.terrain.section(index));
                slots.push(changed.take().map_or_else(terrain, Slot::Changed));
            }
            for index in plot.decor.layered() {
                if let slot @ Slot::Terrain(_) = &mut slots[first + index] {
                    *slot = Slot::Layered(OnceCell::new());
                }
            }
        }
        Self {
            world,
            seed,
            border_seed: world.climates.border_seed(seed),
            chunk,
            corner: Pos::new(16 * (chunk.x - 1), world.height.min_y(), 16 * (chunk.z - 1)),
            sections,
            plots,
            slots,
            set_order: SetOrder::default(),
            journal: None,
            allowance: Allowance::default(),
        }
    }

    #[doc(hidden)]
    pub fn observed(mut self, set_order: SetOrder, journal: Option<&'a mut Journal>) -> Self {
        self.set_order = set_order;
        self.journal = journal;
        self
    }

    #[doc(hidden)]
    #[inline]
    pub fn world(&self) -> &'a World {
        self.world
    }

    /// The world's.
    pub fn seed(&self) -> i64 {
        self.seed
    }

    /// The one that is being decorated.
    pub fn chunk(&self) -> ChunkPos {
        self.chunk
    }

    /// That chunk's lowest corner.
    pub fn origin(&self) -> Pos {
        self.corner.offset(16, 0, 16)
    }

    /// The lowest y of the world.
    #[inline]
    pub fn min_y(&self) -> i32 {
        self.corner.y
    }

    /// The highest.
    #[inline]
    pub fn max_y(&self) -> i32 {
        self.corner.y + 16 * self.sections as i32 - 1
    }

    /// Whether a y is from the one to the other.
    #[inline]
    pub fn has_y(&self, y: i32) -> bool {
        (y.wrapping_sub(self.corner.y) as u32 as usize) < 16 * self.sections
    }

    /// Whether a block's column is in the nine chunks.
    #[inline]
    pub fn reaches(&self, at: Pos) -> bool {
        self.plot_of(at).is_some()
    }

    #[inline]
    fn plot_of(&self, at: Pos) -> Option<usize> {
        let x = at.x.wrapping_sub(self.corner.x) as u32 as usize;
        let z = at.z.wrapping_sub(self.corner.z) as u32 as usize;
        (x < 48 && z < 48).then(|| z / 16 * 3 + x / 16)
    }

    #[inline]
    fn slot_of(&self, plot: usize, y: i32) -> usize {
        plot * self.sections + (y - self.corner.y) as usize / 16
    }

    /// One block; void air above and below the world.
    #[inline]
    pub fn get(&self, at: Pos) -> Block {
        if let Some(journal) = &self.journal {
            journal.note_read(at);
        }
        if !self.has_y(at.y) {
            return void_air();
        }
        let Some(plot) = self.plot_of(at) else { return Block::AIR };
        match self.view(self.slot_of(plot, at.y)) {
            SectionView::Uniform(block) => block,
            SectionView::Mixed(blocks) => blocks[place(at)],
        }
    }

    #[inline]
    fn view(&self, slot: usize) -> SectionView<'_> {
        match &self.slots[slot] {
            Slot::Terrain(view) => *view,
            Slot::Layered(built) => {
                SectionView::Mixed(&built.get_or_init(|| self.build(slot)).blocks)
            }
            Slot::Changed(section) => SectionView::Mixed(&section.blocks),
        }
    }

    #[cold]
    fn build(&self, slot: usize) -> Box<Section> {
        let plot = self.plots[slot / self.sections]
            .as_ref()
            .expect("only those that exist are written to");
        plot.decor.build(slot % self.sections, plot.terrain.section(slot % self.sections))
    }

    /// Makes a slot one that can be written to, if its chunk exists.
    #[cold]
    fn take_over(&mut self, slot: usize) {
        if self.plots[slot / self.sections].is_some() {
            let built =
                if let Slot::Layered(built) = &mut self.slots[slot] { built.take() } else { None };
            self.slots[slot] = Slot::Changed(built.unwrap_or_else(|| self.build(slot)));
        }
    }

    /// Whether a block is one of the three kinds of air.
    #[inline]
    pub fn is_air(&self, at: Pos) -> bool {
        self.get(at).is_air()
    }

    /// Writes one block, and nothing follows its shape. As in the game, a mushroom gets a
    /// [mark](Self::mark), and so does the block above magma or soul sand. False beyond the nine chunks.
    #[inline]
    pub fn set(&mut self, at: Pos, block: Block) -> bool {
        if block == block!("brown_mushroom") || block == block!("red_mushroom") {
            self.mark(at);
        } else if block == block!("magma_block") || block == block!("soul_sand") {
            self.mark(at.above());
        }
        self.set_unmarked(at, block)
    }

    /// The same without those marks.
    #[inline]
    pub fn set_unmarked(&mut self, at: Pos, block: Block) -> bool {
        let Some(plot) = self.plot_of(at) else { return false };
        if !self.has_y(at.y) {
            return true;
        }
        self.pen(plot, at.y).map(|mut pen| pen.write(at, block)).is_some()
    }

    /// Offers `new` some blocks of a row, a bit for each from `start` eastwards, and writes those that
    /// it gives, without marks. Returns whether it wrote any.
    #[inline]
    pub(crate) fn replace_in_row(
        &mut self,
        start: Pos,
        bits: u32,
        new: impl Fn(Block) -> Option<Block>,
    ) -> bool {
        let (bits, mut has_written) = (u64::from(bits) << (start.x & 15), false);
        for from in [0, 16, 32] {
            let (first, row) = (start.offset(from - (start.x & 15), 0, 0), (bits >> from) as u16);
            let plot = self.plot_of(first).filter(|_| row != 0 && self.has_y(first.y));
            let Some(mut pen) = plot.and_then(|plot| self.pen(plot, first.y)) else { continue };
            for at in ones(row).map(|x| first.offset(x as i32, 0, 0)) {
                if let Some(block) = new(pen.read(at)) {
                    pen.write(at, block);
                    has_written = true;
                }
            }
        }
        has_written
    }

    /// For the section with this y, if its chunk exists.
    #[inline(always)]
    fn pen(&mut self, plot: usize, y: i32) -> Option<Pen<'_>> {
        let slot = self.slot_of(plot, y);
        if !matches!(self.slots[slot], Slot::Changed(_)) {
            self.take_over(slot);
        }
        let (Some(Plot { decor, .. }), Slot::Changed(section)) =
            (&mut self.plots[plot], &mut self.slots[slot])
        else {
            return None;
        };
        let journal = self.journal.as_deref_mut();
        Some(Pen { section, decor, allowance: &mut self.allowance, journal })
    }

    /// The y above the highest block of a column that a map counts, or else the bottom of the world.
    #[inline]
    pub fn height(&self, map: Heightmap, x: i32, z: i32) -> i32 {
        let at = Pos::new(x, 0, z);
        if let Some(journal) = &self.journal {
            journal.note_read(at);
        }
        let Some(index) = self.plot_of(at) else { return self.min_y() };
        let Some(plot) = &self.plots[index] else { return self.min_y() };
        let column = place(at);
        plot.decor.heights.get(column, map, || match map.is_live() {
            true => self.highest(map, column, |nth| self.view(index * self.sections + nth)),
            false => self.highest(map, column, |nth| plot.terrain.section(nth)),
        })
    }

    /// When the carvers had finished, no column of the chunk with this one was higher than this.
    pub(crate) fn terrain_ceiling(&self, x: i32, z: i32) -> i32 {
        let plot = self.plot_of(Pos::new(x, 0, z)).and_then(|index| self.plots[index].as_ref());
        let Some(plot) = plot else { return self.min_y() };
        let is_empty =
            |nth: &usize| matches!(plot.terrain.section(*nth), SectionView::Uniform(Block::AIR));
        let empty = (0..self.sections).rev().take_while(is_empty).count();
        self.max_y() + 1 - 16 * empty as i32
    }

    #[inline(never)]
    fn highest<'s>(
        &self,
        map: Heightmap,
        column: usize,
        section: impl Fn(usize) -> SectionView<'s>,
    ) -> i32 {
        // Most blocks on the way down are the same as the one above: air, and then water.
        let mut above = Block::AIR;
        let mut counts = |block| std::mem::replace(&mut above, block) != block && map.counts(block);
        let layer = (0..self.sections).rev().find_map(|nth| {
            let layer = match section(nth) {
                SectionView::Uniform(block) => counts(block).then_some(15),
                SectionView::Mixed(blocks) => (0..16).rfind(|y| counts(blocks[256 * y + column])),
            };
            Some(16 * nth + layer?)
        });
        self.min_y() + layer.map_or(0, |layer| layer as i32 + 1)
    }

    /// The biome of a block, as its place in [`Generator::biomes`](chunkboard_density::Generator::biomes).
    pub fn biome(&self, at: Pos) -> u16 {
        let low = (at - self.corner).offset(-2, -2, -2);
        let quarts = |low: i32, count: usize| {
            [0, 1].map(|far| ((low >> 2) + far).clamp(0, count as i32 - 1) as usize)
        };
        let [xs, ys, zs] = [quarts(low.x, 12), quarts(low.y, 4 * self.sections), quarts(low.z, 12)];
        let mut biomes = [0; 8];
        for column in [0, 1, 4, 5] {
            let (x, z) = (xs[column >> 2], zs[column & 1]);
            if let Some(plot) =
                self.plots[z / 4 * 3 + x / 4].as_ref().or(self.plots[MIDDLE].as_ref())
            {
                biomes[column] = plot.biomes[16 * ys[0] + 4 * (z % 4) + x % 4];
                biomes[column + 2] = plot.biomes[16 * ys[1] + 4 * (z % 4) + x % 4];
            }
        }
        match biomes == [biomes[0]; 8] {
            true => biomes[0],
            false => biomes[nearest_quart(self.border_seed, at.into())],
        }
    }

    /// Each biome that the nine chunks have, once.
    pub(crate) fn biomes_around(&mut self) -> &[u16] {
        if self.middle().biomes_around.is_empty() {
            let mut is_there = vec![false; self.world.has_precipitation.len()];
            for plot in self.plots.iter().flatten() {
                // Most layers repeat the one below.
                for layers in plot.biomes.as_chunks::<16>().0.chunk_by(|a, b| a == b) {
                    layers[0].iter().for_each(|biome| is_there[usize::from(*biome)] = true);
                }
            }
            let all = (0..).zip(is_there).filter_map(|(biome, is_there)| is_there.then_some(biome));
            self.middle().biomes_around = all.collect();
        }
        &self.middle().biomes_around
    }

    fn record(&mut self, at: Pos, what: What) {
        if !self.allowance.admits_event(what.data_bytes()) {
            return;
        }
        if let Some(plot) = self.plot_of(at).and_then(|index| self.plots[index].as_mut()) {
            plot.decor.events.push(Event { at, what });
        }
    }

    /// Has the game look at a block once the chunk is finished, to let a fluid flow or a fence connect.
    pub fn mark(&mut self, at: Pos) {
        if self.has_y(at.y) {
            self.record(at, What::Mark);
        }
    }

    /// Has the game tick `block` there, as soon as the chunk runs.
    pub fn tick_block(&mut self, at: Pos, block: Block) {
        self.record(at, What::BlockTick(block.default_state()));
    }

    /// Whether such a tick has been asked for. It searches all of the chunk's events.
    pub(crate) fn has_block_tick(&self, at: Pos, block: Block) -> bool {
        let tick = Event { at, what: What::BlockTick(block.default_state()) };
        let plot = self.plot_of(at).and_then(|index| self.plots[index].as_ref());
        plot.is_some_and(|plot| plot.decor.events.contains(&tick))
    }

    /// Has the game move the fluid that `state` is or holds. If it has none, nothing happens.
    pub fn tick_fluid(&mut self, at: Pos, state: Block) {
        if state.has_fluid() {
            self.record(at, What::FluidTick(state));
        }
    }

    /// Gives the block there its block entity's data: an NBT compound's payload, closing zero included,
    /// without `id`, `x`, `y` and `z`. If that block has no block entity, nothing happens. One that is
    /// given no data gets an empty one.
    pub fn set_block_entity(&mut self, at: Pos, data: Vec<u8>) {
        let block = self.get(at);
        if block.entity_type().is_some() {
            self.record(at, What::BlockEntity(block, data.into()));
        }
    }

    /// Adds an entity to the chunk of `at`, from an NBT compound's payload with its `id` and `Pos`.
    pub fn add_entity(&mut self, at: Pos, data: Vec<u8>) {
        self.record(at, What::Entity(data.into()));
    }

    /// What was first [remembered](Self::remember) under a key, by this run or by an earlier one of a
    /// chunk up to two away.
    pub fn recall(&self, key: u64) -> Option<i64> {
        let mut all = self.plots.iter().flatten().flat_map(|plot| &plot.decor.memories);
        all.find(|(known, _)| *known == key).map(|(_, value)| *value)
    }

    /// Leaves a number for later runs, such as the height at which a shipwreck has settled. It travels
    /// in this run's patches, so what they make still depends only on the order of chunks.
    pub fn remember(&mut self, key: u64, value: i64) {
        self.plots.iter_mut().flatten().for_each(|plot| plot.decor.memories.push((key, value)));
    }

    fn middle(&mut self) -> &mut Unfinished {
        self.plots[MIDDLE].as_mut().expect("the chunk that is decorated exists").decor
    }

    /// Calls `run` with the generator of the feature or structure that has this index in its step.
    pub fn with_random<T>(
        &mut self,
        step: Step,
        index: usize,
        run: impl FnOnce(&mut Self, &mut Random) -> T,
    ) -> T {
        let decoration = DecorationSeed::new(RngKind::JavaXoroshiro, self.seed, self.chunk).get();
        let seed = decoration.wrapping_add(index as i64 + 10_000 * step as i64);
        let mut random = Random::from(Xoroshiro::new(seed));
        // The game seeds one generator again and again, which keeps this.
        random.spare_gaussian = self.middle().carried.spare_gaussian;
        let result = run(self, &mut random);
        self.middle().carried.spare_gaussian = random.spare_gaussian;
        result
    }

    /// The level's own generator, which a few blocks draw from.
    #[doc(hidden)]
    pub fn own_random(&mut self) -> &mut random::Random {
        let (world, seed, origin) = (self.world, self.seed, self.origin());
        let first = || world.climates.level_random(seed, [origin.x, origin.z]);
        self.middle().carried.level_random.get_or_insert_with(first)
    }

    /// An empty one, with the order of this run.
    #[doc(hidden)]
    pub fn pos_set(&self) -> PosSet {
        PosSet::new(self.set_order)
    }

    /// Names who writes next, if a journal is kept.
    #[doc(hidden)]
    pub fn sign(&mut self, author: impl FnOnce() -> Arc<str>) {
        if let Some(journal) = &mut self.journal {
            journal.author = author();
        }
    }
}

impl Drop for Level<'_> {
    fn drop(&mut self) {
        let mut slots = self.slots.drain(..);
        for plot in &mut self.plots {
            for (index, slot) in slots.by_ref().take(self.sections).enumerate() {
                let section = match slot {
                    Slot::Terrain(_) => continue,
                    Slot::Layered(built) => built.into_inner(),
                    Slot::Changed(section) => Some(section),
                };
                if let Some(plot) = plot {
                    plot.decor.sections[index] = section;
                }
            }
        }
    }
}

impl std::fmt::Debug for Level<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Level({})", self.chunk)
    }
}

#[cold]
fn void_air() -> Block {
    block!("void_air")
}

/// A block's place in its section.
#[inline]
fn place(at: Pos) -> usize {
    ((at.y & 15) << 8 | (at.z & 15) << 4 | at.x & 15) as usize
}
