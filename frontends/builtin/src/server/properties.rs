//! What `server.properties` says about the world. All but its name only count when it is created.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use chunkboard::parse_seed;
use chunkboard_formats::anvil::PackLists;
use encoding_rs::UTF_8;
use java_properties::{LineContent, PropertiesIter};
use serde_json::{Map, Value};

use crate::{Code, Error};

pub(super) const FILE: &str = "server.properties";
/// No other is kept: some are passwords.
const KEYS: [&str; 8] = [
    "hardcore",
    "level-name",
    "level-seed",
    "level-type",
    "generator-settings",
    "generate-structures",
    "initial-enabled-packs",
    "initial-disabled-packs",
];

/// The default is that of a server without the file.
#[derive(Debug, Default)]
pub(super) struct Properties {
    pub path: PathBuf,
    values: BTreeMap<String, String>,
}

impl Properties {
    pub fn read(server: &Path) -> Result<Self, Error> {
        let mut properties = Self { path: server.join(FILE), values: BTreeMap::new() };
        let path = properties.path.display();
        let bytes = match std::fs::read(&properties.path) {
            Ok(bytes) => bytes,
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            Err(error) => return Err(Error::new(Code::System, format_args!("{path}: {error}"))),
        };
        // As in the game, a file that is not UTF-8 is Latin-1.
        let text = match UTF_8.decode(&bytes) {
            (text, _, false) => text,
            (_, _, true) => encoding_rs::mem::decode_latin1(&bytes),
        };
        for line in PropertiesIter::new_with_encoding(text.as_bytes(), UTF_8) {
            match line.map(|line| line.consume_content()) {
                Ok(LineContent::KVPair(key, value)) if KEYS.contains(&key.as_str()) => {
                    properties.values.insert(key, value);
                }
                Ok(_) => {}
                // An emoji's two escapes are refused, and are common in a server's greeting.
                Err(error) => {
                    let number = error.line_number().unwrap_or(1);
                    let line = text.lines().nth(number - 1).unwrap_or_default().trim_start();
                    if let Some(key) = KEYS.iter().find(|key| line.starts_with(**key)) {
                        return Err(Error::invalid(format_args!(
                            "{path}:{number}: {key} has a \\u escape that cannot be read; write the character itself, and a backslash as \\\\"
                        )));
                    }
                }
            }
        }
        Ok(properties)
    }

    /// `None` if it is absent or blank.
    fn get(&self, key: &str) -> Option<&str> {
        self.values.get(key).map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    pub fn invalid(&self, key: &str, why: impl Display) -> Error {
        Error::invalid(format_args!("{}: {key}: {why}", self.path.display()))
    }

    pub fn level_name(&self) -> &str {
        self.values.get("level-name").map_or("world", String::as_str)
    }

    pub fn seed(&self) -> Option<i64> {
        self.get("level-seed").map(parse_seed)
    }

    /// By today's name.
    pub fn preset(&self) -> String {
        let name = self.get("level-type").unwrap_or("normal").to_lowercase();
        match name.trim_start_matches("minecraft:") {
            "default" | "default_1_1" | "customized" | "buffet" => "normal".into(),
            "largebiomes" => "large_biomes".into(),
            _ => name,
        }
    }

    pub fn has_generator_settings(&self) -> bool {
        self.get("generator-settings").is_some_and(|text| text != "{}")
    }

    pub fn generator_settings(&self) -> Result<Map<String, Value>, Error> {
        serde_json::from_str(self.get("generator-settings").unwrap_or("{}")).map_err(|error| {
            self.invalid("generator-settings", format_args!("expected a JSON object: {error}"))
        })
    }

    pub fn has_structures(&self) -> Result<bool, Error> {
        let text = self.get("generate-structures").unwrap_or("true");
        text.to_lowercase().parse().map_err(|_| {
            self.invalid(
                "generate-structures",
                format_args!("expected true or false, not {text:?}"),
            )
        })
    }

    /// As in the game, anything but `true` is false.
    pub fn is_hardcore(&self) -> bool {
        self.get("hardcore").is_some_and(|text| text.eq_ignore_ascii_case("true"))
    }

    pub fn packs(&self) -> PackLists {
        let list = |key| {
            let names = self.get(key).unwrap_or_default().split(',').map(str::trim);
            names.filter(|name| !name.is_empty()).map(String::from).collect()
        };
        let mut lists = PackLists::default();
        lists.enabled = list("initial-enabled-packs");
        lists.disabled = list("initial-disabled-packs");
        lists
    }
}
