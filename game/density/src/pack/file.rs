//! A pack's files, and their names.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::error::{PackError, Result};

const MAX_FILE: u64 = 32 << 20;
pub(super) const METADATA: &str = "pack.mcmeta";
pub(super) const JAR_VERSION: &str = "version.json";
/// The folders under `data/<namespace>/` that terrain is made from.
const KINDS: [&str; 11] = [
    "dimension",
    "dimension_type",
    "tags/block",
    "tags/worldgen/biome",
    "worldgen/biome",
    "worldgen/configured_carver",
    "worldgen/density_function",
    "worldgen/multi_noise_biome_source_parameter_list",
    "worldgen/noise",
    "worldgen/noise_settings",
    "worldgen/world_preset",
];
/// Where the game's report is kept among them.
pub(crate) const REPORT: &str = "biome_parameters";

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct File {
    /// Its path, as errors give it.
    pub origin: String,
    pub text: String,
}

/// By their paths within the pack.
pub(super) type Files = BTreeMap<String, File>;

pub(super) fn limited(from: impl Read, origin: &str, most: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    from.take(most + 1).read_to_end(&mut bytes).map_err(|error| PackError::new(origin, error))?;
    if bytes.len() as u64 > most {
        return Err(PackError::new(
            origin,
            format_args!("it is over the limit of {} MiB", most >> 20),
        ));
    }
    Ok(bytes)
}

impl File {
    pub(super) fn read(from: impl Read, origin: String) -> Result<Self> {
        let text = String::from_utf8_lossy(&limited(from, &origin, MAX_FILE)?).into();
        Ok(Self { origin, text })
    }

    pub(super) fn open(path: &Path) -> Result<Self> {
        let file =
            std::fs::File::open(path).map_err(|error| PackError::new(path.display(), error))?;
        Self::read(file, path.display().to_string())
    }
}

/// A name with its namespace.
pub(crate) fn full_name(name: &str) -> String {
    if name.contains(':') { name.into() } else { format!("minecraft:{name}") }
}

pub(super) fn key(kind: &str, name: &str) -> String {
    full_name(name).replacen(':', &format!("/{kind}/"), 1)
}

/// That of a file under the folder `root` of a pack, if terrain may need it.
pub(super) fn key_of(root: &str, name: &str) -> Option<String> {
    let key = name.strip_prefix(root)?.strip_prefix("data/")?.strip_suffix(".json")?;
    let rest = key.split_once('/')?.1;
    let is_of = |kind: &&str| rest.strip_prefix(kind).is_some_and(|it| it.starts_with('/'));
    KINDS.iter().any(is_of).then(|| key.into())
}
