//! What the three shapes of coral are built from.

use chunkboard_pack::Registry;

use crate::prelude::*;

/// The blocks that the game's tags offer, in their order.
pub struct Reef {
    bodies: Vec<Block>,
    tops: Vec<Block>,
    fans: Vec<Block>,
    /// The same as `tops`.
    gives_way: Blocks,
}

/// One coral that is being built.
pub struct Coral<'a> {
    reef: &'a Reef,
    body: Block,
}

fn in_order(reader: &mut Reader<'_>, tag: &str, from: At<'_>) -> Result<Vec<Block>> {
    if !reader.library.has("tags/block", tag) {
        return Ok(Vec::new());
    }
    let members = Registry::blocks().tagged(&mut reader.library, tag, from)?;
    Ok(members.iter().filter_map(|member| member.name.as_deref()?.parse().ok()).collect())
}

/// An empty list takes no draw.
fn any(blocks: &[Block], random: &mut Random) -> Option<Block> {
    (!blocks.is_empty()).then(|| random.pick(blocks))
}

impl Reef {
    pub fn read(reader: &mut Reader<'_>, from: At<'_>) -> Result<Arc<Self>> {
        reader.once("tags/block", "minecraft:corals", |reader| {
            Ok(Self {
                bodies: in_order(reader, "minecraft:coral_blocks", from)?,
                tops: in_order(reader, "minecraft:corals", from)?,
                fans: in_order(reader, "minecraft:wall_corals", from)?,
                gives_way: reader.tag("corals", from)?,
            })
        })
    }

    /// Draws the block of its body, if there is any.
    pub fn coral(&self, random: &mut Random) -> Option<Coral<'_>> {
        any(&self.bodies, random).map(|body| Coral { reef: self, body })
    }
}

impl Coral<'_> {
    /// Adds a piece, if there is room under water. That draws what is on top of it, and then a fan for
    /// each side, clockwise from north.
    pub fn grow(&self, level: &mut Level<'_>, random: &mut Random, at: Pos) -> bool {
        let old = level.get(at);
        let has_room = old.is(Block::WATER) || self.reef.gives_way.contains(old);
        if !has_room || !level.get(at.above()).is(Block::WATER) {
            return false;
        }
        level.set(at, self.body);
        if let Some(top) = self.top(random) {
            level.set(at.above(), top);
        }
        for side in Direction::COMPASS {
            if random.float() < 0.2
                && level.get(at.beside(side)).is(Block::WATER)
                && let Some(fan) = any(&self.reef.fans, random)
            {
                level.set(at.beside(side), fan.having("facing", side));
            }
        }
        true
    }

    fn top(&self, random: &mut Random) -> Option<Block> {
        if random.float() < 0.25 {
            return any(&self.reef.tops, random);
        }
        let has_pickles = random.float() < 0.05;
        has_pickles.then(|| block!("sea_pickle").having("pickles", random.between(1, 4) as u8))
    }
}
