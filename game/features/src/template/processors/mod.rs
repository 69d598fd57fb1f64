//! Every type of processor, and lists of them.

mod blackstone_replace;
mod block_age;
mod block_entity_modifier;
mod block_ignore;
mod block_rot;
mod capped;
mod gravity;
mod jigsaw_replacement;
mod lava_submerged_block;
mod position_test;
mod protected_blocks;
mod rule;

use std::sync::Arc;

use chunkboard_pack::{At, Library, Result};

pub use self::blackstone_replace::BlackstoneReplace;
pub use self::block_age::BlockAge;
pub use self::block_ignore::BlockIgnore;
pub use self::block_rot::BlockRot;
pub use self::capped::Capped;
pub use self::gravity::Gravity;
pub use self::jigsaw_replacement::JigsawReplacement;
pub use self::lava_submerged_block::LavaSubmergedBlock;
pub use self::protected_blocks::ProtectedBlocks;
pub use self::rule::{Rule, Rules};
use super::processor::{Context, Pending, Processor};
use crate::limits::limited_list;
use crate::reader::Reader;

const FOLDER: &str = "worldgen/processor_list";
const TYPES: &str = "blackstone_replace block_age block_ignore block_rot capped gravity \
    jigsaw_replacement lava_submerged_block nop protected_blocks rule";
/// Of one list.
const MAX_PROCESSORS: usize = 256;

/// A pack's list of processors. A block that one drops does not reach the next.
pub struct Processors(Vec<Box<dyn Processor>>);

impl Processors {
    /// From its name, or written out.
    pub fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Arc<Self>> {
        reader.shared(FOLDER, at, |reader, at| {
            let list = if at.is_list() { at } else { at.get("processors")? };
            let items = limited_list(list, MAX_PROCESSORS, "processors")?;
            items.map(|item| read_one(reader, item, 0)).collect::<Result<_>>().map(Self)
        })
    }
}

fn read_one(reader: &mut Reader<'_>, at: At<'_>, depth: usize) -> Result<Box<dyn Processor>> {
    Library::check_depth(depth, at)?;
    let kind = at.get("processor_type")?;
    Ok(match kind.name()?.strip_prefix("minecraft:").unwrap_or_default() {
        "blackstone_replace" => Box::new(BlackstoneReplace),
        "block_age" => Box::new(BlockAge::new(reader, at.get("mossiness")?.float()?, at)?),
        "block_ignore" => Box::new(BlockIgnore::read(at)?),
        "block_rot" => Box::new(BlockRot::read(reader, at)?),
        "capped" => Box::new(Capped::read(read_one(reader, at.get("delegate")?, depth + 1)?, at)?),
        "gravity" => Box::new(Gravity::read(at)?),
        "jigsaw_replacement" => Box::new(JigsawReplacement),
        "lava_submerged_block" => Box::new(LavaSubmergedBlock),
        "nop" => Box::new(Processors(Vec::new())),
        "protected_blocks" => Box::new(ProtectedBlocks(reader.blocks(at.get("value")?)?)),
        "rule" => Box::new(Rules::read(reader, at)?),
        _ => return Err(kind.unknown("processor", TYPES.split_whitespace())),
    })
}

impl Processor for Processors {
    fn process(&self, context: &mut Context<'_, '_>, block: &mut Pending<'_>) -> bool {
        self.0.iter().all(|processor| processor.process(context, block))
    }

    fn needs_all(&self) -> bool {
        self.0.iter().any(|processor| processor.needs_all())
    }

    fn finish(&self, context: &mut Context<'_, '_>, blocks: &mut [Pending<'_>]) {
        self.0.iter().for_each(|processor| processor.finish(context, blocks));
    }
}
