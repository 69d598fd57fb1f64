//! Telling the game's own pack from launchers and from other packs.

use std::path::{Path, PathBuf};

use crate::archive::{Archive, METADATA};
use crate::metadata::JAR_VERSION;

/// No other pack has a reason to bring both, which mark the game's own when it is unpacked.
const GAME_ONLY: [&str; 2] = [
    "data/minecraft/worldgen/world_preset/debug_all_block_states.json",
    "data/minecraft/damage_type/fall.json",
];
/// Where it keeps its experiments, each a pack of its own.
const BUILT_IN: &str = "data/minecraft/datapacks/";

/// The game's jar, or the data from it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Game {
    /// As it was given.
    pub path: PathBuf,
    /// Such as `26.2`. Unpacked data may not say.
    pub version: Option<String>,
    /// Whether it is a server's jar as it is downloaded, which brings all that it needs to run.
    pub is_bundle: bool,
    built_in: Vec<String>,
}

impl Game {
    /// `None` for anything else, and for what cannot be read.
    pub fn at(path: &Path) -> Option<Self> {
        let mut archive = Archive::open(path).ok().filter(is_game)?;
        let names = archive.names_under(BUILT_IN).map(|name| &name[BUILT_IN.len()..]);
        let packs = names.filter_map(|name| name.strip_suffix(METADATA)?.strip_suffix('/'));
        let built_in = packs.map(String::from).collect();
        let version = version_of(&mut archive);
        Some(Self { path: path.into(), version, is_bundle: archive.is_from_bundle, built_in })
    }

    /// The path by which one of its built-in packs, such as `trade_rebalance`, is opened.
    pub fn built_in(&self, name: &str) -> Option<PathBuf> {
        self.built_in.iter().any(|known| known == name).then(|| self.path.join(BUILT_IN).join(name))
    }
}

pub(crate) fn is_game(archive: &Archive) -> bool {
    GAME_ONLY.iter().all(|name| archive.has(name))
        || archive.has(JAR_VERSION) && !archive.has(METADATA)
}

fn version_of(archive: &mut Archive) -> Option<String> {
    let bytes = archive.has(JAR_VERSION).then(|| archive.read(JAR_VERSION))?.ok()?;
    let version: serde_json::Value = serde_json::from_slice(&bytes).ok()?;
    version["id"].as_str().map(String::from)
}
