//! Working out which tasks some chunks need, and putting the missing ones on the board.
//!
//! The cone is followed a stage at a time, from the top, on bit masks. It stops at tasks that have
//! ended, at those that have a packed copy, and at those that a store or an edit will supply.

use chunkboard_board::{Chore, Lane, SlotId, TaskRecord};
use chunkboard_stepper::ChunkPos;

use crate::policy::cone::{Cone, Level};
use crate::policy::frame::{Frame, TILE, ones};
use crate::policy::sizing::Room;
use crate::table::tasks::{TaskState, Tasks};
use crate::types::ids::{EpochId, Key, Origin, Place};

/// Where a missing output is to come from.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    Stage,
    Supplied,
    Packed(SlotId),
}

/// A task that is not on the board.
#[derive(Clone, Copy)]
struct Missing {
    cell: usize,
    pos: ChunkPos,
    source: Source,
}

/// The latest survey. Its buffers serve the next.
#[derive(Default)]
pub struct Survey {
    frame: Frame,
    /// A mask for each level of what is needed, then one of what has been looked up in the level at
    /// hand, and one of what in it needs its inputs.
    masks: Vec<u64>,
    /// By level and cell, the needed tasks' slots. The other cells hold anything.
    cells: Vec<Option<SlotId>>,
    /// By level.
    missing: Vec<Vec<Missing>>,
    steps: Vec<isize>,
    /// The needed tasks that are on the board.
    pub found: Vec<SlotId>,
    /// What pinning those and creating the others takes.
    pub room: Room,
    /// By stage, how many are missing, and the bytes that all of those take.
    pub counts: Vec<usize>,
    pub new_bytes: usize,
    /// Whether missing outputs are made anew though they have packed copies.
    pub ignores_packed: bool,
}

impl Survey {
    /// Surveys the cones of `chunks`. It changes no task.
    pub fn run(
        &mut self,
        tasks: &mut Tasks,
        (epoch, cone): (EpochId, &Cone),
        chunks: &[ChunkPos],
        mut is_supplied: impl FnMut(Place) -> bool,
    ) {
        self.frame = Frame::new(chunks, cone.margin, tasks.graph().bounds());
        let (words, levels) = (self.frame.words(), cone.levels.len());
        self.masks.clear();
        self.masks.resize((levels + 2) * words, 0);
        self.cells.resize(self.cells.len().max(64 * levels * words), None);
        self.missing.resize(self.missing.len().max(levels), Vec::new());
        self.missing.iter_mut().for_each(Vec::clear);
        self.found.clear();
        self.room = Room::default();
        self.counts.clear();
        self.counts.resize(tasks.space.classes(), 0);
        self.new_bytes = 0;
        for cell in chunks.iter().map(|&pos| self.frame.cell(pos)) {
            self.masks[cell / 64] |= 1 << (cell % 64);
        }
        for (number, level) in cone.levels.iter().enumerate() {
            let key = Key { epoch, stage: level.reach.stage, copy: level.copy, pos: chunks[0] };
            self.masks[levels * words..].fill(0);
            while self.look_up(tasks, (number, level), key, &mut is_supplied) {}
            let (needed, rest) = self.masks.split_at_mut(levels * words);
            for (input, read) in level.inputs.iter().filter(|it| it.0 != number) {
                self.frame.dilate(
                    &rest[words..],
                    (read.radius, read.flattens_to.is_some()),
                    &mut needed[input * words..][..words],
                );
            }
            let slots = self.missing[number].len();
            self.counts[key.stage.index()] += slots;
            let bytes = slots * tasks.space.estimate(key.stage);
            self.new_bytes += bytes;
            self.room = self.room + Room { slots, bytes };
        }
    }

