//! The pillars of obsidian whose middles lie in the origin's chunk, each with a crystal and some with a
//! cage. It draws the way that each crystal faces. The sizes of the usual ten come from the world's seed.

use chunkboard_pack::random::Legacy;
use chunkboard_voxel::nbt::{Tag, Writer};

use crate::prelude::*;
use crate::saved::write_position;

/// The x and z of the usual ten: a circle of radius 42, rounded down.
const RING: [[i32; 2]; 10] = [
    [42, 0],
    [33, 24],
    [12, 39],
    [-13, 39],
    [-34, 24],
    [-42, -1],
    [-34, -25],
    [-13, -40],
    [12, -40],
    [33, -25],
];
const WIDEST_IN_RING: i32 = 5;
const TALLEST_IN_RING: i32 = 103;
/// Above this y, the square around a pillar is cleared.
const GROUND: i32 = 65;
const MAX_SPIKES: usize = 1024;
const MAX_RADIUS: i32 = 32;
const MAX_HEIGHT: i32 = 2048;

struct EndSpike {
    /// If there are none, it builds the usual ten.
    spikes: Vec<Spike>,
    crystal_invulnerable: bool,
    crystal_beam_target: Option<Pos>,
}

#[derive(Clone, Copy)]
struct Spike {
    /// The bedrock on its middle, just above the obsidian.
    top: Pos,
    radius: i32,
    guarded: bool,
}

pub(super) fn read(_: &mut Reader<'_>, at: At<'_>) -> Result<Box<dyn Feature>> {
    let target = at.maybe("crystal_beam_target");
    Ok(Box::new(EndSpike {
        spikes: at.or("spikes", Vec::new(), read_spikes)?,
        crystal_invulnerable: at.or("crystal_invulnerable", false, At::flag)?,
        crystal_beam_target: target.map(|target| position(target, i32::MAX)).transpose()?,
    }))
}

fn read_spikes(at: At<'_>) -> Result<Vec<Spike>> {
    limited_list(at, MAX_SPIKES, "spikes")?.map(Spike::read).collect()
}

fn read_radius(at: At<'_>) -> Result<i32> {
    match limited_either_way(at, MAX_RADIUS)? {
        ..0 => Err(at.unsupported("it is below the limit of 0")),
        radius => Ok(radius),
    }
}

impl Spike {
    fn read(at: At<'_>) -> Result<Self> {
        if !at.is_object() {
            return Err(at.expected("an object"));
        }
        let height = at.or("height", 0, |height| limited_either_way(height, MAX_HEIGHT))?;
        Ok(Self {
            top: Pos::new(at.or("centerX", 0, At::int)?, height, at.or("centerZ", 0, At::int)?),
            radius: at.or("radius", 0, read_radius)?,
            guarded: at.or("guarded", false, At::flag)?,
        })
    }

    fn ring(seed: i64) -> [Self; 10] {
        let mut sizes = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9];
        Legacy::new(Legacy::new(seed).long() & 0xffff).shuffle(&mut sizes);
        std::array::from_fn(|nth| {
            let [x, z] = RING[nth];
            let size = sizes[nth];
            Self {
                top: Pos::new(x, 76 + 3 * size, z),
                radius: 2 + size / 3,
                guarded: matches!(size, 1 | 2),
            }
        })
    }

    fn build_pillar(self, level: &mut Level<'_>) {
        let Self { top, radius, .. } = self;
        for offset in Pos::new(-radius, 0, -radius).between(Pos::new(radius, 0, radius)) {
            let is_inside = offset.x * offset.x + offset.z * offset.z <= radius * radius + 1;
            for y in level.min_y()..=top.y + 10 {
                if is_inside && y < top.y {
                    level.set((top + offset).at_y(y), block!("obsidian"));
                } else if y > GROUND {
                    level.set((top + offset).at_y(y), Block::AIR);
                }
            }
        }
    }

    fn build_cage(self, level: &mut Level<'_>) {
        for offset in Pos::new(-2, 0, -2).between(Pos::new(2, 3, 2)) {
            let runs_along_z = offset.x.abs() == 2 || offset.y == 3;
            let runs_along_x = offset.z.abs() == 2 || offset.y == 3;
            if runs_along_z || runs_along_x {
                let bars = block!("iron_bars")
                    .having("north", runs_along_z && offset.z != -2)
                    .having("south", runs_along_z && offset.z != 2)
                    .having("west", runs_along_x && offset.x != -2)
                    .having("east", runs_along_x && offset.x != 2);
                level.set(self.top + offset, bars);
            }
        }
    }
}

