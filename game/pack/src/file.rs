//! A pack's files, and the keys that they are kept under.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::error::{Error, Result};
use crate::name::full_name;

pub(crate) const MAX_FILE: u64 = 32 << 20;

/// A JSON file.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct File {
    /// Its path, as errors give it.
    pub origin: String,
    pub text: String,
    /// Of a tag's file that an overlay or a filter hides. It counts for the hash alone, because saved
    /// worlds have recorded hashes that include it.
    #[serde(default)]
    pub is_hidden: bool,
}

impl File {
    pub fn new(origin: String, bytes: Vec<u8>) -> Self {
        Self { origin, text: decode(bytes), is_hidden: false }
    }

    pub fn open(path: &Path) -> Result<Self> {
        let origin = path.display().to_string();
        let file = std::fs::File::open(path).map_err(|error| Error::input(&origin, error))?;
        let bytes = limited(file, &origin, MAX_FILE)?;
        Ok(Self::new(origin, bytes))
    }
}

/// A file that is not JSON. Cheap to clone.
#[derive(Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Blob {
    /// Its path, as errors give it.
    pub origin: String,
    /// All of it.
    #[serde(serialize_with = "to_base64", deserialize_with = "from_base64")]
    pub bytes: Arc<[u8]>,
}

/// As a list of numbers, the game's templates would be 14 MB of JSON for every worker to read.
fn to_base64<S: Serializer>(bytes: &[u8], to: S) -> std::result::Result<S::Ok, S::Error> {
    to.serialize_str(&BASE64_STANDARD.encode(bytes))
}

fn from_base64<'de, D: Deserializer<'de>>(from: D) -> std::result::Result<Arc<[u8]>, D::Error> {
    let bytes = BASE64_STANDARD.decode(String::deserialize(from)?);
    Ok(bytes.map_err(serde::de::Error::custom)?.into())
}

/// As in the game, bytes that are not UTF-8 become a stand-in.
pub(crate) fn decode(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|it| String::from_utf8_lossy(it.as_bytes()).into())
}

pub(crate) fn limited(from: impl Read, origin: &str, most: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    from.take(most + 1).read_to_end(&mut bytes).map_err(|error| Error::input(origin, error))?;
    if bytes.len() as u64 > most {
        let cause = format!("it is over the limit of {} MiB", most >> 20);
        return Err(Error::unsupported(origin, cause));
    }
    bytes.shrink_to_fit();
    Ok(bytes)
}

/// `<namespace>/<folder>/<path>`, which is the file's path within `data`, less a `.json`.
pub(crate) fn key(folder: &str, name: &str) -> String {
    full_name(name).replacen(':', &format!("/{folder}/"), 1)
}

/// The namespace and the path of a key, if it lies in `folder`.
pub(crate) fn within<'a>(folder: &str, key: &'a str) -> Option<(&'a str, &'a str)> {
    let (namespace, rest) = key.split_once('/')?;
    Some((namespace, rest.strip_prefix(folder)?.strip_prefix('/')?))
}

/// Every pack's file of a tag counts; of anything else, only the topmost.
pub(crate) fn is_tag(key: &str) -> bool {
    within("tags", key).is_some()
}
