//! Which dimensions a world has, and what generates each.
//!
//! A dimension is read from a preset wherever one says what the world has recorded. It then has the same
//! hash in the run that creates a world and in those that extend it.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use chunkboard_formats::anvil::{DimensionName, Remembered, SavedLevel};
use chunkboard_pack::{Dimension, Stack, full_name};
use serde_json::{Value, json};

use super::contradiction;
use super::properties::Properties;
use crate::{Code, Error};

const NORMAL: &str = "minecraft:normal";
const FLAT: &str = "minecraft:flat";

#[derive(Debug, Default)]
pub(super) struct Generators {
    preset: String,
    /// Whether the overworld has other settings than that preset's.
    is_custom: bool,
    names: Vec<DimensionName>,
    definitions: BTreeMap<DimensionName, Value>,
    /// The world's other dimensions, each with why it cannot be generated.
    left_out: BTreeMap<DimensionName, String>,
}

impl Generators {
    /// Has `stack` describe the dimensions that the server would create.
    pub fn of_new(
        stack: &mut Stack,
        preset: Option<&str>,
        properties: &Properties,
        warnings: &mut Vec<String>,
    ) -> Result<Self, Error> {
        match preset {
            Some(preset) => stack.set_preset(preset).map_err(Error::invalid)?,
            None => stack
                .set_preset(&properties.preset())
                .map_err(|error| properties.invalid("level-type", error))?,
        }
        let mut generators = Self { preset: stack.preset().into(), ..Self::default() };
        if let Some(settings) = flat_settings(stack, properties, warnings)? {
            let definition = json!({
                "type": "minecraft:overworld",
                "generator": { "type": FLAT, "settings": settings },
            });
            Dimension::record(stack, "overworld", &definition, &properties.path);
            generators.is_custom = true;
        }
        for (name, dimension) in dimensions_of(stack)? {
            generators.add(name, dimension.definition);
        }
        Ok(generators)
    }

    /// Has `stack` describe the dimensions that the world has recorded.
    pub fn of_saved(
        stack: &mut Stack,
        preset: Option<&str>,
        world: &Path,
        level: &SavedLevel,
    ) -> Result<Self, Error> {
        if let Some(preset) = preset {
            require_kind_of(preset, stack, world, level)?;
        }
        let preset = likeliest_preset(stack, world, level)?;
        stack.set_preset(&preset).map_err(Error::invalid)?;
        let mut generators = Self { preset, ..Self::default() };
        let offered: BTreeMap<_, _> = dimensions_of(stack)?.into_iter().collect();
        for (name, saved) in &level.dimensions {
            if !offered.get(name).is_some_and(|offered| agrees(level, name, offered)) {
                Dimension::record(stack, name.as_str(), &saved.definition, &saved.file);
                generators.is_custom |= *name == DimensionName::default();
            }
        }
        for (name, dimension) in dimensions_of(stack)? {
            let saved = level.dimensions.get(&name);
            if let Some(saved) = saved.filter(|saved| saved.seed != level.seed) {
                generators
                    .left_out
                    .insert(name, format!("it has a seed of its own, {}", saved.seed));
            } else if let Some(kind) = lacking_type(stack, &dimension) {
                generators.left_out.insert(name, format!("no pack on disk has its type, {kind}"));
            } else if saved.is_some() || !dimension.is_from_preset {
                generators.add(name, dimension.definition);
            }
        }
        Ok(generators)
    }

    fn add(&mut self, name: DimensionName, definition: Value) {
        self.names.push(name.clone());
        self.definitions.insert(name, definition);
    }

    pub fn names(&self) -> &[DimensionName] {
        &self.names
    }

    /// Unless it is the usual one.
    pub fn preset(&self) -> Option<&str> {
        Some(self.preset.as_str()).filter(|preset| *preset != NORMAL)
    }

    pub fn left_out(&self) -> impl Iterator<Item = String> {
        self.left_out.iter().map(|(name, why)| cannot_be_generated(name, why))
    }

