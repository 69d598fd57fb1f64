//! A gateway between two caps of bedrock, with air cleared around it. It draws nothing.

use chunkboard_voxel::nbt::Writer;

use crate::prelude::*;
use crate::saved::write_position;

struct EndGateway {
    /// Where it leads. Without one, the game looks for a place when it is first used.
    exit: Option<Pos>,
    /// Whether travellers arrive at the exit itself, and not on ground near it.
    exact: bool,
}

pub(super) fn read(_: &mut Reader<'_>, at: At<'_>) -> Result<Box<dyn Feature>> {
    Ok(Box::new(EndGateway {
        exit: at.maybe("exit").map(|exit| position(exit, i32::MAX)).transpose()?,
        exact: at.get("exact")?.flag()?,
    }))
}

impl EndGateway {
    fn block_entity(&self) -> Vec<u8> {
        let mut data = Writer::default();
        data.long("Age", 0);
        if let Some(exit) = self.exit {
            write_position(&mut data, "exit_portal", exit);
            if self.exact {
                data.byte("ExactTeleport", 1);
            }
        }
        data.end();
        data.0
    }
}

impl Feature for EndGateway {
    fn place(&self, level: &mut Level<'_>, _: &mut Random, origin: Pos) -> bool {
        for offset in Pos::new(-1, -2, -1).between(Pos::new(1, 2, 1)) {
            let from_axis = offset.x.abs() + offset.z.abs();
            let block = match (offset.y.abs(), from_axis) {
                (0, 0) => block!("end_gateway"),
                (1, 0 | 1) | (2, 0) => Block::BEDROCK,
                _ => Block::AIR,
            };
            level.set(origin + offset, block);
        }
        level.set_block_entity(origin, self.block_entity());
        true
    }

    fn footprint(&self) -> Footprint {
        Footprint::new(1, 1, 45)
    }
}

#[cfg(test)]
mod tests {
    use chunkboard_voxel::nbt;

    use crate::What;
    use crate::testing::*;

    #[test]
    fn a_gateway_has_two_caps_and_knows_its_exit() {
        let run = Bed::new(&[]).runs("sample:end_gateway", ORIGIN).remove(0);
        assert_eq!(run.count("bedrock"), 12);
        let What::BlockEntity(_, data) = &run.events[0].what else { panic!("{:?}", run.events) };
        let data = nbt::Value::compound(data).unwrap();
        assert_eq!(data.get("exit_portal").unwrap().tag(), nbt::Tag::IntArray);
        assert_eq!(data.get("ExactTeleport").unwrap().int(), Some(1));
    }
}
