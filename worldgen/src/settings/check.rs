//! What makes settings impossible.

use std::fmt::Display;
use std::ops::RangeInclusive;

use chunkboard_voxel::{Block, Height, NameError};

use super::Settings;
use crate::{Noise, Template, biomes};

/// The most rows in any one table.
const MAX_ROWS: usize = 255;
const MAX_PLACEMENTS: usize = 10_000;
const ANY_Y: RangeInclusive<i32> = -4096..=4096;
const SCALE: RangeInclusive<f64> = 1e-9..=1.0;

/// The path to a key, such as `ores.1.min_y`, and what is wrong with its value.
pub(crate) struct Problem(pub String, pub String);

type Checked = Result<(), Problem>;

/// The path to a table, with its closing dot.
struct Table(String);

impl Table {
    fn require(&self, key: &str, holds: bool, otherwise: impl Display) -> Checked {
        if holds { Ok(()) } else { Err(Problem(format!("{}{key}", self.0), otherwise.to_string())) }
    }

    fn within<T: PartialOrd + Display>(
        &self,
        key: &str,
        value: impl Into<Option<T>>,
        range: RangeInclusive<T>,
    ) -> Checked {
        let Some(value) = value.into() else { return Ok(()) };
        let (low, high) = (range.start(), range.end());
        self.require(
            key,
            range.contains(&value),
            format_args!("must be from {low} to {high}, not {value}"),
        )
    }

    fn heights(&self, min_y: Option<i32>, max_y: Option<i32>) -> Checked {
        self.within("min_y", min_y, ANY_Y)?;
        self.within("max_y", max_y, ANY_Y)?;
        let (low, high) = (min_y.unwrap_or(i32::MIN), max_y.unwrap_or(i32::MAX));
        self.require("min_y", low <= high, format_args!("is {low}, above max_y, which is {high}"))
    }

    fn named<T>(&self, key: &str, result: Result<T, NameError>) -> Checked {
        result.map(drop).or_else(|error| self.require(key, false, format_args!("names an {error}")))
    }

    fn id<'a>(&self, id: &str, mut earlier: impl Iterator<Item = &'a String>) -> Checked {
        self.require("id", !id.is_empty(), "is missing")?;
        self.require(
            "id",
            earlier.all(|it| it != id),
            format_args!("is a duplicate: \"{id}\" is taken"),
        )
    }

    fn rotation(&self, degrees: u16) -> Checked {
        let valid = [0, 90, 180, 270].contains(&degrees);
        self.require("rotation", valid, format_args!("must be 0, 90, 180 or 270, not {degrees}"))
    }
}

fn rows<'a, T>(name: &'a str, rows: &'a [T]) -> impl Iterator<Item = (Table, &'a [T], &'a T)> {
    rows.iter()
        .enumerate()
        .map(move |(index, row)| (Table(format!("{name}.{index}.")), &rows[..index], row))
}

impl Settings {
    pub(crate) fn check(&self) -> Checked {
        let top = Table(String::new());
        let lowest = Height::new(self.min_y, 16).is_some();
        top.require("min_y", lowest, "must be a multiple of 16 from -2032 to 2016")?;
        let fits = Height::new(self.min_y, self.height).is_some();
        top.require(
            "height",
            fits,
            "must be a positive multiple of 16 that ends the world by y = 2031",
        )?;
        for (key, len, most) in [
            ("biomes", self.biomes.len(), MAX_ROWS),
            ("ores", self.ores.len(), MAX_ROWS),
            ("structures", self.structures.len(), MAX_ROWS),
            ("placements", self.placements.len(), MAX_PLACEMENTS),
        ] {
            top.require(key, len <= most, format_args!("has {len} rows; the limit is {most}"))?;
        }
        self.check_terrain(&top)?;
        self.check_biomes(&top)?;
        self.check_features()?;
        self.check_templates()
    }

    fn check_terrain(&self, top: &Table) -> Checked {
        if let Some(flat) = &self.flat {
            top.require("flat", self.noise.is_none(), "and noise cannot both be given")?;
            let total: i64 = flat.layers.iter().map(|layer| i64::from(layer.height)).sum();
            let excess = format_args!("are {total} blocks thick, in a world {} high", self.height);
            top.require("flat.layers", total <= self.height.into(), excess)?;
        }
        if let Some(noise) = &self.noise {
            let table = Table("noise.".into());
            table.within("sea_level", noise.sea_level, ANY_Y)?;
            table.within("base_height", noise.base_height, -4096.0..=4096.0)?;
            table.within("amplitude", noise.amplitude, 0.0..=4096.0)?;
            table.within("octaves", noise.octaves, 1..=Noise::MAX_OCTAVES)?;
            table.within("scale", noise.scale, SCALE)?;
            table.within("lacunarity", noise.lacunarity, 1.0..=8.0)?;
            table.within("persistence", noise.persistence, 0.0..=1.0)?;
        }
        top.within("shaping.ridge_strength", self.shaping.ridge_strength, 0.0..=1.0)?;
        top.within("shaping.warp_amplitude", self.shaping.warp_amplitude, 0.0..=1024.0)?;
        top.within("shaping.warp_scale", self.shaping.warp_scale, SCALE)?;
        self.caves.as_ref().map_or(Ok(()), |caves| {
            let table = Table("caves.".into());
            table.within("threshold", caves.threshold, -1.0..=1.0)?;
            table.within("tunnel_width", caves.tunnel_width, 0.0..=1.0)?;
            table.heights(caves.min_y, caves.max_y)
        })
    }

