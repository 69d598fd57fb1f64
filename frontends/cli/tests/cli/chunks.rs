//! All the chunks of a dimension through an independent reader, and the game's rule for their statuses.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Cursor;
use std::path::{Path, PathBuf};

use fastanvil::Region;
use fastnbt::Value;
use serde::Deserialize;

use crate::common::Shell;
use crate::files;

pub type At = [i32; 2];

/// How far the game takes a chunk to have come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rung {
    Uncarved,
    Carved,
    Decorated,
    Lit,
}

/// Each chunk's NBT.
#[derive(Clone)]
pub struct Chunks(pub BTreeMap<At, Vec<u8>>);

pub fn square([x, z]: At, radius: i32) -> impl Iterator<Item = At> {
    (-radius..=radius).flat_map(move |dz| (-radius..=radius).map(move |dx| [x + dx, z + dz]))
}

/// The folder of the overworld's regions.
pub fn regions(shell: &Shell, world: &str) -> PathBuf {
    shell.path(world).join("dimensions/minecraft/overworld/region")
}

fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).into_iter().flatten().map(|file| file.unwrap().path())
}

/// Stores a chunk in the overworld, as another program would.
pub fn put(shell: &Shell, world: &str, [x, z]: At, tags: &Value) {
    let path = regions(shell, world).join(format!("r.{}.{}.mca", x >> 5, z >> 5));
    let is_new = !path.exists();
    let file = File::options().read(true).write(true).create(is_new).open(path).unwrap();
    let region = if is_new { Region::create(file) } else { Region::from_stream(file) };
    let nbt = fastnbt::to_bytes(tags).unwrap();
    region.unwrap().write_chunk(x as usize & 31, z as usize & 31, &nbt).unwrap();
}

impl Chunks {
    /// Those of the overworld.
    pub fn of(shell: &Shell, world: &str) -> Self {
        Self::read(&regions(shell, world))
    }

    pub fn read(folder: &Path) -> Self {
        let mut all = BTreeMap::new();
        for path in files_in(folder) {
            let name = path.file_name().unwrap().to_str().unwrap();
            let corner: Vec<i32> = name.split('.').filter_map(|part| part.parse().ok()).collect();
            let mut region = Region::from_stream(Cursor::new(fs::read(&path).unwrap())).unwrap();
            for chunk in region.iter().map(Result::unwrap) {
                let at = [32 * corner[0] + chunk.x as i32, 32 * corner[1] + chunk.z as i32];
                all.insert(at, chunk.data);
            }
        }
        Self(all)
    }

    /// How many the overworld's tables name, also while those are being written.
    #[cfg(target_os = "linux")]
    pub fn listed(shell: &Shell, world: &str) -> usize {
        let count = |path| {
            let mut table = Vec::new();
            let mut file = std::io::Read::take(File::open(path).unwrap(), 4096);
            std::io::copy(&mut file, &mut table).unwrap();
            table.chunks(4).filter(|entry| *entry != [0; 4]).count()
        };
        files_in(&regions(shell, world)).map(count).sum()
    }

    pub fn tags(&self, at: At) -> Value {
        fastnbt::from_bytes(&self.0[&at]).unwrap()
    }

    pub fn json(&self, at: At) -> serde_json::Value {
        files::json(&self.tags(at))
    }

    pub fn rung(&self, at: At) -> Rung {
        #[derive(Deserialize)]
        struct Head {
            /// Before 1.18 it lay deeper.
            #[serde(rename = "Status")]
            status: Option<String>,
        }
        let Some(nbt) = self.0.get(&at) else { return Rung::Uncarved };
        match fastnbt::from_bytes::<Head>(nbt)
            .unwrap()
            .status
            .as_deref()
            .unwrap_or("minecraft:full")
        {
            "minecraft:structure_starts" | "minecraft:biomes" => Rung::Uncarved,
            "minecraft:carvers" => Rung::Carved,
            "minecraft:initialize_light" => Rung::Decorated,
            "minecraft:light" | "minecraft:full" => Rung::Lit,
            other => panic!("{at:?} has the status {other}"),
        }
    }

    pub fn on(&self, rung: Rung) -> Vec<At> {
        self.0.keys().copied().filter(|at| self.rung(*at) == rung).collect()
    }

    /// The chunks that have had a step for which a neighbour was not ready.
    pub fn ahead_of_a_neighbour(&self) -> Vec<At> {
        let rungs: BTreeMap<_, _> = self.0.keys().map(|at| (*at, self.rung(*at) as u8)).collect();
        let rung = |at| rungs.get(&at).copied().unwrap_or(0);
        let is_ahead = |at: &At| square(*at, 1).any(|other| rung(other) + 1 < rung(*at));
        self.0.keys().copied().filter(is_ahead).collect()
    }

    /// Those of its chunks that `other` lacks, or has with other bytes.
    pub fn changed_in(&self, other: &Self) -> Vec<At> {
        self.0.keys().copied().filter(|at| self.0.get(at) != other.0.get(at)).collect()
    }

    #[track_caller]
    pub fn assert_equal(&self, other: &Self) {
        assert!(!self.0.is_empty());
        assert_eq!([self.changed_in(other), other.changed_in(self)], [[[0; 2]; 0]; 2]);
    }

    #[track_caller]
    pub fn assert_no_seam(&self) {
        assert_eq!(self.ahead_of_a_neighbour(), [[0; 2]; 0]);
    }
}
