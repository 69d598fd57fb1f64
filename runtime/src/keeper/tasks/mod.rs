//! The keeper's private record of every task on the board.
//!
//! A *pin* keeps a slot from being freed. A task is pinned by itself until it ends, by each
//! unfinished dependent or group of them, by each [`Want`], by each delivered chunk, and by a scan
//! that will come back to it. A finished task with no pin is cache.
//!
//! *Demand* is separate: an unfinished task runs in the most urgent lane of its wants and
//! unfinished dependents, and is cancelled when it has neither.

mod admit;
mod cache;
mod create;
mod demand;
mod ending;
mod frame;
mod group;
mod row;
mod supply;

use std::collections::VecDeque;
use std::sync::Arc;

use chunkboard_board::{Band, Batch, Board, Edge, Lane, Mapping, SlotId};
use chunkboard_stepper::StageId;
use chunkboard_stepper::exec::{Graph, StageInfo};
use chunkboard_worker::Site;
use rustc_hash::FxHashMap;
use slab::Slab;

use self::admit::Block;
use self::create::Created;
pub(super) use self::frame::Row;
use self::group::{GroupId, Groups};
use self::row::Planner;
pub(super) use self::supply::Ledger;
use super::bitset::SlotSet;
use super::index::{Entry, Index, Key};
use super::space::{Holding, Space};
use crate::hub::Hub;
use crate::sizing::{Room, Sizing};
use crate::{Failure, TicketId, WorldId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Life {
    /// Admitted, and not yet seen to end.
    Flying,
    Done,
    Failed,
    /// Cancelled, or free.
    Gone,
}

#[derive(Clone, Copy)]
struct Node {
    key: Key,
    holding: Holding,
    pins: u32,
    /// The first of its wants, which are linked.
    wants: Option<WantId>,
    /// While it is unfinished, the group that pins its inputs for it.
    group: Option<GroupId>,
    /// Whether it has ever been in a group, or read by one.
    has_unlinked: bool,
    /// Whether its end is left for its group to notice.
    quiet: bool,
    /// For a planned task, the sweeps until it is overdue.
    patience: u8,
    life: Life,
    lane: Lane,
    /// The last batch in which its status was read. A wrong match only costs a link.
    seen_in: u8,
    /// Where new requests find it. If nowhere, it is freed with its last pin.
    entry: Option<Entry>,
    /// Whether it is freed with its last pin anyway, as part of a scan too large to cache.
    transient: bool,
    /// Whether an edit has made it out of date.
    superseded: bool,
    /// Whether its slot is in the eviction queue, and whether it was used again since.
    queued: bool,
    reused: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct WantId(std::num::NonZeroU32);

impl WantId {
    fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

/// Who wants a task.
#[derive(Clone, Copy, Debug)]
pub(super) enum Owner {
    /// A request, and the want's place in its list.
    Order(TicketId, usize),
    View(WorldId),
}

pub(super) struct Want {
    slot: SlotId,
    lane: Lane,
    next: Option<WantId>,
    /// `None` if it was withdrawn after its task had ended.
    owner: Option<Owner>,
}

/// A want whose task has ended.
pub(super) struct Answer {
    pub owner: Owner,
    pub key: Key,
    pub band: Band,
    /// A slot comes with one pin.
    pub result: Result<SlotId, Failure>,
}

pub(super) struct Tasks {
    hub: Arc<Hub>,
    site: Arc<Site>,
    pub sizing: Sizing,
    /// By stage, what it reads.
    blocks: Vec<Vec<Block>>,
    planner: Planner,
    groups: Groups,
    nodes: Vec<Node>,
    index: Index,
    space: Space,
    wants: Slab<Want>,
    answered: VecDeque<WantId>,
    failures: FxHashMap<SlotId, Failure>,
    /// Tasks that must fail as soon as they can be cancelled.
    doomed: FxHashMap<SlotId, Failure>,
    /// By task, its faults and its kills from outside.
    strikes: FxHashMap<SlotId, [u8; 2]>,
    /// Tasks that were running when their last demand went.
    orphans: Vec<SlotId>,
    /// Tasks that were found finished in the middle of other work.
    unannounced: Vec<SlotId>,
    /// By realm, for the worlds that have a store or an edit.
    pub ledgers: FxHashMap<u32, Ledger>,
    /// Reserved tasks whose outputs are yet to be fetched.
    pub reserved: Vec<SlotId>,
    flying: SlotSet,
    flying_by_band: [usize; 3],
    pinned: Room,
    eviction_queue: VecDeque<SlotId>,
    batch: Batch,
    batch_number: u8,
    edges: Vec<Edge>,
    /// The tasks that the last want or row added.
    pub created: Created,
    /// Tasks seen to finish, ever.
    pub settled: u64,
    /// The time of the keeper's turn, as the board stamps it.
    pub now: u32,
}

impl Tasks {
    pub fn new(hub: Arc<Hub>, sizing: Sizing) -> Self {
        let site = hub.site.clone();
        let stages = site.pipeline.graph().stages();
        let blocks =
            |stage: &StageInfo| stage.inputs.iter().map(|it| Block::new(&site, it)).collect();
        Self {
            blocks: stages.iter().map(blocks).collect(),
            planner: Planner::new(site.pipeline.graph()),
            groups: Groups::default(),
            nodes: Vec::new(),
            index: Index::new(stages.len()),
            space: Space::new(&site, &sizing),
            wants: Slab::new(),
            answered: VecDeque::new(),
            failures: FxHashMap::default(),
            doomed: FxHashMap::default(),
            strikes: FxHashMap::default(),
            orphans: Vec::new(),
            unannounced: Vec::new(),
            ledgers: FxHashMap::default(),
            reserved: Vec::new(),
            flying: SlotSet::default(),
            flying_by_band: [0; 3],
            pinned: Room::default(),
            eviction_queue: VecDeque::new(),
            batch: Batch::default(),
            batch_number: 0,
            edges: Vec::new(),
            created: Created::default(),
            settled: 0,
            now: 0,
            hub,
            site,
            sizing,
        }
    }

    #[inline]
    fn board(&self) -> &Board<Mapping> {
        &self.site.board
    }

    pub fn graph(&self) -> &Graph {
        self.site.pipeline.graph()
    }

    #[inline]
    fn node(&mut self, slot: SlotId) -> &mut Node {
        &mut self.nodes[slot.index()]
    }

    #[inline]
    pub fn key(&self, slot: SlotId) -> Key {
        self.nodes[slot.index()].key
    }

    #[inline]
    fn is_flying(&self, slot: SlotId) -> bool {
        self.nodes.get(slot.index()).is_some_and(|node| node.life == Life::Flying)
    }

    /// The band of an unfinished task.
    pub fn band(&self, slot: SlotId) -> Option<Band> {
        self.is_flying(slot).then(|| self.nodes[slot.index()].lane.band())
    }

    /// Unfinished tasks in one band.
    #[inline]
    pub fn flying_in(&self, band: Band) -> usize {
        self.flying_by_band[band as usize]
    }

    pub fn flying(&self) -> usize {
        self.flying.len()
    }

    /// Whether a request for `stage` is sure to fit.
    #[inline]
    pub fn fits(&self, stage: StageId, band: Band) -> bool {
        self.sizing.fits(self.pinned, stage, band)
    }

    /// What a finished task of `stage` is likely to take.
    pub fn typical(&self, stage: StageId) -> usize {
        self.space.typical(stage)
    }

    pub fn publish_gauges(&self) {
        let (tallies, (used, resident)) = (&self.hub.tallies, self.space.usage());
        let bytes = (resident.bytes + resident.slots * self.sizing.slot_bytes) as u64;
        tallies.outstanding_tasks.set(self.flying() as u64);
        tallies.pinned_slots.set(self.pinned.slots as u64);
        tallies.used_slots.set(used as u64);
        tallies.used_bytes.set(bytes);
        tallies.peak_bytes.set(bytes.max(tallies.peak_bytes.get()));
    }

    /// The unfinished tasks that wait for an unfinished one. Planned ones are sure to be among them
    /// only after [`link_planned`](Self::link_planned).
    fn dependents(&self, slot: SlotId) -> impl Iterator<Item = SlotId> {
        self.board().dependents(slot, self.key(slot).stage.index()).map(|(dependent, _)| dependent)
    }

    fn input_count(&self, slot: SlotId) -> usize {
        self.site.pipeline.graph()[self.key(slot).stage].input_count
    }

    fn wants_of(&self, slot: SlotId) -> impl Iterator<Item = WantId> {
        std::iter::successors(self.nodes[slot.index()].wants, |want| self.wants[want.index()].next)
    }
}
