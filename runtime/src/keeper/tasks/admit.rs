//! Putting a request's whole dependency cone on the board, inputs first.

use chunkboard_board::{Band, Edge, Flags, Lane, SlotId, TaskRecord};
use chunkboard_stepper::ChunkPos;

use super::{Key, Life, Node, Owner, Read, Tasks, Want, WantId};

/// What every task of one cone shares.
#[derive(Clone, Copy)]
struct Cone<'a> {
    reads: &'a [Vec<Read>],
    seed: i64,
    lane: Lane,
}

impl Tasks {
    /// Admits whatever `key` needs, which must [fit](Self::fits). Follow with [`commit`](Self::commit).
    pub fn want(&mut self, key: Key, seed: i64, lane: Lane, owner: Owner) -> WantId {
        self.created.clear();
        let reads = self.reads.clone();
        let slot = self.find_or_admit(key, Cone { reads: &reads, seed, lane });
        let index = self.wants.insert(Want { slot, lane, next: None, owner: Some(owner) });
        let want = WantId((index as u32 + 1).try_into().expect("wants are fewer than 2^32"));
        if self.is_flying(slot) {
            self.wants[index].next = self.node(slot).wants.replace(want);
            self.notify_if_immediate(slot, lane);
        } else {
            self.answered.push_back(want);
        }
        want
    }

    /// Announces what was admitted.
    pub fn commit(&mut self) {
        self.site.board.commit(&mut self.batch, self.now);
        self.fail_doomed();
    }

    /// Somebody waits for an immediate chunk, so it should not wait for the keeper's next turn.
    pub(super) fn notify_if_immediate(&mut self, slot: SlotId, lane: Lane) {
        if lane.band() == Band::Immediate && !self.board().notify_when_done(slot) {
            self.examine(slot);
        }
    }

    /// The task's slot, with one more pin.
    #[inline]
    fn find_or_admit(&mut self, key: Key, cone: Cone<'_>) -> SlotId {
        let Some(slot) = self.index.get(key) else { return self.admit(key, cone) };
        self.pin(slot);
        let node = self.node(slot);
        if node.life == Life::Flying && cone.lane < node.lane {
            self.raise(slot, cone.lane);
        }
        slot
    }

    fn admit(&mut self, key: Key, cone: Cone<'_>) -> SlotId {
        let (first, mut failed) = (self.edges.len(), None);
        let bounds = self.site.pipeline.graph().bounds();
        let (min, max) = (bounds.min(), bounds.max());
        for read in &cone.reads[key.stage.index()] {
            let (from, by) = (key.pos, read.offset);
            let pos = ChunkPos::xyz(from.x + by.x, from.y + by.y, from.z + by.z);
            if (pos.x < min.x)
                | (pos.x > max.x)
                | (pos.y < min.y)
                | (pos.y > max.y)
                | (pos.z < min.z)
                | (pos.z > max.z)
            {
                self.edges.push(Edge::Absent);
                continue;
            }
            let input = self.find_or_admit(Key { stage: read.stage, pos, ..key }, cone);
            let life = self.node(input).life;
            if life == Life::Failed {
                failed = Some(input);
            }
            self.edges.push(match life {
                Life::Done => Edge::Published(input),
                _ => Edge::Pending(input, read.place),
            });
        }

        let (slot, extent) = self.create(key, cone.lane);
        let task =
            TaskRecord { seed: cone.seed, position: [key.pos.x, key.pos.y, key.pos.z], extent };
        let status = (key.stage.index(), cone.lane, Flags::empty());
        self.site.board.admit(&mut self.batch, slot, status, &task, &self.edges[first..], self.now);
        self.edges.truncate(first);
        self.created.push(slot);
        if let Some(input) = failed {
            self.doomed.insert(slot, self.failures[&input].clone());
        }
        slot
    }

    /// A new unfinished task, with its own pin and the caller's, and the offset of its output.
    #[inline]
    fn create(&mut self, key: Key, lane: Lane) -> (SlotId, usize) {
        if !(self.space.has_slot() && self.space.has_bytes(key.stage)) {
            self.make_room(key.stage);
        }
        let (slot, holding, extent) = self.space.allocate(key.stage);
        let node = Node {
            key,
            holding,
            pins: 2,
            wants: None,
            life: Life::Flying,
            lane,
            indexed: true,
            transient: false,
            queued: false,
            reused: false,
        };
        match self.nodes.get_mut(slot.index()) {
            Some(old) => *old = Node { queued: old.queued, ..node },
            None => self.nodes.push(node),
        }
        self.index.insert(key, slot);
        self.flying.insert(slot);
        self.flying_by_band[lane.band() as usize] += 1;
        self.pinned.slots += 1;
        self.pinned.bytes += holding.charge();
        (slot, extent.unwrap_or_else(|| self.board().layout().inline(slot)))
    }
}
