//! Which packs the game would load for a world, and in which order.

use std::path::PathBuf;

use chunkboard_formats::anvil::{PackLists, SavedLevel};
use chunkboard_pack::Game;

use super::folders::Folders;

const VANILLA: &str = "vanilla";
/// Paper's own, which generate nothing unless a plugin has filled the second.
const PAPERS: [&str; 2] = ["paper", "file/bukkit"];

/// Every list has the lowest pack first.
#[derive(Debug, Default)]
pub(super) struct PackOrder {
    /// All that are read.
    pub paths: Vec<PathBuf>,
    /// What to call those.
    pub names: Vec<String>,
    /// Those of them that are not in the game's jar.
    pub files: Vec<PathBuf>,
    /// What a new world is to record, before the given packs are copied into it.
    pub lists: PackLists,
}

impl PackOrder {
    /// `given` are the user's packs, without the game's. They go on top.
    pub fn new(
        folders: &Folders,
        level: Option<&SavedLevel>,
        game: Option<&Game>,
        given: &[PathBuf],
        warnings: &mut Vec<String>,
    ) -> Self {
        let mut on_disk = SavedLevel::packs_on_disk(&folders.world);
        on_disk.retain(|name, path| !PAPERS.contains(&name.as_str()) || path.join("data").is_dir());
        let mut lists =
            level.map_or_else(|| folders.properties.packs(), |level| level.packs.clone());
        if level.is_none() {
            // Another shard may have copied them already, and their order is the user's.
            let is_given =
                |copy: &PathBuf| given.iter().any(|pack| SavedLevel::is_copy(pack, copy));
            lists.enabled.retain(|name| !on_disk.get(name).is_some_and(is_given));
            on_disk.retain(|_, copy| !is_given(copy));
        }
        if !lists.enabled.iter().any(|name| name == VANILLA) {
            lists.enabled.insert(0, VANILLA.into());
        }
        for name in on_disk.keys() {
            if !lists.enabled.contains(name) && !lists.disabled.contains(name) {
                lists.enabled.push(name.clone());
            }
        }

        let mut order = Self::default();
        let mut absent = Vec::new();
        for name in &lists.enabled {
            if name == VANILLA {
                game.iter().for_each(|game| order.push(name, game.path.clone()));
            } else if let Some(path) = on_disk.get(name) {
                order.push_file(path);
            } else if PAPERS.contains(&name.as_str()) {
                continue;
            } else if let Some(path) = game.and_then(|game| game.built_in(name)) {
                lists.experiments.push(format!("minecraft:{name}"));
                order.push(name, path);
            } else {
                absent.push(name.as_str());
            }
        }
        warnings.extend(absent.iter().map(|name| format!(
            "the pack {name} is enabled, but is not on disk, as with a mod's; if it changes terrain, features or structures, the new chunks will lack that"
        )));
        for pack in given {
            if level.is_some() {
                if order.files.iter().any(|copy| SavedLevel::is_copy(pack, copy)) {
                    continue;
                }
                warnings.push(format!(
                    "{} is not among the world's enabled packs; it is used here, but the game goes on without it unless you put it into the world's datapacks folder",
                    pack.display()
                ));
            }
            order.push_file(pack);
        }
        Self { lists, ..order }
    }

    fn push(&mut self, name: &str, path: PathBuf) {
        self.names.push(name.into());
        self.paths.push(path);
    }

    fn push_file(&mut self, path: &std::path::Path) {
        self.push(&path.file_name().unwrap_or(path.as_os_str()).to_string_lossy(), path.into());
        self.files.push(path.into());
    }
}
