//! The `.nbt` files that the game's structure blocks save.

use std::io::Read;
use std::path::Path;

use chunkboard_voxel::Block;
use chunkboard_voxel::nbt::Value;

use super::Template;
use crate::SettingsError;
use crate::settings::limited::read_limited;

const MAX_FILE: u64 = 16 << 20;
const MAX_UNPACKED: u64 = 128 << 20;

impl Template {
    /// Reads a structure file of up to 16 MiB, and 128 MiB unpacked. Structure void is left out.
    /// Of several palettes the first is used; mobs and items are ignored.
    ///
    /// # Errors
    /// If it cannot be read, passes a limit, or has a block that Java Edition 1.21.1 lacks.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, SettingsError> {
        let read =
            read_limited(path.as_ref(), MAX_FILE).and_then(unpack).and_then(|bytes| parse(&bytes));
        read.map_err(|why| SettingsError {
            file: Some(path.as_ref().into()),
            ..SettingsError::new(why)
        })
    }
}

fn unpack(bytes: Vec<u8>) -> Result<Vec<u8>, String> {
    if !bytes.starts_with(&[0x1f, 0x8b]) {
        return Ok(bytes);
    }
    let mut unpacked = Vec::new();
    match flate2::read::GzDecoder::new(&bytes[..]).take(MAX_UNPACKED + 1).read_to_end(&mut unpacked)
    {
        Ok(len) if len as u64 <= MAX_UNPACKED => Ok(unpacked),
        Ok(_) => Err(format!("unpacks to over the limit of {} MiB", MAX_UNPACKED >> 20)),
        Err(error) => Err(format!("is damaged: {error}")),
    }
}

fn parse(bytes: &[u8]) -> Result<Template, String> {
    let root = Value::root(bytes).map_err(|error| format!("is not a structure file: {error}"))?;
    let [palette, palettes, blocks] = root.get_all(["palette", "palettes", "blocks"]);
    let lacks = |what| format!("is not a structure file: it lacks {what}");
    let palette = palette.or_else(|| palettes?.items().next()).ok_or_else(|| lacks("a palette"))?;
    let state = |entry: Value<'_>| {
        let name =
            entry.get("Name").and_then(Value::text).ok_or_else(|| lacks("a block's name"))?;
        let pair = |(key, value): (&[u8], Value<'_>)| {
            format!("{}={},", key.escape_ascii(), value.text().unwrap_or_default())
        };
        let properties: String =
            entry.get("Properties").into_iter().flat_map(Value::entries).map(pair).collect();
        format!("{name}[{properties}]").parse().map_err(|error| format!("has an {error}"))
    };
    let palette: Vec<Block> = palette.items().map(state).collect::<Result<_, _>>()?;
    let (mut template, void) = (Template::new(), Block::named("structure_void"));
    for entry in blocks.ok_or_else(|| lacks("blocks"))?.items() {
        let [pos, state, data] = entry.get_all(["pos", "state", "nbt"]);
        let at: Vec<i32> = pos
            .into_iter()
            .flat_map(Value::items)
            .filter_map(|it| it.int()?.try_into().ok())
            .collect();
        let at = at.try_into().map_err(|_| lacks("a block's position"))?;
        let block = state.and_then(|it| palette.get(usize::try_from(it.int()?).ok()?));
        let block = *block.ok_or_else(|| lacks("a block's state"))?;
        template = match data.and_then(|data| Some((data.get("id")?.text()?, data))) {
            _ if Some(block) == void => template,
            Some((id, data)) => {
                template.entity(at, block, &id, &data.without(&["id", "x", "y", "z"]))
            }
            None => template.set(at, block),
        };
    }
    template.problem().map_or(Ok(()), |problem| Err(problem.to_owned()))?;
    Ok(template)
}
