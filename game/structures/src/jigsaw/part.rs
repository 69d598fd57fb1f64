//! A piece of a jigsaw structure.

use std::sync::Arc;

use chunkboard_features::internal::template::Pose;
use chunkboard_voxel::nbt::{Tag, Writer};
use chunkboard_voxel::{Direction, Rotation};

use super::element::{Element, projection};
use crate::piece::{self, Junction};
use crate::placing::Placing;
use crate::tags::Tags;

pub(super) struct Part {
    pub element: Arc<Element>,
    pub position: [i32; 3],
    pub rotation: Rotation,
    /// How far above its lowest layer the ground is meant to be.
    pub ground_delta: i32,
    /// The one towards the piece that it was attached to comes first.
    pub junctions: Vec<Junction>,
    pub ignores_waterlogging: bool,
}

impl piece::Part for Part {
    fn id(&self) -> &'static str {
        "minecraft:jigsaw"
    }

    fn heading(&self) -> Option<Direction> {
        None
    }

    fn ground_delta(&self) -> Option<i32> {
        self.element.is_rigid.then_some(self.ground_delta)
    }

    fn junctions(&self) -> &[Junction] {
        &self.junctions
    }

    fn place(&self, placing: &mut Placing<'_, '_>) {
        let pose = Pose::new(self.position.into(), self.rotation);
        self.element.place(placing, pose, self.ignores_waterlogging);
    }

    fn write(&self, out: &mut Writer) {
        let [x, y, z] = self.position;
        out.int("PosX", x)
            .int("PosY", y)
            .int("PosZ", z)
            .int("ground_level_delta", self.ground_delta);
        out.compound("pool_element").raw(&self.element.tag).rotation("rotation", self.rotation);
        out.list("junctions", Tag::Compound, self.junctions.len());
        for &Junction { at: [x, y, z], rise, is_other_rigid } in &self.junctions {
            out.int("source_x", x)
                .int("source_ground_y", y)
                .int("source_z", z)
                .int("delta_y", rise);
            out.string("dest_proj", projection(is_other_rigid)).end();
        }
        if self.ignores_waterlogging {
            out.string("liquid_settings", "ignore_waterlogging");
        }
    }
}
