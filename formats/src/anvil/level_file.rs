//! A gzipped NBT file, changed in a few places and otherwise kept byte for byte.

use std::io::Read;
use std::path::PathBuf;

use chunkboard_voxel::nbt::{Tag, Value, Writer};
use serde_json::Value as Json;

use super::compression::MAX_CHUNK;
use super::{Error, write_whole};
use crate::zlib::Zlib;

pub(super) struct LevelFile {
    path: PathBuf,
    /// The payload of its root.
    root: Vec<u8>,
    is_changed: bool,
}

impl LevelFile {
    /// One with nothing in it, which is not on disk yet.
    pub fn new(path: PathBuf) -> Self {
        Self { path, root: vec![0], is_changed: true }
    }

    /// `None` if it does not exist.
    pub fn read(path: PathBuf) -> Result<Option<Self>, Error> {
        let packed = match std::fs::read(&path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(None),
            bytes => bytes.map_err(Error::io(&path))?,
        };
        let damaged = |why: &dyn std::fmt::Display| Error::Unreadable {
            path: path.clone(),
            why: format!("the file is damaged: {why}"),
        };
        let mut nbt = Vec::new();
        let mut stream = flate2::read::GzDecoder::new(&packed[..]).take(MAX_CHUNK as u64);
        stream.read_to_end(&mut nbt).map_err(|error| damaged(&error))?;
        let root = Value::root(&nbt).map_err(|error| damaged(&error))?.raw().into();
        Ok(Some(Self { path, root, is_changed: false }))
    }

    pub fn get(&self, path: &[&str]) -> Option<Value<'_>> {
        path.iter().try_fold(Value::compound(&self.root).ok()?, |it, key| it.get(key))
    }

    /// Puts the entries that `fill` writes into the compound at `path`, in place of any of their names.
    pub fn set(&mut self, path: &[&str], fill: impl FnOnce(&mut Writer)) {
        let (mut entries, mut root) = (Writer::default(), Writer::default());
        fill(&mut entries);
        let entries = Value::compound(&entries.end().0).expect("they are well formed");
        merge(&mut root, self.get(&[]), path, entries);
        self.is_changed |= root.0 != self.root;
        self.root = root.0;
    }

    /// Replaces the file whole, if anything has changed.
    pub fn save(&self) -> Result<(), Error> {
        if !self.is_changed {
            return Ok(());
        }
        let mut file = Vec::new();
        Zlib::gzip().append(&Writer::default().compound("").raw(&self.root).0, &mut file);
        let folder = self.path.parent();
        folder.map_or(Ok(()), std::fs::create_dir_all).map_err(Error::io(&self.path))?;
        write_whole(&self.path, &file)
    }
}

/// Writes the payload of `old`, with `entries` in the compound at `path`.
pub(super) fn merge(out: &mut Writer, old: Option<Value<'_>>, path: &[&str], entries: Value<'_>) {
    let kept = || old.into_iter().flat_map(Value::entries);
    match path.split_first() {
        Some((key, below)) => {
            let is_there = kept().any(|it| it.0 == key.as_bytes());
            for (name, value) in kept() {
                match name == key.as_bytes() {
                    true => merge(out.compound(key), Some(value), below, entries),
                    false => _ = out.copy(name, value),
                }
            }
            if !is_there {
                merge(out.compound(key), None, below, entries);
            }
        }
        None => {
            for (name, value) in kept() {
                out.copy(name, entries.entries().find(|it| it.0 == name).map_or(value, |it| it.1));
            }
            for (name, value) in entries.entries().filter(|new| kept().all(|it| it.0 != new.0)) {
                out.copy(name, value);
            }
        }
    }
    out.end();
}

/// Writes JSON as an entry that the game's codecs read in the same way.
pub(super) fn write_json(out: &mut Writer, name: &str, value: &Json) {
    if !value.is_null() {
        write_payload(out.entry(tag_of(value), name), tag_of(value), value);
    }
}

/// The JSON that the game's codecs read in the same way. In generators' settings, they write a byte only
/// for true or false.
pub(super) fn read_json(value: Value<'_>) -> Json {
    let raw = value.raw();
    let after_length = raw.get(4..).unwrap_or_default();
    match value.tag() {
        Tag::End => Json::Null,
        Tag::Byte => (raw != [0]).into(),
        Tag::Short | Tag::Int | Tag::Long => value.int().into(),
        Tag::Float => raw.try_into().ok().map(f32::from_be_bytes).into(),
        Tag::Double => raw.try_into().ok().map(f64::from_be_bytes).into(),
        Tag::String => value.text().into(),
        Tag::List => value.items().map(read_json).collect(),
        Tag::ByteArray => after_length.iter().map(|byte| byte.cast_signed()).collect(),
        Tag::IntArray => {
            after_length.as_chunks().0.iter().map(|int| i32::from_be_bytes(*int)).collect()
        }
        Tag::LongArray => {
            after_length.as_chunks().0.iter().map(|long| i64::from_be_bytes(*long)).collect()
        }
        Tag::Compound => match value.get("") {
            Some(wrapped) => read_json(wrapped),
            None => value
                .entries()
                .map(|(name, entry)| (String::from_utf8_lossy(name), read_json(entry)))
                .collect(),
        },
    }
}

fn tag_of(value: &Json) -> Tag {
    match value {
        Json::Bool(_) => Tag::Byte,
        Json::Number(number) => match number.as_i64() {
            Some(whole) if i32::try_from(whole).is_ok() => Tag::Int,
            Some(_) => Tag::Long,
            None => Tag::Double,
        },
        Json::String(_) => Tag::String,
        Json::Array(_) => Tag::List,
        Json::Object(_) | Json::Null => Tag::Compound,
    }
}

fn write_payload(out: &mut Writer, tag: Tag, value: &Json) {
    let whole = value.as_i64().unwrap_or_default();
    match (tag, value) {
        (Tag::Byte, _) => _ = out.raw(&[u8::from(value == true)]),
        (Tag::Int, _) => _ = out.raw(&(whole as i32).to_be_bytes()),
        (Tag::Long, _) => _ = out.raw(&whole.to_be_bytes()),
        (Tag::Double, _) => _ = out.raw(&value.as_f64().unwrap_or_default().to_be_bytes()),
        (Tag::String, _) => _ = out.text(value.as_str().unwrap_or_default()),
        (Tag::List, Json::Array(items)) => {
            let first = items.first().map_or(Tag::End, tag_of);
            let common = match () {
                () if items.iter().all(|it| tag_of(it) == first) => first,
                () if items.iter().all(Json::is_number) => Tag::Double,
                () => Tag::Compound,
            };
            out.raw(&[common as u8]).raw(&(items.len() as u32).to_be_bytes());
            items.iter().for_each(|item| write_payload(out, common, item));
        }
        (_, Json::Object(entries)) => {
            entries.iter().for_each(|(name, value)| write_json(out, name, value));
            out.end();
        }
        // In a list of mixed types, the game wraps each item that is no compound.
        _ => {
            write_json(out, "", value);
            out.end();
        }
    }
}
