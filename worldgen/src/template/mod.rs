//! Templates: blocks at positions, ready to be placed.

mod for_game;
mod presets;
pub(crate) mod stamp;
mod structure_file;

use std::collections::BTreeMap;
use std::sync::Arc;

use chunkboard_voxel::Block;
use chunkboard_voxel::nbt::{Tag, Value, Writer};
use serde::{Deserialize, Serialize};

type At = [i32; 3];
type Problem = &'static str;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct ForGame {
    /// The `DataVersion` of each block entity that is not of 1.21.1.
    pub versions: BTreeMap<At, i32>,
}

/// A block entity's id and data.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Entity(pub String, pub Vec<u8>);

impl Entity {
    /// A chest that the game fills from a loot table when it is first opened.
    pub fn chest(loot: &str) -> Self {
        let mut data = Writer::default();
        let prefix = if loot.contains(':') { "" } else { "minecraft:" };
        data.string("LootTable", &format!("{prefix}{loot}")).end();
        Self("minecraft:chest".into(), data.0)
    }
}

/// Blocks around a local origin. Bounds are inclusive, and the last write to a position wins.
/// Air that is set carves; positions never set are left as they are.
///
/// A template that passes a limit is refused by [`Generator::new`](crate::Generator::new).
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
#[must_use]
pub struct Template {
    /// Shared, since settings are copied often.
    blocks: Arc<BTreeMap<At, Block>>,
    entities: BTreeMap<At, Entity>,
    pub(crate) for_game: Option<ForGame>,
    problem: Option<Problem>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    blocks: Vec<(At, u16)>,
    entities: Vec<(At, Entity)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    for_game: Option<Vec<(At, i32)>>,
}

impl From<Template> for Stored {
    fn from(template: Template) -> Self {
        let blocks = template.blocks().map(|(at, block)| (at, block.id())).collect();
        let for_game = template.for_game.map(|it| it.versions.into_iter().collect());
        Self { blocks, entities: template.entities.into_iter().collect(), for_game }
    }
}

impl From<Stored> for Template {
    fn from(stored: Stored) -> Self {
        let set =
            |template: Self, (at, id)| template.set(at, Block::from_any_id(id).unwrap_or_default());
        Self {
            entities: stored.entities.into_iter().collect(),
            for_game: stored.for_game.map(|it| ForGame { versions: it.into_iter().collect() }),
            ..stored.blocks.into_iter().fold(Self::new(), set)
        }
    }
}

impl Template {
    /// The most blocks in a template, and in the box around any one shape.
    pub const MAX_BLOCKS: usize = 1 << 21;
    /// How far a block may lie from the origin on any axis.
    pub const MAX_REACH: i32 = 1024;
    const TOO_MANY: &'static str = "is over the limit of 2,097,152 blocks";
    const TOO_FAR: &'static str = "reaches over the limit of 1,024 blocks from its origin";

    /// No blocks.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets one block.
    pub fn set(mut self, at: [i32; 3], block: Block) -> Self {
        if at.iter().any(|axis| axis.unsigned_abs() > Self::MAX_REACH as u32) {
            return self.refused(Self::TOO_FAR);
        }
        self.entities.remove(&at);
        self.for_game.as_mut().map(|it| it.versions.remove(&at));
        Arc::make_mut(&mut self.blocks).insert(at, block);
        if self.blocks.len() > Self::MAX_BLOCKS { self.refused(Self::TOO_MANY) } else { self }
    }

    /// Sets a block with a block entity. `data` is as in
    /// [`BlockEntity::data`](chunkboard_voxel::BlockEntity::data).
    pub fn entity(mut self, at: [i32; 3], block: Block, id: &str, data: &[u8]) -> Self {
        if Value::compound(data).is_err() {
            return self
                .refused("has a block entity whose data is not the payload of an NBT compound");
        }
        self = self.set(at, block);
        self.entities.insert(at, Entity(id.into(), data.into()));
        self
    }

    /// Sets a chest, which the game fills from a loot table such as `chests/simple_dungeon`.
    pub fn chest(self, at: [i32; 3], block: Block, loot: &str) -> Self {
        let Entity(id, data) = Entity::chest(loot);
        self.entity(at, block, &id, &data)
    }

    /// Sets a sign with up to four lines on its front.
    pub fn sign(self, at: [i32; 3], block: Block, text: &str) -> Self {
        if text.lines().count() > 4 {
            return self.refused("has a sign of over 4 lines");
        }
        let mut data = Writer::default();
        data.compound("front_text").list("messages", Tag::String, 4);
        for line in text.lines().chain([""; 4]).take(4) {
            data.text(&serde_json::Value::from(line).to_string());
        }
        self.entity(at, block, "minecraft:sign", &data.end().end().0)
    }

