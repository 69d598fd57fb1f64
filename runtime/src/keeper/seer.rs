//! One viewer as the keeper knows it, and how much of its view a change makes it rank again.

use std::sync::Arc;

use chunkboard_stepper::{Area, ChunkPos, StageId};
use rustc_hash::FxHashSet;

use crate::policy::cone::grown;
use crate::policy::scan::fitting_columns;
use crate::policy::urgency::Anchor;
use crate::table::demand::Table;
use crate::types::ids::Place;
use crate::types::outlook::Outlook;
use crate::types::probe;

/// Of a large view, only the chunks this near are ranked again after a turn or a step. The rest keep
/// their order until the viewer has gone further than `DRIFT`.
const NEAR: usize = 32;
const DRIFT: u32 = 4;

#[derive(Default)]
pub struct Seer {
    pub outlook: Outlook,
    pub anchor: Anchor,
    /// What it sees that has not been sent, and some that has.
    pub unsent: FxHashSet<Place>,
}

impl Seer {
    /// Decides anew whether its view comes in rows, by what outputs have been seen to take. Returns
    /// whether that has changed.
    pub fn bend(&mut self, table: &Table) -> bool {
        let is_too_long = |&(stage, area): &(StageId, Area)| {
            let (cone, tasks, size) =
                (table.cones.of(stage), &table.tasks, area.max().x - area.min().x);
            let layers = area.max().y.abs_diff(area.min().y) as usize + 1;
            let column = cone.margin_per_column(layers, |it| tasks.typical(it));
            // Its last ring, which must be a little shorter to go back to rings.
            let ring = (size + cone.margin.x) as usize * if self.anchor.in_rows { 4 } else { 3 };
            ring > fitting_columns(column, tasks.sizing.total)
        };
        let in_rows = self.outlook.areas.iter().any(is_too_long);
        std::mem::replace(&mut self.anchor.in_rows, in_rows) != in_rows
    }

    /// The places near it, if only those and the new ones need be ranked after a change from `old`.
    pub fn near(&self, old: &Outlook) -> Option<Vec<Place>> {
        let Outlook { pos, areas, ranking, .. } = &self.outlook;
        let keeps_order = match (ranking, &old.ranking) {
            (Some(new), Some(before)) => Arc::ptr_eq(new, before) && *pos == old.pos,
            (new, before) => new.is_none() && before.is_none(),
        };
        let from = self.anchor.pos;
        let drift = pos.x.abs_diff(from.x).max(pos.y.abs_diff(from.y)).max(pos.z.abs_diff(from.z));
        if old.areas.is_empty() || !keeps_order || drift > DRIFT {
            return None;
        }
        let far = probe::limit(NEAR, 1) as i32;
        let around = grown((*pos).into(), ChunkPos::xyz(far, far, far));
        let boxes = areas.iter().map(|&(stage, area)| {
            let layer = |y: i32| y.clamp(area.min().y, area.max().y);
            (stage, around.with_layers(layer(around.min().y)..=layer(around.max().y)))
        });
        let count: u64 = boxes.clone().map(|(_, area)| area.count()).sum();
        let places = boxes.flat_map(|(stage, area)| area.positions().map(move |pos| (stage, pos)));
        (2 * count < self.unsent.len() as u64).then(|| places.collect())
    }
}