    fn check_biomes(&self, top: &Table) -> Checked {
        top.within("climate_scale", self.climate_scale, SCALE)?;
        if let Some(name) = &self.biome {
            top.require("biome", self.biomes.is_empty(), "and biomes cannot both be given")?;
            top.named("biome", biomes::parse(name))?;
        }
        for (table, _, row) in rows("biomes", &self.biomes) {
            table.require("name", !row.name.is_empty(), "is missing")?;
            table.named("name", biomes::parse(&row.name))?;
            for (key, [low, high]) in [("temperature", row.temperature), ("humidity", row.humidity)]
            {
                [low, high].into_iter().try_for_each(|end| table.within(key, end, -1.0..=1.0))?;
                table.require(
                    key,
                    low <= high,
                    format_args!("is reversed: {low} is above {high}"),
                )?;
            }
            table.heights(row.min_y, row.max_y)?;
            table.within("trees", row.trees, 0.0..=1.0)?;
        }
        Ok(())
    }

    fn check_features(&self) -> Checked {
        for (table, earlier, ore) in rows("ores", &self.ores) {
            table.id(&ore.id, earlier.iter().map(|it| &it.id))?;
            table.require("block", ore.block != Block::AIR, "is missing")?;
            table.heights(ore.min_y, ore.max_y)?;
            table.within("scale", ore.scale, SCALE)?;
            table.within("threshold", ore.threshold, -1.0..=1.0)?;
        }
        Table("trees.".into()).within(
            "density",
            self.trees.as_ref().map(|it| it.density),
            0.0..=64.0,
        )?;
        let (table, it) = (Table("features.".into()), &self.features);
        let chances = [
            ("spires", it.spires),
            ("water_lakes", it.water_lakes),
            ("lava_lakes", it.lava_lakes),
            ("boulders", it.boulders),
            ("geodes", it.geodes),
            ("dungeons", it.dungeons),
        ];
        chances.into_iter().try_for_each(|(key, chance)| table.within(key, chance, 0.0..=1.0))?;
        table.within("discs", it.discs, 0.0..=16.0)?;
        let tries = [
            ("dripstone", it.dripstone),
            ("glow_lichen", it.glow_lichen),
            ("springs", it.springs),
            ("grass", it.grass),
            ("flowers", it.flowers),
            ("cacti", it.cacti),
        ];
        tries.into_iter().try_for_each(|(key, tries)| table.within(key, tries, 0.0..=256.0))
    }

    fn check_templates(&self) -> Checked {
        for (name, template) in &self.templates {
            if let Some(problem) = template.problem() {
                return Err(Problem(format!("templates.{name}"), problem.into()));
            }
        }
        let known = |table: &Table, name: &str| {
            let names = || self.templates.keys().map(String::as_str).chain(Template::PRESETS);
            let found = names().find(|it| *it == name);
            table.require("template", !name.is_empty(), "is missing")?;
            table.named(
                "template",
                found.ok_or_else(|| NameError::unknown("template", name, names())),
            )
        };
        for (table, _, placement) in rows("placements", &self.placements) {
            known(&table, &placement.template)?;
            table.rotation(placement.rotation)?;
            let [x, y, z] = placement.position;
            table.within("position", y, ANY_Y)?;
            [x, z]
                .into_iter()
                .try_for_each(|axis| table.within("position", axis, -30_000_000..=30_000_000))?;
        }
        for (table, earlier, it) in rows("structures", &self.structures) {
            table.id(&it.id, earlier.iter().map(|it| &it.id))?;
            known(&table, &it.template)?;
            table.within("spacing", it.spacing, 16..=1 << 24)?;
            let crowded = format_args!(
                "is {}; it must be from 0 to below spacing, which is {}",
                it.separation, it.spacing
            );
            table.require("separation", (0..it.spacing).contains(&it.separation), crowded)?;
            table.within("chance", it.chance, 0.0..=1.0)?;
            table.within("offset_y", it.offset_y, ANY_Y)?;
            table.within("y", it.y, ANY_Y)?;
            table.rotation(it.rotation.unwrap_or(0))?;
        }
        Ok(())
    }
}

impl Display for Problem {
    /// Rows count from 1 here, as a reader counts them.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.0.split('.').collect::<Vec<_>>()[..] {
            [table, row, key] => {
                write!(f, "{key} in row {} of {table} ", row.parse().map_or(0, |it: usize| it + 1))?
            }
            _ => write!(f, "{} ", self.0)?,
        }
        f.write_str(&self.1)
    }
}
