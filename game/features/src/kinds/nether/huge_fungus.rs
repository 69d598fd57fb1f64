//! A tree of the Nether's forests. It draws its height, whether that is doubled, whether it is thick, the
//! corners of a thick stem, and the depth of its hat. Then, from the hat's lowest layer up, it draws each
//! layer's radius and each of its blocks, with the vine that hangs from it.

use super::strand::Strand;
use crate::prelude::*;

/// So many of the hat's lowest layers are a ragged skirt.
const SKIRT: i32 = 3;

struct HugeFungus {
    valid_base_block: Block,
    stem: Block,
    hat: Block,
    decor: Block,
    /// What the stem grows through, beside what any block can replace.
    replaceable_blocks: Predicate,
    /// Whether it is grown from a small fungus.
    planted: bool,
    vines: Option<Strand>,
}

/// Those of a block of the hat above its skirt. Each is drawn only if the one before left it open.
struct Chances {
    decor: f32,
    hat: f32,
    vine: f32,
}

const INSIDE: Chances = Chances { decor: 0.1, hat: 0.2, vine: 0.1 };
const CORNER: Chances = Chances { decor: 0.01, hat: 0.7, vine: 0.083 };
const SURFACE: Chances = Chances { decor: 0.0005, hat: 0.98, vine: 0.07 };

#[derive(Clone, Copy)]
struct Size {
    height: i32,
    /// 1 if it is thick, or else 0.
    stem_radius: i32,
}

pub(super) fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Box<dyn Feature>> {
    let hat = reader.state(at.get("hat_state")?)?;
    Ok(Box::new(HugeFungus {
        valid_base_block: reader.state(at.get("valid_base_block")?)?,
        stem: reader.state(at.get("stem_state")?)?,
        hat,
        decor: reader.state(at.get("decor_state")?)?,
        replaceable_blocks: Predicate::read(reader, at.get("replaceable_blocks")?)?,
        planted: at.or("planted", false, At::flag)?,
        vines: hat.is(block!("nether_wart_block")).then(|| Strand::weeping(23)),
    }))
}

impl HugeFungus {
    fn grow_stem(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos, size: Size) {
        for x in -size.stem_radius..=size.stem_radius {
            for z in -size.stem_radius..=size.stem_radius {
                let is_corner = x != 0 && z != 0;
                for at in (0..size.height).map(|y| origin.offset(x, y, z)) {
                    let has_room =
                        level.get(at).is_replaceable() || self.replaceable_blocks.test(level, at);
                    if has_room && (!is_corner || random.float() < 0.1) {
                        level.set(at, self.stem);
                    }
                }
            }
        }
    }

    fn grow_hat(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos, size: Size) {
        let depth = (5 + random.below(1 + size.height / 3)).min(size.height);
        let bottom = origin.up(size.height - depth);
        for layer in 0..=depth {
            let tapered = if layer < depth - random.below(3) { 2 } else { 1 };
            let radius = size.stem_radius + if depth > 8 && layer < 4 { 3 } else { tapered };
            for x in -radius..=radius {
                for z in -radius..=radius {
                    let at = bottom.offset(x, layer, z);
                    if !self.make_room(level, at) {
                        continue;
                    }
                    let edges = u8::from(x.abs() == radius) + u8::from(z.abs() == radius);
                    match edges {
                        0 if layer < SKIRT => {}
                        _ if layer < SKIRT => self.put_skirt(level, random, at),
                        0 if layer < depth => self.put_hat(level, random, at, INSIDE),
                        2 => self.put_hat(level, random, at, CORNER),
                        _ => self.put_hat(level, random, at, SURFACE),
                    }
                }
            }
        }
    }

    /// Whether the hat may have a block there. A planted fungus breaks what stands in it.
    fn make_room(&self, level: &mut Level<'_>, at: Pos) -> bool {
        let block = level.get(at);
        if self.planted && block.is_replaceable() && !block.is_air() && !level.is_air(at.below()) {
            level.set(at, Block::AIR);
        }
        block.is_replaceable()
    }

    fn put_skirt(&self, level: &mut Level<'_>, random: &mut Random, at: Pos) {
        if level.get(at.below()).is(self.hat) {
            level.set(at, self.hat);
        } else if random.float() < 0.15 {
            level.set(at, self.hat);
            if self.vines.is_some() && random.below(11) == 0 {
                self.hang_vine(level, random, at.below());
            }
        }
    }

    fn put_hat(&self, level: &mut Level<'_>, random: &mut Random, at: Pos, chances: Chances) {
        if random.float() < chances.decor {
            level.set(at, self.decor);
        } else if random.float() < chances.hat {
            level.set(at, self.hat);
            // A hat without vines makes this draw too.
            if random.float() < chances.vine {
                self.hang_vine(level, random, at.below());
            }
        }
    }

    fn hang_vine(&self, level: &mut Level<'_>, random: &mut Random, start: Pos) {
        let Some(vines) = self.vines.as_ref().filter(|_| level.is_air(start)) else { return };
        let length = random.between(1, 5) * if random.below(7) == 0 { 2 } else { 1 };
        vines.grow(level, random, start, length + 1);
    }
}

impl Feature for HugeFungus {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        if !level.get(origin.below()).is(self.valid_base_block) {
            return false;
        }
        let height = random.between(4, 13) * if random.below(12) == 0 { 2 } else { 1 };
        // The game compares with the number of layers that it generates, wherever they begin.
        if !self.planted && origin.y + height + 1 >= level.world().anchors.blocks {
            return false;
        }
        let is_thick = !self.planted && random.float() < 0.06;
        let size = Size { height, stem_radius: is_thick.into() };
        level.set(origin, Block::AIR);
        self.grow_stem(level, random, origin, size);
        self.grow_hat(level, random, origin, size);
        true
    }

    fn footprint(&self) -> Footprint {
        Footprint::new(4, 1 + self.replaceable_blocks.reach(), 1500)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_hat_covers_the_stem_and_only_a_red_one_has_vines() {
        let bed = Bed::new(&[("crimson_nylium", 64)]);
        for (sample, has_vines) in
            [("sample:huge_fungus", true), ("sample:huge_fungus_planted", false)]
        {
            let runs = bed.runs(sample, ORIGIN);
            assert_eq!(runs.iter().any(|run| run.count("weeping_vines") > 0), has_vines);
            for run in runs {
                assert!((0..4).all(|y| run.writes[&ORIGIN.up(y)].name() == "crimson_stem"));
                let top = run.writes.iter().max_by_key(|(at, _)| at.y).unwrap();
                assert_ne!(top.1.name(), "crimson_stem");
            }
        }
    }
}
