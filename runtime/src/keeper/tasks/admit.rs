//! Putting a request's whole dependency cone on the board, inputs first.

use chunkboard_board::{Band, Edge, Flags, Lane, SlotId, State, TaskRecord};
use chunkboard_stepper::{ChunkPos, StageId};

use chunkboard_stepper::exec::{Access, Input};
use chunkboard_worker::Site;

use super::{Index, Key, Ledger, Life, Node, Owner, Tasks, Want, WantId};

/// One input of a stage's tasks.
struct Read {
    offset: ChunkPos,
    /// The offset within a tile of the index.
    step: i32,
}

/// The inputs that a stage's tasks take from one other stage.
pub(super) struct Block {
    input: Input,
    /// Its horizontal radius, if it has no other and every task within it is read.
    flat: Option<u8>,
    reads: Vec<Read>,
}

impl Block {
    pub fn new(site: &Site, input: &Input) -> Self {
        let (bounds, radius) = (site.pipeline.graph().bounds(), input.radius);
        let endless =
            [bounds.min().x, bounds.min().z, !bounds.max().x, !bounds.max().z] == [i32::MIN; 4];
        let read = |offset| Read { offset, step: Index::step(offset) };
        let flat = (endless && radius.y == 0 && input.access != Access::Ranked)
            .then_some(radius.x.max(radius.z));
        Self { input: *input, flat, reads: radius.offsets().map(read).collect() }
    }
}

/// What every task of one cone shares.
struct Cone<'a> {
    blocks: &'a [Vec<Block>],
    ledger: Option<&'a Ledger>,
    realm: u32,
    seed: i64,
    lane: Lane,
}

impl Tasks {
    /// Admits whatever `key` needs, which must [fit](Self::fits). Follow with [`commit`](Self::commit).
    pub fn want(&mut self, key: Key, seed: i64, lane: Lane, owner: Owner) -> WantId {
        let slot = self.admit_chunk(key, seed, lane);
        self.want_slot(slot, lane, owner)
    }

    /// The same, but it returns the chunk's slot, with a pin for its want.
    pub(super) fn admit_chunk(&mut self, key: Key, seed: i64, lane: Lane) -> SlotId {
        self.created.clear();
        let (blocks, ledgers) =
            (std::mem::take(&mut self.blocks), std::mem::take(&mut self.ledgers));
        let ledger = ledgers.get(&key.realm);
        let (slot, _) = self
            .find_or_admit(key, &Cone { blocks: &blocks, ledger, realm: key.realm, seed, lane });
        (self.blocks, self.ledgers) = (blocks, ledgers);
        slot
    }

    /// A want for a task that has been admitted in `lane` or a more urgent one. It takes over a pin.
    #[inline]
    pub fn want_slot(&mut self, slot: SlotId, lane: Lane, owner: Owner) -> WantId {
        let index = self.wants.insert(Want { slot, lane, next: None, owner: Some(owner) });
        let want = WantId((index as u32 + 1).try_into().expect("wants are fewer than 2^32"));
        if self.is_flying(slot) {
            self.wants[index].next = self.node(slot).wants.replace(want);
            self.watch(slot, lane);
        } else {
            self.answered.push_back(want);
        }
        want
    }

    /// Announces what was admitted.
    pub fn commit(&mut self) {
        self.route();
        self.site.board.commit(&mut self.batch, self.now);
        self.batch_number = self.batch_number.wrapping_add(1);
        self.fail_doomed();
    }

    /// Makes sure that the end of a wanted task is noticed. Somebody waits for an immediate one, so
    /// it should not wait for the keeper's next turn.
    #[inline]
    pub(super) fn watch(&mut self, slot: SlotId, lane: Lane) {
        let flags = if lane.band() == Band::Immediate { Flags::NOTIFY } else { Flags::empty() };
        if (std::mem::take(&mut self.node(slot).quiet) || !flags.is_empty())
            && self.board().watch(slot, flags).is(State::Done)
        {
            self.examine(slot);
        }
    }

