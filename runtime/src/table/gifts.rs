//! Which gifts the game has, and forgetting outputs.
//!
//! The keeper hears late that a gift was taken, and late that an area is to be forgotten. Which came
//! first on the game's side decides: a gift that was taken before the call is forgotten, and one that
//! is taken after it counts as given. So no order of the two gives a chunk twice, or not at all.

use chunkboard_board::SlotId;
use chunkboard_stepper::Area;
use chunkboard_stepper::exec::Moment;

use crate::table::demand::Table;
use crate::table::tasks::TaskState;
use crate::types::ids::{EpochId, Key, Place};
use crate::types::places::few_positions;
use crate::types::probe;

impl Table {
    /// Drops the outputs in an area, as the game asked at `moment`. With `keeps_margin`, not those that
    /// other stages read. Returns the gifts that the game had until then.
    pub fn forget(
        &mut self,
        epoch: EpochId,
        area: Area,
        moment: Moment,
        keeps_margin: bool,
    ) -> Vec<Place> {
        let mut unloaded = Vec::new();
        for slot in self.tasks_within(epoch, area) {
            let node = *self.tasks.node(slot);
            let is_gift = self.tasks.graph()[node.key.stage].is_gift;
            if keeps_margin && self.cones.is_read(node.key.stage) {
                continue;
            }
            if !is_gift || node.state != TaskState::Done || node.pins == 0 {
                self.supersede(slot);
            } else if self.tasks.taken_at(slot).is_some_and(|taken| taken < moment) {
                self.supersede(slot);
                unloaded.push(node.key.place());
            } else {
                probe::reached("a gift is forgotten on its way to the game");
                self.tasks.node(slot).is_transient = true;
            }
        }
        let pipeline = self.tasks.shared.pipeline();
        if let Some(given) = self.tasks.given.get_mut(&epoch) {
            for stage in pipeline.stage_ids().filter(|&stage| pipeline.graph()[stage].is_gift) {
                unloaded.extend(given.take_area(stage, pipeline.graph().project(stage, area)));
            }
        }
        unloaded
    }

    /// An epoch's tasks in the index that lie in an area. It takes no longer than a look at all slots.
    fn tasks_within(&mut self, epoch: EpochId, area: Area) -> Vec<SlotId> {
        let shared = self.tasks.shared.clone();
        let (graph, stages) = (shared.pipeline().graph(), shared.pipeline().stage_ids());
        let areas: Vec<_> = stages.map(|stage| (stage, graph.project(stage, area))).collect();
        let most = self.tasks.nodes.len() / areas.len() + 1;
        let mut slots = Vec::new();
        for &(stage, area) in &areas {
            let Some(positions) = few_positions(area, most) else {
                let is_within = |slot: &SlotId| {
                    let node = &self.tasks.nodes[slot.index()];
                    let (_, area) = areas[node.key.stage.index()];
                    node.is_indexed && node.key.epoch == epoch && area.contains(node.key.pos)
                };
                return (0..self.tasks.nodes.len()).map(SlotId::new).filter(is_within).collect();
            };
            for pos in positions {
                let keys = self.cones.all_copies(stage).map(|copy| Key { epoch, stage, copy, pos });
                slots.extend(keys.filter_map(|key| self.tasks.index.get(key)));
            }
        }
        slots
    }
}
