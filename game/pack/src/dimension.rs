//! Which dimensions a world has: those of its preset, over them those that it has recorded, and
//! over both the packs' `dimension` files.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};

use crate::document::At;
use crate::error::{Error, Result};
use crate::file::{File, key};
use crate::library::Library;
use crate::name::{full_name, hint};
use crate::stack::{PRESETS, Stack};
use crate::warnings::some_of;

const FOLDER: &str = "dimension";
/// Where a stack keeps the definitions from a world's level files. No pack's is read.
const RECORDED: &str = "recorded_dimension";
const USUAL: [&str; 3] = ["minecraft:overworld", "minecraft:the_nether", "minecraft:the_end"];
/// Of all the definitions that are asked for at once. As a [`Value`], each takes 700 bytes.
const MAX_OBJECTS: usize = 100_000;
/// Where a definition has names.
const NAMES: [&str; 8] = [
    "/type",
    "/generator/type",
    "/generator/settings",
    "/generator/settings/biome",
    "/generator/biome_source/type",
    "/generator/biome_source/preset",
    "/generator/biome_source/preset/preset",
    "/generator/biome_source/biome",
];

/// A dimension, as a world records it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Dimension {
    /// With its namespace, such as `minecraft:the_end`.
    pub name: String,
    /// Its `type` and its `generator`. The type and the generator's settings are names, or objects
    /// where the pack wrote them out.
    pub definition: Value,
    /// Also if a world has [recorded](Self::record) it. Otherwise it is from a `dimension` file, which the
    /// game reads again at each start, and which wins over what the world has recorded.
    pub is_from_preset: bool,
}

impl Dimension {
    fn read(name: String, at: At<'_>, is_from_preset: bool, objects: &mut usize) -> Result<Self> {
        let [kind, generator] = [at.get("type")?.json, at.get("generator")?.json];
        *objects += 1 + kind.objects() + generator.objects();
        if *objects > MAX_OBJECTS {
            return Err(
                at.unsupported("with it, the dimensions are over the limit of 100,000 objects")
            );
        }
        let definition = with_full_names(json!({"type": kind, "generator": generator}));
        Ok(Self { name, definition, is_from_preset })
    }

    /// Has a definition from the file `origin` take the place of the preset's, as a world's own does.
    pub fn record(stack: &mut Stack, name: &str, definition: &Value, origin: &Path) {
        let text = with_full_names(definition.clone()).to_string();
        let file = File::new(format!("{} ({name})", origin.display()), text.into());
        stack.files.insert(key(RECORDED, name), vec![file]);
    }

    /// All that a new world would have, the game's three first.
    pub fn all(stack: &Stack) -> Result<Vec<Self>> {
        let mut library = Library::new(stack);
        let mut objects = 0;
        let mut all = BTreeMap::new();
        if let Some(preset) = library.find(PRESETS, stack.preset())? {
            for (name, at) in preset.root().get("dimensions")?.entries() {
                let name = full_name(name);
                all.insert(name.clone(), Self::read(name, at, true, &mut objects)?);
            }
        }
        for folder in [RECORDED, FOLDER] {
            for name in stack.names(folder) {
                if let Some(file) = library.find(folder, &name)? {
                    let read =
                        Self::read(name.clone(), file.root(), folder == RECORDED, &mut objects);
                    all.insert(name, read?);
                }
            }
        }
        let mut all: Vec<_> = all.into_values().collect();
        all.sort_by_key(|it| USUAL.iter().position(|name| *name == it.name).unwrap_or(USUAL.len()));
        Ok(all)
    }

    /// Finds one by name, and hands `read` its definition.
    pub fn find<T>(
        library: &mut Library<'_>,
        name: &str,
        read: impl FnOnce(&mut Library<'_>, At<'_>) -> Result<T>,
    ) -> Result<(Self, T)> {
        let (stack, name) = (library.stack, full_name(name));
        if let Some(file) = library.find(FOLDER, &name)? {
            if let Some(preset) = &stack.preset {
                let words = format!("as in the game, this file wins over the preset {preset}");
                library.warn(file.root(), words);
            }
            let value = read(library, file.root())?;
            return Ok((Self::read(name, file.root(), false, &mut 0)?, value));
        }
        if let Some(file) = library.find(RECORDED, &name)? {
            let value = read(library, file.root())?;
            return Ok((Self::read(name, file.root(), true, &mut 0)?, value));
        }
        let mut known: Vec<_> = stack.names(FOLDER).chain(stack.names(RECORDED)).collect();
        if let Some(preset) = library.find(PRESETS, stack.preset())? {
            for (key, at) in preset.root().get("dimensions")?.entries() {
                if full_name(key) == name {
                    let value = read(library, at)?;
                    return Ok((Self::read(name, at, true, &mut 0)?, value));
                }
                known.push(full_name(key));
            }
        }
        let advice = match hint(&name, &known) {
            hint if stack.has_game() || !hint.is_empty() => {
                format!("; they have {}{hint}", some_of(&known))
            }
            _ => "; give the game's jar first, and then the packs that change it".into(),
        };
        Err(Error::input(format_args!("dimension {name}"), format!("no pack describes it{advice}")))
    }
}

fn with_full_names(mut definition: Value) -> Value {
    for pointer in NAMES {
        if let Some(Value::String(name)) = definition.pointer_mut(pointer) {
            *name = full_name(name);
        }
    }
    definition
}