    /// The task's slot, with one more pin, and how far it has come.
    #[inline(always)]
    fn find_or_admit(&mut self, key: Key, cone: &Cone<'_>) -> (SlotId, Life) {
        match self.index.get(key) {
            Some(slot) => self.share(slot, cone.lane),
            None => (self.admit(key.stage, key.pos.x, key.pos.y, key.pos.z, cone), Life::Flying),
        }
    }

    #[inline(always)]
    fn share(&mut self, slot: SlotId, lane: Lane) -> (SlotId, Life) {
        let batch = self.batch_number;
        let node = self.pin(slot);
        if node.life != Life::Flying || node.seen_in == batch && node.lane <= lane {
            return (slot, node.life);
        }
        self.refresh(slot, lane);
        (slot, self.nodes[slot.index()].life)
    }

    /// Looks once per batch whether a task has finished, which saves linking to it, and otherwise
    /// raises it to `lane`.
    #[inline(never)]
    fn refresh(&mut self, slot: SlotId, lane: Lane) {
        self.nodes[slot.index()].seen_in = self.batch_number;
        let status = self.board().status(slot);
        if status.is(State::Done) {
            self.settle(slot, status.length());
        } else if lane < self.node(slot).lane {
            self.raise(slot, lane);
        }
    }

    #[inline(never)]
    fn admit(&mut self, stage: StageId, x: i32, y: i32, z: i32, cone: &Cone<'_>) -> SlotId {
        let key = Key { realm: cone.realm, stage, pos: ChunkPos::xyz(x, y, z) };
        if cone.ledger.is_some_and(|ledger| ledger.supplies(key)) {
            let (slot, extent) = self.create_alone(key, cone.lane);
            let task = TaskRecord { seed: cone.seed, position: [x, y, z], extent };
            self.board().reserve(slot, stage.index(), cone.lane, &task);
            self.reserved.push(slot);
            return slot;
        }
        let (first, mut failed) = (self.edges.len(), None);
        for block in &cone.blocks[stage.index()] {
            let key =
                Key { realm: cone.realm, stage: block.input.stage, pos: ChunkPos::xyz(x, y, z) };
            // Most neighbourhoods lie within one tile, which is then looked up once.
            let tile = block.flat.and_then(|radius| self.index.around(key, radius));
            for read in &block.reads {
                let (input, life) = match tile.and_then(|tile| self.index.beside(tile, read.step)) {
                    Some(input) => self.share(input, cone.lane),
                    None => {
                        let pos =
                            ChunkPos::xyz(x + read.offset.x, y + read.offset.y, z + read.offset.z);
                        let is_read = || {
                            self.site.pipeline.graph().bounds().contains(pos)
                                && block.input.reaches(key.pos, pos)
                        };
                        if block.flat.is_none() && !is_read() {
                            self.edges.push(Edge::Absent);
                            continue;
                        }
                        self.find_or_admit(Key { pos, ..key }, cone)
                    }
                };
                if life == Life::Failed {
                    failed = Some(input);
                }
                self.edges.push(match life {
                    Life::Done => Edge::Published(input),
                    _ => Edge::Pending(input),
                });
            }
        }

        let (slot, extent) = self.create_alone(key, cone.lane);
        let task = TaskRecord { seed: cone.seed, position: [x, y, z], extent };
        let status = (key.stage.index(), cone.lane);
        self.site.board.admit(&mut self.batch, slot, status, &task, &self.edges[first..], self.now);
        self.edges.truncate(first);
        if let Some(input) = failed {
            self.doomed.insert(slot, self.failures[&input].clone());
        }
        slot
    }

    /// A new unfinished task, with its own pin and the caller's, and the offset of its output.
    #[inline(always)]
    fn create_alone(&mut self, key: Key, lane: Lane) -> (SlotId, usize) {
        self.create(key, 1, &Node::new(key, lane, self.batch_number));
        let slot = self.created.slots[self.created.slots.len() - 1];
        let node = &mut self.nodes[slot.index()];
        if !self.site.pipeline.graph()[key.stage].unshared {
            node.entry = self.index.insert(key, slot);
        }
        (slot, self.space.extents(key.stage, self.site.board.layout())(slot, node.holding))
    }
}