    pub fn definition(&self, name: &DimensionName) -> Result<&Value, Error> {
        if let Some(why) = self.left_out.get(name) {
            return Err(Error::new(Code::Refused, cannot_be_generated(name, why)));
        }
        self.definitions.get(name).ok_or_else(|| {
            let names: Vec<_> = self.names.iter().map(ToString::to_string).collect();
            Error::invalid(format_args!("this world has no {name}; it has {}", names.join(", ")))
        })
    }
}

impl fmt::Display for Generators {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.is_custom {
            true => f.write_str("with settings of its own"),
            false => f.write_str(self.preset.trim_start_matches("minecraft:")),
        }
    }
}

fn cannot_be_generated(name: &DimensionName, why: &str) -> String {
    format!("the dimension {name} cannot be generated: {why}")
}

fn dimensions_of(stack: &Stack) -> Result<Vec<(DimensionName, Dimension)>, Error> {
    let all = Dimension::all(stack).map_err(Error::invalid)?.into_iter();
    Ok(all.filter_map(|dimension| Some((dimension.name.parse().ok()?, dimension))).collect())
}

/// The game reads `generator-settings` only for a flat world, and only if they have layers.
fn flat_settings(
    stack: &Stack,
    properties: &Properties,
    warnings: &mut Vec<String>,
) -> Result<Option<Value>, Error> {
    if !properties.has_generator_settings() {
        return Ok(None);
    }
    let why = if stack.preset() == FLAT {
        let settings = properties.generator_settings()?;
        if settings.contains_key("layers") {
            return Ok(Some(settings.into()));
        }
        "they have no \"layers\""
    } else {
        "the world is not flat"
    };
    let path = properties.path.display();
    warnings.push(format!("{path}: as in the game, generator-settings are ignored, since {why}"));
    Ok(None)
}

/// Whether the game would use what the packs offer. A `dimension` file wins over any record.
fn agrees(level: &SavedLevel, name: &DimensionName, offered: &Dimension) -> bool {
    !offered.is_from_preset || level.has_definition(name, &offered.definition)
}

/// The one that the world was created with, if a run recorded that. The game does not.
fn likeliest_preset(stack: &mut Stack, world: &Path, level: &SavedLevel) -> Result<String, Error> {
    let presets = stack.presets();
    let recorded = Remembered::read(world, &DimensionName::default())?.preset;
    if let Some(preset) =
        recorded.map(|name| full_name(&name)).filter(|name| presets.contains(name))
    {
        return Ok(preset);
    }
    let fits = |preset: &String| {
        let offered = stack.set_preset(preset).ok().and_then(|()| dimensions_of(stack).ok());
        offered.is_some_and(|all| all.iter().all(|(name, offered)| agrees(level, name, offered)))
    };
    Ok([NORMAL.into()].into_iter().chain(presets).find(fits).unwrap_or(NORMAL.into()))
}

/// Refuses a preset that cannot have made the world. Its layers or its one biome may have been chosen.
fn require_kind_of(
    preset: &str,
    stack: &mut Stack,
    world: &Path,
    level: &SavedLevel,
) -> Result<(), Error> {
    let kind = |definition: &Value| {
        ["/generator/type", "/generator/settings", "/generator/biome_source/type"]
            .map(|pointer| definition.pointer(pointer).and_then(Value::as_str).map(full_name))
    };
    stack.set_preset(preset).map_err(Error::invalid)?;
    for (name, offered) in dimensions_of(stack)? {
        if let Some(saved) = level.dimensions.get(&name)
            && !agrees(level, &name, &offered)
            && kind(&saved.definition) != kind(&offered.definition)
        {
            let fact = format_args!("has another {name} than the preset {preset}");
            return Err(contradiction(world, fact));
        }
    }
    Ok(())
}

fn lacking_type<'a>(stack: &Stack, dimension: &'a Dimension) -> Option<&'a str> {
    let kind = dimension.definition["type"].as_str()?;
    stack.names("dimension_type").all(|name| name != kind).then_some(kind)
}
