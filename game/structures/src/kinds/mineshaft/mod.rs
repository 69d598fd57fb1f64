//! `mineshaft`: a room, from which corridors, stairs and crossings branch out.
//!
//! The whole is laid out at y = 50, and then draws how far it is moved up or down. Of its pieces, only
//! corridors draw while they are placed.

mod corridor;
mod frame;
mod halls;
mod layout;
mod mine;
mod miner;
mod part;
mod prop;

use std::sync::Arc;

use chunkboard_pack::random::Bits;
use chunkboard_pack::{At, Result};

use self::layout::Layout;
use self::mine::Mine;
use self::part::{Part, Shape};
use crate::attempt::{Attempt, Heightmap};
use crate::bounds::plus;
use crate::plan::{Outcome, Plan};
use crate::random::Draws;
use crate::reader::Reader;
use crate::{Bounds, Piece};

const FIRST_Y: i32 = 50;

pub(crate) struct Settings {
    mine: Arc<Mine>,
}

impl Settings {
    pub fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Self> {
        Ok(Self { mine: Mine::read(reader, at)?.into() })
    }

    pub fn attempt(&self, attempt: &mut Attempt<'_>) -> Option<Outcome> {
        let corner = attempt.at([2, FIRST_Y, 2]);
        let random = &mut attempt.random;
        random.double();
        let extent = [random.between(7, 12), random.between(4, 9), random.between(7, 12)];
        let room = Bounds::between(corner, plus(corner, extent));
        let Layout { mut entrances, boxes, shapes } = Layout::around(room, random);

        let lift = self.lift(attempt, boxes.iter().copied().fold(room, Bounds::union))?;
        let anchor = attempt.allow(attempt.at([8, FIRST_Y + lift, 0]))?;
        entrances.iter_mut().for_each(|entrance| *entrance = entrance.moved([0, lift, 0]));
        let first = (room, (Shape::Room { entrances }, 0));
        let all = std::iter::once(first).chain(boxes.into_iter().zip(shapes));
        let pieces = all.map(|(bounds, (shape, depth))| {
            Piece::new(bounds.moved([0, lift, 0]), Part { shape, depth, mine: self.mine.clone() })
        });
        Some(Outcome { anchor, plan: Plan::Pieces(pieces.collect()) })
    }

    /// A mesa's has its middle between the sea and the surface. Any other lies wholly below the sea.
    fn lift(&self, attempt: &mut Attempt<'_>, all: Bounds) -> Option<i32> {
        let sea = attempt.world.sea_level;
        if !self.mine.is_mesa {
            let (lowest, highest) = (attempt.world.floor + all.size()[1] + 1, sea - 10);
            let top =
                if lowest < highest { attempt.random.between(lowest, highest - 1) } else { lowest };
            return Some(top - all.max[1]);
        }
        let [x, y, z] = all.center();
        let [anchor_x, _, anchor_z] = attempt.at([8, 0, 0]);
        let highest = sea.max(attempt.height().max_y() + 1);
        attempt.may_allow([anchor_x, anchor_z], FIRST_Y + sea - y..=FIRST_Y + highest - y)?;
        let surface = attempt.free(Heightmap::Surface, [x, z]);
        Some(if surface <= sea { sea } else { attempt.random.between(sea, surface) } - y)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    fn bed() -> Bed {
        Bed::new(json!({"type": "mineshaft", "mineshaft_type": "normal"}), "", "")
    }

    #[test]
    fn it_stays_in_its_pieces_and_no_corridor_has_two_spawners() {
        let runs = bed().runs();
        for run in &runs {
            // The room's entrances may jut out of it.
            let around_room = run.pieces[0].grown(6);
            let is_in_a_piece = |at: &Pos| run.pieces.iter().any(|bounds| bounds.has(*at));
            assert!(
                run.places("cave_air").iter().all(|at| is_in_a_piece(at) || around_room.has(*at))
            );
            let spawners = run.places("spawner");
            for bounds in &run.pieces {
                assert!(spawners.iter().filter(|at| bounds.has(**at)).count() <= 1);
            }
        }
        for name in
            ["cave_air", "oak_fence", "oak_planks", "cobweb", "rail", "wall_torch", "spawner"]
        {
            assert!(runs.iter().any(|run| !run.places(name).is_empty()), "{name}");
        }
        assert!(runs.iter().any(|run| run.tagged("id", "minecraft:chest_minecart") > 0));
    }

    #[test]
    fn in_caves_it_stands_on_logs_or_hangs_from_chains_and_in_water_it_is_left_out() {
        let runs = bed().on(|y| if y % 16 == 0 { "stone" } else { "air" }).runs();
        for name in ["oak_log", "iron_chain"] {
            assert!(runs.iter().any(|run| !run.places(name).is_empty()), "{name}");
        }
        assert!(bed().on(|_| "water").runs().iter().all(|run| run.places("cave_air").is_empty()));
    }
}
