//! The `.nbt` files that the game's structure blocks save.

use std::collections::BTreeSet;
use std::path::Path;

use chunkboard_voxel::nbt::Value;
use chunkboard_voxel::structure_file::{self, Placed, StructureFile};
use chunkboard_voxel::{Block, Release};

use super::Template;
use crate::SettingsError;
use crate::settings::limited::read_limited;

const MAX_FILE: u64 = 16 << 20;
const MAX_UNPACKED: u64 = 128 << 20;

impl Template {
    /// Reads a structure file of up to 16 MiB, and 128 MiB unpacked. Structure void is left out.
    /// Of several palettes the first is used; mobs and items are ignored. Files of 1.13 and later are
    /// converted, and what is not is logged as a warning.
    ///
    /// # Errors
    /// If it cannot be read, passes a limit, or has a block that no release of Java Edition has.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, SettingsError> {
        let read = read_limited(path.as_ref(), MAX_FILE).and_then(|bytes| parse(&bytes));
        read.inspect(|it| warn(it, path.as_ref())).map_err(|why| SettingsError {
            file: Some(path.as_ref().into()),
            ..SettingsError::new(why)
        })
    }
}

fn warn(template: &Template, path: &Path) {
    let versions = template.for_game.iter().flat_map(|it| &it.versions);
    let converted = versions
        .filter_map(|(at, &version)| template.entities.get(at)?.converted(version).unconverted);
    let mut left: BTreeSet<_> = converted
        .map(|tag| {
            format!("the tag \"{tag}\" is kept as its version wrote it, and others may ignore it")
        })
        .collect();
    let unknown = template.entities.values().filter_map(|it| it.final_state()?.err());
    left.extend(unknown.map(|state| {
        format!("a jigsaw block's final state, {state:.80}, is unknown and becomes air")
    }));
    left.iter().take(8).for_each(|what| tracing::warn!("{}: {what}", path.display()));
}

fn parse(file: &[u8]) -> Result<Template, String> {
    let nbt = structure_file::unpack(file, MAX_UNPACKED).map_err(|error| error.to_string())?;
    let file = StructureFile::read(&nbt).map_err(|error| error.to_string())?;
    let usual = Release::default().data_version();
    let version = file.data_version().unwrap_or(usual);
    let lacks = |what| structure_file::Error::lacking(what).to_string();
    let palette = file.palettes().first().ok_or_else(|| lacks("a palette"))?;
    let state = |entry: Value<'_>| {
        let found = Block::from_palette(entry, version).ok_or_else(|| lacks("a block's name"))?;
        found.or_else(|state| state.parse().map_err(|error| format!("has an {error}")))
    };
    let palette: Vec<Block> = palette.iter().copied().map(state).collect::<Result<_, _>>()?;
    let (mut template, void) = (Template::new().for_game(), Block::named("structure_void"));
    for Placed { at, state, data, .. } in file.blocks().ok_or_else(|| lacks("blocks"))? {
        let at = at.ok_or_else(|| lacks("a block's position"))?;
        let block = state.and_then(|it| palette.get(it));
        let block = *block.ok_or_else(|| lacks("a block's state"))?;
        template = match data.and_then(|data| Some((data.get("id")?.text()?, data))) {
            _ if Some(block) == void => template,
            Some((id, data)) => {
                let mut template =
                    template.entity(at, block, &id, &data.without(&["id", "x", "y", "z"]));
                template
                    .for_game
                    .as_mut()
                    .filter(|_| version != usual)
                    .map(|it| it.versions.insert(at, version));
                template
            }
            None => template.set(at, block),
        };
    }
    template.problem().map_or(Ok(()), |problem| Err(problem.to_owned()))?;
    Ok(template)
}
