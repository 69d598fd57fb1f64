//! Where a template lies, and how it is turned.

use std::sync::atomic::AtomicU16;
use std::sync::atomic::Ordering::Relaxed;

use chunkboard_voxel::{Block, Mirror, Rotation};

use crate::{Bounds, Pos};

/// By mirror and rotation, and then by id, what each state becomes; zero until it is first asked for.
static TURNED: [[AtomicU16; 1 << 16]; 12] = [const { [const { AtomicU16::new(0) }; 1 << 16] }; 12];

/// A template is mirrored, turned about its pivot, and then moved to its position.
#[derive(Clone, Copy, Debug)]
pub struct Pose {
    pub position: Pos,
    pub rotation: Rotation,
    pub mirror: Mirror,
    /// Its x and z within the template.
    pub pivot: [i32; 2],
}

impl Pose {
    pub fn new(position: Pos, rotation: Rotation) -> Self {
        Self { position, rotation, mirror: Mirror::None, pivot: [0; 2] }
    }

    fn pivot(self) -> Pos {
        Pos::new(self.pivot[0], 0, self.pivot[1])
    }

    /// Where a block of the template comes to lie.
    #[inline]
    pub fn locate(self, within: Pos) -> Pos {
        let from_pivot = Pos::from(self.mirror.apply(within.into())) - self.pivot();
        self.position + self.pivot() + self.rotation.apply(from_pivot.into()).into()
    }

    /// The same for a box.
    pub fn bounds(self, within: Bounds) -> Bounds {
        Bounds::between(
            self.locate(within.min.into()).into(),
            self.locate(within.max.into()).into(),
        )
    }

    /// The box of the template that comes to lie in `outside`.
    pub(super) fn bounds_within(self, outside: Bounds) -> Bounds {
        let back = Rotation::ALL[(4 - self.rotation as usize) % 4];
        let within = |corner: [i32; 3]| {
            let from_pivot = Pos::from(corner) - self.position - self.pivot();
            self.mirror.apply((self.pivot() + back.apply(from_pivot.into()).into()).into())
        };
        Bounds::between(within(outside.min), within(outside.max))
    }

    /// Where an entity comes to stand. It keeps its place within its block.
    pub(super) fn locate_point(self, [x, y, z]: [f64; 3]) -> [f64; 3] {
        let [x, z] = match self.mirror {
            Mirror::None => [x, z],
            Mirror::LeftRight => [x, 1.0 - z],
            Mirror::FrontBack => [1.0 - x, z],
        };
        let [pivot_x, pivot_z] = self.pivot.map(f64::from);
        let [x, z] = match self.rotation {
            Rotation::None => [x, z],
            Rotation::Clockwise => [pivot_x + pivot_z + 1.0 - z, pivot_z - pivot_x + x],
            Rotation::Half => [2.0 * pivot_x + 1.0 - x, 2.0 * pivot_z + 1.0 - z],
            Rotation::Counterclockwise => [pivot_x - pivot_z + z, pivot_x + pivot_z + 1.0 - x],
        };
        let moved = <[i32; 3]>::from(self.position).map(f64::from);
        [x + moved[0], y + moved[1], z + moved[2]]
    }

    /// The state that is written for one of the template.
    #[inline]
    pub(super) fn state(self, state: Block) -> Block {
        let table = 4 * self.mirror as usize + self.rotation as usize;
        if table == 0 || state == Block::AIR {
            return state;
        }
        // Relaxed: every thread would store the same.
        let known = &TURNED[table][usize::from(state.id())];
        match known.load(Relaxed) {
            0 => {
                let turned = state.mirrored(self.mirror).turned(self.rotation);
                known.store(turned.id(), Relaxed);
                turned
            }
            id => Block::from_any_id(id).unwrap_or(state),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_boxes_and_entities_agree_in_every_pose() {
        for mirror in [Mirror::None, Mirror::LeftRight, Mirror::FrontBack] {
            for rotation in Rotation::ALL {
                let pose =
                    Pose { position: Pos::new(100, 5, -40), rotation, mirror, pivot: [4, 15] };
                let within = Bounds::between([1, 2, 3], [7, 9, 20]);
                assert_eq!(pose.bounds_within(pose.bounds(within)), within);
                let middle =
                    <[i32; 3]>::from(pose.locate(Pos::new(1, 2, 3))).map(|it| f64::from(it) + 0.5);
                assert_eq!(pose.locate_point([1.5, 2.5, 3.5]), middle);
            }
        }
    }
}
