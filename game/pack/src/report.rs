//! The game's report of biome parameters, in the shapes in which people have it.

use std::cell::Cell;
use std::path::{Path, PathBuf};

use crate::document::{At, Document};
use crate::error::{Error, Result};
use crate::file::File;
use crate::json::MAX_VALUES;

/// The folder in which a stack keeps the report's lists, each as an object with `biomes`.
pub const REPORT: &str = "biome_parameters";
/// From the folder that the game wrote to the one with the lists.
const FOLDERS: [&str; 4] = ["generated", "reports", "biome_parameters", "minecraft"];
/// The game has two.
const MAX_LISTS: usize = 256;

/// Each preset's name and list.
pub(crate) fn read(path: &Path) -> Result<Vec<(String, File)>> {
    if path.is_dir() {
        return read_folder(path);
    }
    let file = File::open(path)?;
    let document = Document::parse(&file, true, &Cell::new(MAX_VALUES));
    let document = document.map_err(|error| Error::input("biome parameters", error.message()))?;
    let root = document.root();
    if root.maybe("biomes").is_some() {
        let is_nether = file.text.contains("nether_wastes");
        return Ok(vec![(if is_nether { "nether" } else { "overworld" }.into(), file)]);
    }
    if !(1..=MAX_LISTS).contains(&root.entries().count()) {
        let cause = "expected an object with \"biomes\", or with lists by preset name";
        return Err(Error::input(&file.origin, cause));
    }
    let part = |(name, list): (&str, At<'_>)| {
        let text = format!("{{\"biomes\":{}}}", list.maybe("biomes").unwrap_or(list));
        (name.into(), File::new(format!("{} ({name})", file.origin), text.into()))
    };
    Ok(root.entries().map(part).collect())
}

fn read_folder(path: &Path) -> Result<Vec<(String, File)>> {
    let deeper = |at: PathBuf, name| Some(at.join(name)).filter(|it| it.is_dir()).unwrap_or(at);
    let folder = FOLDERS.iter().fold(path.into(), deeper);
    let mut lists = Vec::new();
    for name in ["overworld", "nether"] {
        let path = folder.join(format!("{name}.json"));
        if path.is_file() {
            lists.push((name.into(), File::open(&path)?));
        }
    }
    if lists.is_empty() {
        let cause = "it has no biome_parameters/minecraft/overworld.json";
        return Err(Error::input(path.display(), cause));
    }
    Ok(lists)
}
