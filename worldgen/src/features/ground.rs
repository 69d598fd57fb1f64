//! What features ask of the ground before they build on it.

use std::cell::Cell;

use chunkboard_stepper::Step;

use crate::Decorator;
use crate::decorator::Action;
use crate::placement::{Sites, chunk_rect};
use crate::rules::Rect;

/// The columns of a chunk where the ground is no longer as the terrain left it.
#[derive(Clone, Copy, PartialEq)]
pub struct Taken([u16; 16]);

impl Taken {
    /// Those near a building, and those whose surface an earlier step of this chunk has written to.
    pub fn new(d: &Decorator<'_, '_, '_>, margin: i32) -> Self {
        let (taken, origin) = (Cell::new(Self([0; 16])), d.origin());
        let with = |[low, high]: Rect| {
            let corner = |at: [i32; 2], by| [at[0] - origin[0] + by, at[1] - origin[1] + by];
            let mut more = taken.get();
            more.add([corner(low, -margin), corner(high, margin)]);
            more
        };
        d.tables.starts(
            d.seed(),
            Step::SurfaceStructures,
            chunk_rect(origin, margin),
            &mut d.task.scratch(Sites::default),
            |rule, at, transform| with(rule.footprint(at, transform)) != taken.get(),
            |_, start| taken.set(with([start.min, start.max].map(|[x, _, z]| [x, z]))),
        );
        let mut taken = taken.get();
        let heights = &d.terrain[4].ground().heights;
        for write in d.list.earlier().iter().filter(|it| (it.x | it.z) & !15 == 0) {
            let on_top = write.y >= heights[write.z as usize][write.x as usize];
            if on_top && matches!(Action::decode(*write), Action::Place(..)) {
                taken.0[write.z as usize] |= 1 << write.x;
            }
        }
        taken
    }

    pub fn add(&mut self, [from, to]: Rect) {
        let bits = (from[0].max(0)..=to[0].min(15)).fold(0, |bits, x| bits | 1 << x);
        (from[1].max(0)..=to[1].min(15)).for_each(|z| self.0[z as usize] |= bits);
    }

    pub fn has(&self, x: i32, z: i32) -> bool {
        self.0[z as usize] >> x & 1 == 1
    }
}

/// Every `[x, z]` within `radius` on both axes.
pub fn square(radius: i32) -> impl Iterator<Item = [i32; 2]> + Clone {
    (-radius..radius + 1).flat_map(move |z| (-radius..radius + 1).map(move |x| [x, z]))
}

/// Whether the ground's top block at `at` is still there, with air above it.
pub fn is_open_ground(d: &Decorator<'_, '_, '_>, [x, y, z]: [i32; 3]) -> bool {
    d.block([x, y, z]).is_opaque() && d.block([x, y + 1, z]).is_air()
}
