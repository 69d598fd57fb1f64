//! The game's report of biome parameters, in the shapes in which people have it.

use std::path::Path;

use serde_json::json;

use super::file::File;
use super::json::Document;
use crate::error::{PackError, Result};

/// From the folder that the game wrote to the one with the lists.
const FOLDERS: [&str; 4] = ["generated", "reports", "biome_parameters", "minecraft"];

/// Each preset's name and list.
pub(super) fn read(path: &Path) -> Result<Vec<(String, File)>> {
    if path.is_dir() {
        let deeper = |at: std::path::PathBuf, name| {
            Some(at.join(name)).filter(|it| it.is_dir()).unwrap_or(at)
        };
        let folder = FOLDERS.iter().fold(path.into(), deeper);
        let files = ["overworld", "nether"].map(|it| (it, folder.join(format!("{it}.json"))));
        if !files.iter().any(|it| it.1.is_file()) {
            return Err(PackError::new(
                path.display(),
                "it has no biome_parameters/minecraft/overworld.json",
            ));
        }
        let there = files.into_iter().filter(|it| it.1.is_file());
        return there.map(|(name, path)| Ok((name.into(), File::open(&path)?))).collect();
    }
    let file = File::open(path)?;
    let document = Document::parse(&file)?;
    document.value.as_object().ok_or_else(|| {
        document.root().expected("an object with \"biomes\", or with lists by preset name")
    })?;
    match document.value.as_object().filter(|it| !it.contains_key("biomes")) {
        Some(presets) => {
            let part = |(name, list): (&String, &serde_json::Value)| {
                (
                    name.clone(),
                    File {
                        origin: format!("{} ({name})", file.origin),
                        text: json!({ "biomes": list.get("biomes").unwrap_or(list) }).to_string(),
                    },
                )
            };
            Ok(presets.iter().map(part).collect())
        }
        None => {
            let is_nether = file.text.contains("nether_wastes");
            Ok(vec![(if is_nether { "nether" } else { "overworld" }.into(), file)])
        }
    }
}
