//! The ground and the plants of both kinds of vegetation patch.

use crate::pos_set::PosSet;
use crate::prelude::*;

const MAX_RADIUS: i32 = 256;

pub struct Patch {
    replaceable: Blocks,
    ground: Provider,
    vegetation: Arc<Placed>,
    /// From the air into the ground.
    inwards: Direction,
    depth: Ints,
    vertical_range: i32,
    /// Without the edge.
    radius: Ints,
    deeper_chance: f32,
    edge_chance: f32,
    vegetation_chance: f32,
}

impl Patch {
    pub fn read(reader: &mut Reader<'_>, config: At<'_>) -> Result<Self> {
        let surface = config.get("surface")?;
        let inwards = match surface.text()? {
            "floor" => Direction::Down,
            "ceiling" => Direction::Up,
            _ => return Err(surface.unknown("surface", ["floor", "ceiling"].into_iter())),
        };
        let xz_radius = config.get("xz_radius")?;
        let radius = Ints::read(xz_radius)?;
        if radius.furthest() > MAX_RADIUS {
            return Err(over_limit(xz_radius, MAX_RADIUS, "blocks"));
        }
        let chance = |key| config.get(key)?.float_in(0.0..=1.0);
        Ok(Self {
            replaceable: reader.blocks(config.get("replaceable")?)?,
            ground: Provider::read(reader, config.get("ground_state")?)?,
            vegetation: Placed::read(reader, config.get("vegetation_feature")?)?,
            inwards,
            depth: Ints::read_in(config.get("depth")?, 1..=128)?,
            vertical_range: config.get("vertical_range")?.int_in(1..=256)?,
            radius,
            deeper_chance: chance("extra_bottom_block_chance")?,
            edge_chance: chance("extra_edge_column_chance")?,
            vegetation_chance: chance("vegetation_chance")?,
        })
    }

    /// Returns the outermost block of each column that it made. It draws its radii along x and z. Then,
    /// by x and z, a column draws whether it is there if it is on the edge, its depth, whether it goes
    /// one deeper, and its states.
    pub fn lay_ground(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> PosSet {
        let radius_x = self.radius.draw(random) + 1;
        let radius_z = self.radius.draw(random) + 1;
        let mut surface = level.pos_set();
        for x in -radius_x..=radius_x {
            for z in -radius_z..=radius_z {
                let is_there = match [x.abs() == radius_x, z.abs() == radius_z] {
                    [false, false] => true,
                    [true, true] => false,
                    _ => self.edge_chance > 0.0 && random.float() <= self.edge_chance,
                };
                if is_there
                    && let Some(top) = self.find_ground(level, origin.offset(x, 0, z))
                    && self.lay_column(level, random, top)
                {
                    surface.insert(top);
                }
            }
        }
        surface
    }

    fn find_ground(&self, level: &Level<'_>, start: Pos) -> Option<Pos> {
        let outwards = self.inwards.opposite();
        let walk = |from: Pos, way: Direction, through_air: bool| {
            let ends = |steps: &i32| level.is_air(from.towards(way, *steps)) != through_air;
            from.towards(way, (0..self.vertical_range).find(ends).unwrap_or(self.vertical_range))
        };
        let open = walk(walk(start, self.inwards, true), outwards, false);
        let ground = open.beside(self.inwards);
        (level.is_air(open) && level.get(ground).has_full_face(outwards)).then_some(ground)
    }

    /// Whether the column counts as part of the patch.
    fn lay_column(&self, level: &mut Level<'_>, random: &mut Random, mut at: Pos) -> bool {
        let depth = self.depth.draw(random);
        let is_deeper = self.deeper_chance > 0.0 && random.float() < self.deeper_chance;
        for round in 0..depth + i32::from(is_deeper) {
            let state = self.ground.state(level, random, at);
            let old = level.get(at);
            // As in the game, a block that is right already uses up a round, and is not passed.
            if old.is(state) {
                continue;
            }
            if !self.replaceable.contains(old) {
                return round > 0;
            }
            level.set(at, state);
            at = at.beside(self.inwards);
        }
        true
    }

    /// The block on the open side of one of the surface.
    pub fn outside(&self, ground: Pos) -> Pos {
        ground.beside(self.inwards.opposite())
    }

    /// Draws whether there is a plant, and places it. Returns whether one succeeded.
    pub fn plant(&self, level: &mut Level<'_>, random: &mut Random, at: Pos) -> bool {
        self.vegetation_chance > 0.0
            && random.float() < self.vegetation_chance
            && self.vegetation.place(level, random, at)
    }

    pub fn footprint(&self) -> Footprint {
        let has_edge = self.edge_chance > 0.0;
        let radius = (self.radius.most() + i32::from(has_edge)).max(0);
        let work = 2 * self.vertical_range + self.depth.most() + 1;
        let column = Footprint::new(0, self.ground.reach().max(1), work as u64);
        column.and(self.vegetation.footprint()).moved(radius).times((2 * radius + 1).pow(2))
    }
}
