//! JSON in a tree whose size can be limited.
//!
//! serde_json's own takes 600 bytes for the smallest object, and cannot be stopped as it grows.

use std::cell::Cell;
use std::fmt;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::{Deserializer, Serialize, Serializer};
use serde_json::Number;
use xxhash_rust::xxh3::Xxh3;

/// That of Gson, with which the game reads.
pub(crate) const MAX_NESTING: usize = 255;
/// Keys count too. The game's overworld has 260,000, nearly all in its biome parameters.
pub(crate) const MAX_VALUES: usize = 1_500_000;

pub(crate) enum Json {
    Null,
    Bool(bool),
    Number(Number),
    Text(Box<str>),
    List(Box<[Json]>),
    /// Sorted by key.
    Object(Box<[(Box<str>, Json)]>),
}

pub(crate) enum Fault {
    Syntax(serde_json::Error),
    TooDeep,
    TooMany,
}

impl Json {
    /// Takes one from `values_left` for each value and key. With `is_whole`, nothing may follow.
    pub fn parse(text: &str, is_whole: bool, values_left: &Cell<usize>) -> Result<Self, Fault> {
        let mut reader = serde_json::Deserializer::from_str(text.trim_start_matches('\u{feff}'));
        reader.disable_recursion_limit();
        let json = Builder { depth: 0, values_left }.deserialize(&mut reader);
        let json = json.and_then(|it| if is_whole { reader.end().map(|()| it) } else { Ok(it) });
        json.map_err(|error| match (error.is_data(), values_left.get()) {
            (false, _) => Fault::Syntax(error),
            (true, 0) => Fault::TooMany,
            (true, _) => Fault::TooDeep,
        })
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        let Self::Object(entries) = self else { return None };
        entries.binary_search_by(|(name, _)| (**name).cmp(key)).ok().map(|at| &entries[at].1)
    }

    /// Such as `.points[2].value`, if `part` lies within it.
    pub fn path_to(&self, part: &Self) -> Option<String> {
        match self {
            _ if std::ptr::eq(self, part) => Some(String::new()),
            Self::List(items) => (0..).zip(items).find_map(|(nth, item): (usize, _)| {
                item.path_to(part).map(|rest| format!("[{nth}]{rest}"))
            }),
            Self::Object(entries) => entries
                .iter()
                .find_map(|(key, item)| item.path_to(part).map(|rest| format!(".{key:.80}{rest}"))),
            _ => None,
        }
    }

    /// How many objects it has, itself included.
    pub fn objects(&self) -> usize {
        match self {
            Self::List(items) => items.iter().map(Self::objects).sum(),
            Self::Object(entries) => 1 + entries.iter().map(|(_, it)| it.objects()).sum::<usize>(),
            _ => 0,
        }
    }

    /// Spacing, the order of keys and the spelling of numbers make no difference. Worlds record this.
    pub fn hash(&self, hash: &mut Xxh3) {
        match self {
            Self::Null => hash.update(b"n"),
            Self::Bool(it) => hash.update(if *it { b"t" } else { b"f" }),
            Self::Number(it) => {
                hash.update(b"#");
                hash.update(&it.as_f64().unwrap_or_default().to_le_bytes());
            }
            Self::Text(it) => {
                hash.update(b"\"");
                hash_bytes(hash, it.as_bytes());
            }
            Self::List(items) => {
                hash.update(b"[");
                items.iter().for_each(|it| it.hash(hash));
                hash.update(b"]");
            }
            Self::Object(entries) => {
                for (key, it) in entries {
                    hash.update(b":");
                    hash_bytes(hash, key.as_bytes());
                    it.hash(hash);
                }
                hash.update(b"}");
            }
        }
    }
}

pub(crate) fn hash_bytes(hash: &mut Xxh3, bytes: &[u8]) {
    hash.update(&(bytes.len() as u32).to_le_bytes());
    hash.update(bytes);
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => to.serialize_unit(),
            Self::Bool(it) => it.serialize(to),
            Self::Number(it) => it.serialize(to),
            Self::Text(it) => it.serialize(to),
            Self::List(items) => items.serialize(to),
            Self::Object(entries) => to.collect_map(entries.iter().map(|(key, it)| (key, it))),
        }
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

#[derive(Clone, Copy)]
struct Builder<'a> {
    depth: usize,
    values_left: &'a Cell<usize>,
}

impl Builder<'_> {
    fn count<E: de::Error>(self) -> Result<(), E> {
        let left = self.values_left.get().checked_sub(1).ok_or_else(|| E::custom("too many"))?;
        self.values_left.set(left);
        Ok(())
    }

    fn deeper<E: de::Error>(self) -> Result<Self, E> {
        match self.depth < MAX_NESTING {
            true => Ok(Self { depth: self.depth + 1, ..self }),
            false => Err(E::custom("too deep")),
        }
    }
}

impl<'de> DeserializeSeed<'de> for Builder<'_> {
    type Value = Json;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Json, D::Error> {
        self.count()?;
        from.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Builder<'_> {
    type Value = Json;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Json, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Json, E> {
        Ok(Json::Bool(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Json, E> {
        Ok(Json::Number(value.into()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Json, E> {
        Ok(Json::Number(value.into()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Json, E> {
        Ok(Number::from_f64(value).map_or(Json::Null, Json::Number))
    }

    fn visit_str<E>(self, value: &str) -> Result<Json, E> {
        Ok(Json::Text(value.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut from: A) -> Result<Json, A::Error> {
        let inner = self.deeper()?;
        let mut items = Vec::new();
        while let Some(item) = from.next_element_seed(inner)? {
            items.push(item);
        }
        Ok(Json::List(items.into()))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut from: A) -> Result<Json, A::Error> {
        let inner = self.deeper()?;
        let mut entries = Vec::new();
        while let Some(key) = from.next_key::<Box<str>>()? {
            self.count()?;
            entries.push((key, from.next_value_seed(inner)?));
        }
        // Of a key that is given twice, the last counts.
        entries.reverse();
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        entries.dedup_by(|a, b| a.0 == b.0);
        Ok(Json::Object(entries.into()))
    }
}
