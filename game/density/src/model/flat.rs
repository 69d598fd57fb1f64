//! The settings of the flat generator.

use chunkboard_pack::{At, Result};
use chunkboard_voxel::{Block, Height};

/// What the game says of every flat dimension.
pub(super) const SEA_LEVEL: i32 = -63;
const MAX_LAYERS: i32 = 4064;

/// The game takes plains in place of anything that is no name.
pub(super) fn biome(settings: At<'_>) -> Result<String> {
    let name = settings.maybe("biome").filter(|it| it.as_text().is_some());
    name.map_or(Ok("minecraft:plains".into()), At::name)
}

/// From the bottom of the dimension, as far as they fit.
pub(super) fn layers(settings: At<'_>, height: Height) -> Result<Vec<Block>> {
    let list = settings.get("layers")?;
    let mut layers = Vec::new();
    for layer in list.list()? {
        let thickness = layer.get("height")?.int_in(0..=MAX_LAYERS)? as usize;
        layers.resize(layers.len() + thickness, layer.get("block")?.block()?);
        if layers.len() > MAX_LAYERS as usize {
            return Err(list.invalid("together they are more than 4,064 blocks thick"));
        }
    }
    layers.truncate(16 * height.sections());
    Ok(layers)
}
