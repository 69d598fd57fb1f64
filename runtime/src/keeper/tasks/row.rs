//! Admitting a row of chunks at once, as planned tasks.
//!
//! The row's cone is worked out on bit masks, 64 positions to a word, so each task in it is looked
//! up and pinned once, however many read it. A [`Group`](super::group::Group) keeps those pins.

use chunkboard_board::{Band, Flags, Lane, SlotId, TaskRecord};
use chunkboard_stepper::exec::{Graph, Reach};
use chunkboard_stepper::{ChunkPos, Radius, StageId};

use super::frame::{Cone, Frame, Row, within};
use super::group::PATIENCE;
use super::{Key, Life, Node, Tasks};
use crate::keeper::bitset::ones;
use crate::keeper::index::Line;
use crate::sizing::{Room, max_charge};

/// Fewer chunks than this are admitted one by one: workers would keep meeting unfinished inputs.
const LEAST_CHUNKS: usize = 8;
/// The most planned tasks that a worker takes at a time.
const LONGEST_LEG: usize = 64;

#[derive(Default)]
pub(super) struct Planner {
    /// By stage.
    cones: Vec<Cone>,
    sheet: Sheet,
    /// By stage, the tasks planned since the last commit; and their band.
    unrouted: Vec<Vec<SlotId>>,
    band: Option<Band>,
}

/// The contents of a frame.
#[derive(Default)]
struct Sheet {
    /// By line, the tasks needed; once it has been looked up, those of them that are missing.
    needed: Vec<u64>,
    /// Good where needed.
    lines: Vec<Line>,
    /// How many positions on from a task of the stage at hand its inputs lie.
    steps: Vec<isize>,
}

impl Planner {
    pub fn new(graph: &Graph) -> Self {
        let stages = graph.stages().len();
        let cones = (0..stages).map(|stage| Cone::new(graph, StageId::new(stage))).collect();
        Self { cones, unrouted: vec![Vec::new(); stages], ..Self::default() }
    }
}

impl Tasks {
    /// The stages that a request for `stage` needs.
    pub fn cone(&self, stage: StageId) -> &[Reach] {
        &self.planner.cones[stage.index()].reaches
    }

    /// Plans the start of `row`, up to `most` chunks, and returns that. Failing that, it admits the
    /// first chunk alone, which must [fit](Self::fits). `each` gets the slot of every chunk, from
    /// west to east, with a pin. Follow with [`commit`](Self::commit) before any other band's row.
    #[inline]
    pub fn admit_row(
        &mut self,
        row: Row,
        most: usize,
        (seed, lane): (i64, Lane),
        mut each: impl FnMut(&mut Self, SlotId),
    ) -> Option<Row> {
        let planned = self.plannable(row, most, lane.band());
        if let Some(row) = planned {
            self.plan(row, seed, lane, each);
        } else {
            let slot = self.admit_chunk(row.first, seed, lane);
            each(self, slot);
        }
        planned
    }

    /// The start of `row`, up to `most` chunks, that is sure to fit, if it is worth planning.
    #[inline]
    fn plannable(&self, row: Row, most: usize, band: Band) -> Option<Row> {
        // Immediate cones cannot wait for their turn, and a store's outputs take long to arrive.
        if row.chunks() < LEAST_CHUNKS
            || band == Band::Immediate
            || self.ledgers.contains_key(&row.first.realm)
        {
            return None;
        }
        let cone = &self.planner.cones[row.first.stage.index()];
        let widest = Some(cone.widest(row.layers).min(most / row.layers)).filter(|&it| it > 0)?;
        let room = |row: Row| {
            cone.reaches.iter().fold(self.pinned, |room, reach| {
                let (slots, stage) = (row.tasks(reach), &self.site.pipeline.graph()[reach.stage]);
                room + Room { slots, bytes: slots.saturating_mul(max_charge(stage)) }
            })
        };
        // In equal parts, which leaves no remainder too short to plan.
        let part = Row { columns: row.columns.div_ceil(row.columns.div_ceil(widest)), ..row };
        std::iter::successors(Some(part), |row| Some(Row { columns: row.columns / 2, ..*row }))
            .take_while(|row| row.chunks() >= LEAST_CHUNKS)
            .find(|&row| room(row).within(self.sizing.ceilings[band as usize]))
    }

    /// Admits whatever a [plannable](Self::plannable) row needs.
    fn plan(&mut self, row: Row, seed: i64, lane: Lane, mut each: impl FnMut(&mut Self, SlotId)) {
        let mut planner = std::mem::take(&mut self.planner);
        let Planner { cones, sheet, unrouted, band } = &mut planner;
        let (site, target) = (self.site.clone(), row.first.stage);
        let graph = site.pipeline.graph();
        let cone = &cones[target.index()];
        let frame = cone.frame(row);
        sheet.needed.clear();
        sheet.needed.resize(frame.lines, 0);
        sheet.needed[frame.asked_lines.clone()].fill(frame.asked);
        sheet.lines.resize(frame.lines.max(sheet.lines.len()), [None; _]);

        let (mut held, mut failed) = (self.groups.spare_list(), false);
        for reach in &cone.reaches {
            failed |= self.look_up(graph, &frame, sheet, (reach.stage, lane), &mut held);
            if reach.stage == target {
                // Their pins go to the caller.
                held.clear();
            }
        }

        self.created.clear();
        let group = self.groups.next_id();
        for stage in cone.reaches.iter().rev().map(|reach| reach.stage) {
            let node = Node {
                // Its own, the group's and, in the row itself, the caller's.
                pins: 2 + u32::from(stage == target),
                group: Some(group),
                has_unlinked: true,
                // The keeper learns nothing from the end of such a task that cannot wait.
                quiet: stage != target && max_charge(&graph[stage]) == 0,
                patience: PATIENCE,
                ..Node::new(row.first, lane, self.batch_number)
            };
            let before = self.created.slots.len();
            self.create_missing(graph, &frame, sheet, (stage, seed), &node);
            unrouted[stage.index()].extend(&self.created.slots[before..]);
        }
        *band = Some(lane.band());
        held.extend(&self.created.slots);
        let missing = sheet.needed[frame.asked_lines.clone()].iter().map(|it| it.count_ones());
        let unfinished = missing.sum::<u32>() as usize;
        self.groups.insert(target, unfinished, held);
        if failed || unfinished == 0 {
            self.dissolve(group);
        }
        for line in &sheet.lines[frame.asked_lines] {
            ones(frame.asked).filter_map(|x| line[x]).for_each(|slot| each(self, slot));
        }
        self.planner = planner;
    }