    /// Looks up what is needed of one level. Returns whether that made more of it needed.
    fn look_up(
        &mut self,
        tasks: &mut Tasks,
        (number, level): (usize, &Level),
        key: Key,
        is_supplied: &mut impl FnMut(Place) -> bool,
    ) -> bool {
        let Self { frame, masks, cells, missing, found, room, ignores_packed, .. } = self;
        let mut find = |tasks: &Tasks, slot: SlotId| {
            let node = &tasks.nodes[slot.index()];
            if node.pins == 0 {
                room.slots += 1;
                room.bytes += node.holding.charge();
            }
            found.push(slot);
        };
        let (words, bounds, mut grew) = (frame.words(), *tasks.graph().bounds(), false);
        let split = masks.len() - 2 * words;
        let (needed, rest) = masks.split_at_mut(split);
        let (needed, (seen, open)) = (&mut needed[number * words..], rest.split_at_mut(words));
        frame.for_each_word(|word, start| {
            let mut fresh = needed[word] & !seen[word];
            let start = ChunkPos { y: level.layer.unwrap_or(start.y), ..start };
            let mut opened = 0;
            seen[word] |= fresh;
            while fresh != 0 {
                let west = fresh.trailing_zeros() as usize / TILE * TILE;
                let at = |bit: usize| ChunkPos { x: start.x + (west + bit) as i32, ..start };
                let (row, cell) = (
                    *tasks.index.row(Key { pos: at(0), ..key }),
                    64 * (number * words + word) + west,
                );
                cells[cell..][..TILE].iter_mut().zip(row).for_each(|(cell, slot)| *cell = slot);
                for bit in ones(fresh >> west & 0xff) {
                    let needs_inputs = if let Some(slot) = row[bit % TILE] {
                        find(tasks, slot);
                        let node = &tasks.nodes[slot.index()];
                        let (is_open, is_unpacked) =
                            (node.state == TaskState::Generating, node.is_unpacked);
                        if is_open && is_unpacked {
                            let packed = tasks.twin(node.key).expect("its input is in the index");
                            find(tasks, packed);
                        }
                        is_open && !is_unpacked
                    } else {
                        let key = Key { pos: at(bit), ..key };
                        let packed = tasks.twin(key).filter(|&slot| {
                            !*ignores_packed && tasks.in_state(slot, TaskState::Done).is_some()
                        });
                        let source = match packed.inspect(|&slot| find(tasks, slot)) {
                            Some(slot) => Source::Packed(slot),
                            None if tasks.is_given(key) || is_supplied(key.place()) => {
                                Source::Supplied
                            }
                            None => Source::Stage,
                        };
                        missing[number].push(Missing { cell: cell + bit, pos: key.pos, source });
                        source == Source::Stage
                    };
                    opened |= u64::from(needs_inputs) << (west + bit);
                }
                fresh &= !(0xff << west);
            }
            open[word] |= opened;
            let Some(ranked) = &level.ranked else { return };
            for (bit, pos) in ones(opened).map(|bit| (bit, start.offset((bit as i32, 0)))) {
                for (offset, input) in ranked.radius.offsets().map(|it| (it, pos.offset(it))) {
                    // Outside the frame this is any cell, or none; but nothing there is reached.
                    let cell = (64 * word + bit).wrapping_add_signed(frame.step(offset));
                    let is_new = needed.get(cell / 64).is_some_and(|it| it >> (cell % 64) & 1 == 0);
                    if is_new && ranked.reaches(pos, input) && bounds.contains(input) {
                        needed[cell / 64] |= 1 << (cell % 64);
                        grew = true;
                    }
                }
            }
        });
        grew
    }

    pub fn is_complete(&self) -> bool {
        self.missing.iter().all(Vec::is_empty)
    }

    /// The task of one of the chunks, once none is missing.
    #[inline]
    pub fn slot(&self, pos: ChunkPos) -> SlotId {
        self.cells[self.frame.cell(pos)].expect("it was surveyed")
    }

    /// Creates the missing tasks of one level, whose inputs must exist, and appends them to `slots`.
    pub fn create(
        &mut self,
        tasks: &mut Tasks,
        (number, level): (usize, &Level),
        (epoch, Origin { seed, context }): (EpochId, Origin),
        (lane, now): (Lane, u32),
        slots: &mut Vec<SlotId>,
    ) {
        let Self { frame, cells, missing, steps, .. } = self;
        let (missing, stage, first) = (&mut missing[number], level.reach.stage, slots.len());
        if missing.is_empty() {
            return;
        }
        if level.ranked.is_some() {
            // A free slot may still read as Done, so no task may be on the board before its inputs.
            missing.sort_by_cached_key(|it| tasks.graph().precedence((stage, it.pos)));
        }
        let per_level = 64 * frame.words() as isize;
        let step = |&(input, offset): &(usize, ChunkPos)| {
            (input as isize - number as isize) * per_level + frame.step(offset)
        };
        steps.clear();
        steps.extend(level.edges.iter().map(step));
        let flattens =
            |read| level.inputs.iter().any(|it| it.0 == read && it.1.flattens_to.is_some());
        let is_regular = level.ranked.is_none() && !level.inputs.iter().any(|it| flattens(it.0));
        let (bounds, reads_all) = (*tasks.graph().bounds(), !frame.is_clipped && is_regular);

        tasks.take_slots(missing.len(), slots);
        let is_hosted = tasks.graph()[stage].is_hosted;
        for (&Missing { cell, pos, source }, &slot) in missing.iter().zip(&slots[first..]) {
            let is_supplied = source == Source::Supplied;
            let state = if is_supplied { TaskState::Reserved } else { TaskState::Generating };
            let extent =
                tasks.create(slot, Key { epoch, stage, copy: level.copy, pos }, lane, state);
            cells[cell] = Some(slot);
            tasks.node(slot).is_unpacked = matches!(source, Source::Packed(_));
            let (board, status) = (tasks.board(), (stage.index(), lane));
            let task = TaskRecord { seed, context, position: [pos.x, pos.y, pos.z], extent };
            let input = |step: &isize| cells[cell.wrapping_add_signed(*step)];
            if is_supplied || is_hosted {
                board.reserve(slot, stage.index(), lane, &task);
            } else if let Source::Packed(packed) = source {
                board.admit_chore(slot, status, &task, (Chore::Unpack, packed), now);
            } else if reads_all {
                board.admit(slot, status, &task, steps.iter().map(input), now);
            } else {
                let inputs = level.edges.iter().zip(&*steps).map(|(&(read, offset), step)| {
                    let at = pos.offset(offset);
                    let outranks =
                        read == number && level.ranked.is_some_and(|it| !it.reaches(pos, at));
                    let step = step + if flattens(read) { frame.step_to_floor(pos) } else { 0 };
                    if bounds.contains(at) && !outranks { input(&step) } else { None }
                });
                board.admit(slot, status, &task, inputs, now);
            }
        }
    }
}
