//! Rule tests: tests of one state, which ores and processors have.

use chunkboard_pack::random::Bits;
use chunkboard_pack::{At, Result};
use chunkboard_voxel::Block;

use crate::reader::Reader;
use crate::state::{Blocks, State};

const TYPES: &str = "always_true block_match blockstate_match random_block_match \
    random_blockstate_match tag_match";

pub enum Matching {
    Any,
    Among(Blocks),
    /// Any state of this one's block.
    StateOf(Block),
    Exactly(Block),
}

pub struct RuleTest {
    pub matching: Matching,
    /// If it has one, it draws for each state that matches.
    pub probability: Option<f32>,
}

impl RuleTest {
    pub const ALWAYS: Self = Self { matching: Matching::Any, probability: None };

    pub fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Self> {
        let kind = at.get("predicate_type")?;
        let name = kind.name()?;
        let name = name.strip_prefix("minecraft:").unwrap_or_default();
        let matching = match name {
            "always_true" => Matching::Any,
            "block_match" | "random_block_match" => {
                let block = at.get("block")?;
                block.block()?;
                Matching::Among(reader.blocks(block)?)
            }
            "blockstate_match" | "random_blockstate_match" => {
                Matching::Exactly(reader.state(at.get("block_state")?)?)
            }
            "tag_match" => Matching::Among(reader.tag(&at.get("tag")?.name()?, at)?),
            _ => return Err(kind.unknown("rule test", TYPES.split_whitespace())),
        };
        let probability = name.starts_with("random").then(|| at.get("probability")?.float());
        Ok(Self { matching, probability: probability.transpose()? })
    }

    #[inline]
    pub fn test(&self, block: Block, random: &mut impl Bits) -> bool {
        self.matches(block)
            && self.probability.is_none_or(|probability| random.float() < probability)
    }

    /// Without its probability.
    #[inline]
    pub fn matches(&self, block: Block) -> bool {
        match &self.matching {
            Matching::Any => true,
            Matching::Among(blocks) => blocks.contains(block),
            Matching::StateOf(other) => block.is(*other),
            Matching::Exactly(state) => block == *state,
        }
    }
}