    /// Pins the needed tasks of a stage that are there, and raises them to `lane`. The others need
    /// their inputs. Returns whether one has failed.
    #[inline(never)]
    fn look_up(
        &mut self,
        graph: &Graph,
        frame: &Frame,
        Sheet { needed, lines, .. }: &mut Sheet,
        (stage, lane): (StageId, Lane),
        pinned: &mut Vec<SlotId>,
    ) -> bool {
        let before = pinned.len();
        for line in frame.lines_of(stage) {
            if needed[line] == 0 {
                continue;
            }
            let (start, slots) = (frame.start(line), &mut lines[line]);
            let found = self.index.read_line(start, needed[line], slots);
            pinned.extend(ones(found).filter_map(|x| slots[x % 64]));
            let missing = needed[line] & !found & within(graph.bounds(), start.pos);
            needed[line] = missing;
            for input in graph[stage].inputs.iter().filter(|_| missing != 0) {
                let wide = (0..input.radius.x).fold(missing, |it, _| it << 1 | it | it >> 1);
                for offset in (Radius { x: 0, ..input.radius }).offsets() {
                    needed[line.wrapping_add_signed(frame.step((stage, input.stage), offset))] |=
                        wide;
                }
            }
        }
        let mut failed = false;
        for &slot in &pinned[before..] {
            let node = self.pin(slot);
            node.has_unlinked = true;
            failed |= node.life == Life::Failed;
            if lane < node.lane && node.life == Life::Flying {
                self.raise(slot, lane);
            }
        }
        failed
    }

    /// Plans the missing tasks of a stage, whose inputs are all on the sheet. Each starts as `node`.
    #[inline(never)]
    fn create_missing(
        &mut self,
        graph: &Graph,
        frame: &Frame,
        Sheet { needed, lines, steps }: &mut Sheet,
        (stage, seed): (StageId, i64),
        node: &Node,
    ) {
        steps.clear();
        for input in &graph[stage].inputs {
            let step = |at: ChunkPos| 64 * frame.step((stage, input.stage), at) + at.x as isize;
            input.radius.offsets().for_each(|offset| steps.push(step(offset)));
        }
        for line in frame.lines_of(stage).filter(|&line| needed[line] != 0) {
            let (start, missing) = (frame.start(line), needed[line]);
            let end = ChunkPos { x: start.pos.x + missing.ilog2() as i32, ..start.pos };
            let before = self.created.slots.len();
            self.create(Key { pos: end, ..start }, missing.count_ones() as usize, node);
            let (created, nodes) = (&self.created.slots[before..], &mut self.nodes[..]);
            for (x, &slot) in ones(missing).zip(created) {
                lines[line][x % 64] = Some(slot);
                nodes[slot.index()].key.pos.x = start.pos.x + x as i32;
            }
            if !graph[stage].unshared {
                let enter = |slot: SlotId, entry| nodes[slot.index()].entry = entry;
                self.index.insert_line(start, missing, &lines[line], enter);
            }

            let (cells, steps, nodes) = (lines.as_flattened(), &steps[..], &*nodes);
            let extent = self.space.extents(stage, self.site.board.layout());
            let tasks = ones(missing).zip(created).map(move |(x, &slot)| {
                let position = [start.pos.x + x as i32, start.pos.y, start.pos.z];
                let extent = extent(slot, nodes[slot.index()].holding);
                let input = move |&step| cells[(64 * line + x).wrapping_add_signed(step)];
                (slot, TaskRecord { seed, position, extent }, steps.iter().map(input))
            });
            let flags = if node.quiet { Flags::QUIET } else { Flags::empty() };
            self.site.board.plan((stage.index(), node.lane.band(), flags), tasks, self.now);
        }
    }

    /// Puts the planned tasks on the itinerary, stage by stage: a whole stage then lies between a
    /// task and its inputs, which is time for every worker to finish a leg or two.
    pub(super) fn route(&mut self) {
        let Some(band) = self.planner.band.take() else { return };
        for stage in self.site.pipeline.graph().order() {
            let slots = &mut self.planner.unrouted[stage.index()];
            let leg = (slots.len() / (3 * self.site.plan.workers)).clamp(1, LONGEST_LEG);
            self.site.board.route(&mut self.batch, band, slots, leg);
            slots.clear();
        }
    }
}