    /// Fills the box between two corners.
    pub fn fill(self, from: [i32; 3], to: [i32; 3], block: Block) -> Self {
        self.shape(from, to, |_| Some(block))
    }

    /// Sets the six faces of a box, and leaves its inside alone.
    pub fn hollow_box(self, from: [i32; 3], to: [i32; 3], block: Block) -> Self {
        self.shape(from, to, |at| {
            (0..3).any(|it| at[it] == from[it] || at[it] == to[it]).then_some(block)
        })
    }

    /// Fills the blocks within `radius` of `center`.
    pub fn sphere(self, center: [i32; 3], radius: u16, block: Block) -> Self {
        let radius = i32::from(radius);
        let inside =
            |at: At| (0..3).map(|it| (at[it] - center[it]).pow(2)).sum::<i32>() <= radius * radius;
        self.shape(moved(center, [-radius; 3]), moved(center, [radius; 3]), |at| {
            inside(at).then_some(block)
        })
    }

    /// Fills an upright cylinder of `height` layers, from `base` up.
    pub fn cylinder(self, base: [i32; 3], radius: u16, height: u16, block: Block) -> Self {
        let (radius, height) = (i32::from(radius), i32::from(height));
        let inside =
            |at: At| (at[0] - base[0]).pow(2) + (at[2] - base[2]).pow(2) <= radius * radius;
        let (from, to) =
            (moved(base, [-radius, 0, -radius]), moved(base, [radius, height - 1, radius]));
        self.shape(from, to, |at| (height > 0 && inside(at)).then_some(block))
    }

    /// Sets the blocks nearest to a straight line.
    pub fn line(self, from: [i32; 3], to: [i32; 3], block: Block) -> Self {
        let ends = self.set(from, block).set(to, block);
        if ends.problem.is_some() {
            return ends;
        }
        let steps = (0..3).map(|it| (to[it] - from[it]).abs()).max().unwrap_or(0);
        let at = |step: i32| {
            [0, 1, 2]
                .map(|it| from[it] + (2 * step * (to[it] - from[it]) + steps).div_euclid(2 * steps))
        };
        (1..steps).fold(ends, |template, step| template.set(at(step), block))
    }

    /// Adds another template, with its origin at `at`.
    pub fn add(mut self, other: &Template, at: [i32; 3]) -> Self {
        if self.blocks.is_empty() && self.problem.is_none() && at == [0; 3] {
            let for_game = other.for_game.clone().or(self.for_game);
            return Self { for_game, ..other.clone() };
        }
        self.problem = self.problem.or(other.problem);
        self = other
            .blocks
            .iter()
            .fold(self, |all, (&place, &block)| all.set(moved(place, at), block));
        self.entities.extend(
            other.entities.iter().map(|(&place, entity)| (moved(place, at), entity.clone())),
        );
        if let Some(other) = &other.for_game {
            let versions =
                other.versions.iter().map(|(&place, &version)| (moved(place, at), version));
            self.for_game.get_or_insert_default().versions.extend(versions);
        }
        self
    }

    /// Its blocks, by x, then y, then z.
    pub fn blocks(&self) -> impl Iterator<Item = ([i32; 3], Block)> {
        self.blocks.iter().map(|(&at, &block)| (at, block))
    }

    pub(crate) fn len(&self) -> usize {
        self.blocks.len()
    }

    pub(crate) fn problem(&self) -> Option<&'static str> {
        self.problem
    }

    fn refused(self, problem: &'static str) -> Self {
        Self { problem: self.problem.or(Some(problem)), ..Self::default() }
    }

    /// Sets what `block` gives for each position of a box.
    fn shape(mut self, from: At, to: At, block: impl Fn(At) -> Option<Block>) -> Self {
        if from.iter().chain(&to).any(|axis| axis.unsigned_abs() > Self::MAX_REACH as u32) {
            return self.refused(Self::TOO_FAR);
        }
        let [xs, ys, zs] = [0, 1, 2].map(|it| from[it].min(to[it])..from[it].max(to[it]) + 1);
        if self.problem.is_some()
            || (xs.len() * ys.len()).saturating_mul(zs.len()) > Self::MAX_BLOCKS
        {
            return self.refused(Self::TOO_MANY);
        }
        for (x, y) in xs.flat_map(|x| ys.clone().map(move |y| (x, y))) {
            for (at, block) in zs.clone().filter_map(|z| Some(([x, y, z], block([x, y, z])?))) {
                self = self.set(at, block);
            }
        }
        self
    }
}

fn moved(at: At, by: At) -> At {
    [0, 1, 2].map(|axis| at[axis].saturating_add(by[axis]))
}
