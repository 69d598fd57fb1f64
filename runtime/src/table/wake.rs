//! Dropping what a large area's scan has left behind.
//!
//! Most outputs are freed with their last reader. Those along a strip's sides are not, nor those that
//! the cones stopped short of. They would count as having readers to come, and so push the strip's own
//! margin out of the cache.

use chunkboard_stepper::{Area, ChunkPos, StageId};

use crate::policy::cone::grown;
use crate::policy::scan::Row;
use crate::table::demand::Table;
use crate::types::ids::{EpochId, Key};
use crate::types::probe;

impl Table {
    /// Frees what no later row of the strip reads, now or with its last pin.
    pub fn drop_behind(&mut self, (epoch, stage): (EpochId, StageId), row: Row) {
        for level in &self.cones.of(stage).levels {
            if level.reach.far == ChunkPos::default() {
                continue;
            }
            let around = grown(row.area, level.reach.far);
            let (mut min, mut max) = (around.min(), around.max());
            max.z = if row.is_abandoned { max.z } else { min.z };
            max.x = if row.is_short { row.area.max().x - level.reach.far.x } else { max.x };
            (min.y, max.y) = level.layer.map_or((min.y, max.y), |layer| (layer, layer));
            for pos in Area::between(min, max).positions() {
                let key = Key { epoch, stage: level.reach.stage, copy: level.copy, pos };
                let Some(slot) = self.tasks.index.get(key) else { continue };
                probe::reached("a scan drops what it has left behind");
                match self.tasks.node(slot) {
                    node if node.pins > 0 => node.is_transient = true,
                    _ => self.tasks.hide(slot),
                }
            }
        }
    }
}