impl EndSpike {
    fn crystal(&self, at: Pos, yaw: f32) -> Vec<u8> {
        let place = [f64::from(at.x) + 0.5, f64::from(at.y), f64::from(at.z) + 0.5];
        let mut data = Writer::default();
        data.string("id", "minecraft:end_crystal");
        data.list("Pos", Tag::Double, 3).raw(place.map(f64::to_be_bytes).as_flattened());
        data.list("Rotation", Tag::Float, 2).raw([yaw, 0.0].map(f32::to_be_bytes).as_flattened());
        data.byte("Invulnerable", self.crystal_invulnerable.into()).byte("ShowBottom", 1);
        if let Some(target) = self.crystal_beam_target {
            write_position(&mut data, "beam_target", target);
        }
        data.end();
        data.0
    }
}

impl Feature for EndSpike {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        let spikes =
            if self.spikes.is_empty() { &Spike::ring(level.seed())[..] } else { &self.spikes };
        let chunk_of = |at: Pos| [at.x >> 4, at.z >> 4];
        for spike in spikes.iter().filter(|spike| chunk_of(spike.top) == chunk_of(origin)) {
            spike.build_pillar(level);
            if spike.guarded {
                spike.build_cage(level);
            }
            let crystal = spike.top.above();
            level.add_entity(crystal, self.crystal(crystal, random.float() * 360.0));
            level.set(spike.top, Block::BEDROCK);
            level.set(crystal, block!("fire"));
        }
        true
    }

    fn footprint(&self) -> Footprint {
        // The layers are counted from the overworld's bottom.
        let pillar =
            |radius: i32, height: i32| Footprint::square(radius.max(2), height.max(0) + 75);
        let listed = self.spikes.iter().map(|spike| pillar(spike.radius, spike.top.y));
        listed.reduce(Footprint::and).unwrap_or(pillar(WIDEST_IN_RING, TALLEST_IN_RING)).moved(15)
    }
}

#[cfg(test)]
mod tests {
    use chunkboard_voxel::nbt;

    use super::{Spike, TALLEST_IN_RING, WIDEST_IN_RING};
    use crate::What;
    use crate::testing::*;

    #[test]
    fn only_the_spike_of_this_chunk_is_built_with_its_cage_and_crystal() {
        let run = Bed::new(&[]).runs("sample:end_spike", ORIGIN).remove(0);
        assert_eq!(run.count("obsidian"), 21 * (64 + 70));
        assert_eq!(run.count("iron_bars"), 3 * 16 + 25);
        let [event] = &run.events[..] else { panic!("{:?}", run.events) };
        let What::Entity(data) = &event.what else { panic!("{event:?}") };
        assert_eq!(run.writes[&event.at], block!("fire"));
        assert_eq!(nbt::Value::compound(data).unwrap().get("Pos").unwrap().items().count(), 3);
    }

    #[test]
    fn two_of_the_usual_ten_have_cages() {
        let ring = Spike::ring(7);
        assert_eq!(ring.iter().filter(|spike| spike.guarded).count(), 2);
        assert_eq!(ring.iter().map(|spike| spike.radius).max(), Some(WIDEST_IN_RING));
        assert_eq!(ring.iter().map(|spike| spike.top.y).max(), Some(TALLEST_IN_RING));
    }
}
