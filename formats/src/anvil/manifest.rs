//! `chunkboard.json`: what a world was made with.

use std::path::Path;

use chunkboard_voxel::Height;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Error, GameVersion, write_whole};

pub(super) const MANIFEST_FILE: &str = "chunkboard.json";
/// The layout of this file and of the world around it.
const FORMAT: u64 = 1;
/// Settings under this key correct how others are carried out. A world from before them is the same
/// world.
const CORRECTIONS: &str = "for_game";

/// What a world is made with. A world is only resumed with the same.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WorldSpec<S> {
    format: u64,
    /// The version whose files are written.
    pub game_version: GameVersion,
    /// The seed.
    pub seed: i64,
    min_y: i32,
    max_y: i32,
    /// The generator's settings.
    pub settings: S,
    /// What a new world tells the game, which goes by it for fish and snow; by default 63. It is not
    /// recorded.
    #[serde(skip)]
    pub sea_level: Option<i32>,
}

impl<S> WorldSpec<S> {
    /// A world for the default version of the game.
    pub fn new(seed: i64, height: Height, settings: S) -> Self {
        Self {
            format: FORMAT,
            game_version: GameVersion::default(),
            seed,
            min_y: height.min_y(),
            max_y: height.max_y(),
            settings,
            sea_level: None,
        }
    }

    /// Its height, if the game's overworld can hold it.
    pub(super) fn height(&self) -> Option<Height> {
        Height::OVERWORLD.layer(self.min_y).and(Height::OVERWORLD.layer(self.max_y))?;
        Height::new(self.min_y, self.max_y - self.min_y + 1)
    }
}

impl<S: DeserializeOwned> WorldSpec<S> {
    /// What the world in `folder` was made with; `None` if this crate did not make it.
    ///
    /// # Errors
    /// If the record is damaged, or of a later release.
    pub fn read(folder: impl AsRef<Path>) -> Result<Option<Self>, Error> {
        let path = folder.as_ref().join(MANIFEST_FILE);
        let bytes = match std::fs::read(&path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(None),
            bytes => bytes.map_err(Error::io(&path))?,
        };
        let damaged = |error: serde_json::Error| Error::Unreadable {
            path: path.clone(),
            why: format!("the file is damaged: {error}"),
        };
        let value: Value = serde_json::from_slice(&bytes).map_err(damaged)?;
        if let Some(format) = value["format"].as_u64().filter(|&it| it > FORMAT) {
            return Err(Error::refused(
                &path,
                format!(
                    "it has format {format}, from a later release; this one reads up to {FORMAT}"
                ),
            ));
        }
        serde_json::from_value(value).map(Some).map_err(damaged)
    }
}

impl<S: Serialize> WorldSpec<S> {
    fn to_value(&self, folder: &Path) -> Result<Value, Error> {
        serde_json::to_value(self).map_err(|error| {
            Error::refused(folder, format!("the settings cannot be recorded: {error}"))
        })
    }

    pub(super) fn write(&self, folder: &Path) -> Result<(), Error> {
        write_whole(&folder.join(MANIFEST_FILE), format!("{}\n", self.to_value(folder)?).as_bytes())
    }

    /// `stored` was read as an `S`, so settings added since it was written have their defaults.
    pub(super) fn must_equal(&self, stored: &Self, folder: &Path) -> Result<(), Error> {
        match difference(&stored.to_value(folder)?, &self.to_value(folder)?) {
            None => Ok(()),
            Some((key, was, is)) => Err(Error::refused(
                folder,
                format!(
                    "this world was made with {} = {was:.80}, not {is:.80}; use the same settings, or another folder",
                    &key[1..]
                ),
            )),
        }
    }
}

/// The path to the first value that differs, and both values.
fn difference(a: &Value, b: &Value) -> Option<(String, String, String)> {
    let under =
        |key: String, a, b| difference(a, b).map(|(path, a, b)| (format!(".{key}{path}"), a, b));
    match (a, b) {
        (Value::Object(x), Value::Object(y)) => x
            .keys()
            .chain(y.keys())
            .filter(|it| *it != CORRECTIONS)
            .find_map(|key| under(key.clone(), &a[key], &b[key])),
        (Value::Array(x), Value::Array(y)) => {
            (0..x.len().max(y.len())).find_map(|at| under(at.to_string(), &a[at], &b[at]))
        }
        _ => (a != b).then(|| (String::new(), a.to_string(), b.to_string())),
    }
}
