//! What in a pack would change the terrain elsewhere, but does not in the game that we follow.

use crate::archive::Archive;
use crate::document::At;
use crate::warnings::{Warnings, some_of};

/// What 26.2 reads under `worldgen`.
const WORLDGEN: &str = "biome configured_carver configured_feature density_function \
    flat_level_generator_preset multi_noise_biome_source_parameter_list noise noise_settings \
    placed_feature processor_list structure structure_set template_pool world_preset";
/// Mods name their folders after themselves, and then after what they change.
const WORDS: [&str; 8] = [
    "biolith",
    "biome",
    "dimension",
    "lithostitched",
    "modifier",
    "surface",
    "terrablender",
    "worldgen",
];
/// The game's folders with one of those words. Under its others, users choose the names.
const FOLDERS: &str = "advancement advancements dialog dimension dimension_type enchantment function \
    functions item_modifier item_modifiers loot_modifiers loot_table loot_tables predicate predicates \
    recipe recipes structure structures tags";
const MANIFESTS: [&str; 4] =
    ["fabric.mod.json", "quilt.mod.json", "META-INF/mods.toml", "META-INF/neoforge.mods.toml"];

/// For a file's path within `data`.
fn is_for_a_mod(path: &str) -> bool {
    let folders: Vec<_> = path.split('/').skip(1).take(3).collect();
    match folders[..] {
        ["worldgen", kind, _] => !WORLDGEN.split(' ').any(|it| it == kind),
        [first, ..] if first == "worldgen" || FOLDERS.split(' ').any(|it| it == first) => false,
        [ref folders @ .., _] => {
            folders.iter().any(|it| WORDS.iter().any(|word| it.contains(word)))
        }
        [] => false,
    }
}

/// `paths` are those within `data`, overlays included.
pub(crate) fn check_files<'a>(
    archive: &Archive,
    paths: impl Iterator<Item = &'a String>,
    warnings: &mut Warnings,
) {
    let origin = &archive.origin;
    if let Some(manifest) = MANIFESTS.iter().find(|it| archive.has(it)) {
        warnings.add(|| {
            format!(
                "{origin}: this is a mod ({manifest}); its data is read, but its code is not run"
            )
        });
    }
    let ignored = paths.filter(|it| it.ends_with(".json") && is_for_a_mod(it));
    let ignored: Vec<_> = ignored.map(|it| format!("data/{it}")).collect();
    if !ignored.is_empty() {
        warnings.add(|| {
            format!(
                "{origin}: these files are for a mod or for another version, and are ignored as the game ignores them; a server with that mod makes other land: {}",
                some_of(&ignored)
            )
        });
    }
}

/// Mod loaders read keys such as `fabric:overlays` and `neoforge:conditions` at the top of a file.
pub(crate) fn check_keys(root: At<'_>, warnings: &mut Warnings) {
    let is_a_loaders = |key: &str| {
        matches!(key.split_once(':'), Some(("fabric" | "forge" | "neoforge" | "quilt", _)))
    };
    for (_, value) in root.entries().filter(|(key, _)| is_a_loaders(key)) {
        warnings.add(|| {
            let place = value.place();
            format!("{place}: only a mod loader reads this; a server with one may make other land")
        });
    }
}
