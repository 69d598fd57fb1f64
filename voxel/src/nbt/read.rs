use std::borrow::Cow;

use super::Tag;

/// The deepest nesting that is read, as in the game.
pub const MAX_DEPTH: usize = 512;

/// Why bytes are not NBT.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the NBT {0}")]
pub struct Error(&'static str);

/// A value whose whole structure has been checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value<'a> {
    tag: Tag,
    bytes: &'a [u8],
}

fn take<'a>(bytes: &mut &'a [u8], count: usize) -> Result<&'a [u8], Error> {
    bytes.split_off(..count).ok_or(Error("ends early"))
}

fn unsigned(bytes: &mut &[u8], width: usize) -> Result<usize, Error> {
    Ok(take(bytes, width)?.iter().fold(0, |number, &byte| number << 8 | usize::from(byte)))
}

fn tag(bytes: &mut &[u8]) -> Result<Tag, Error> {
    use Tag::*;
    let tags = [
        End, Byte, Short, Int, Long, Float, Double, ByteArray, String, List, Compound, IntArray,
        LongArray,
    ];
    tags.get(unsigned(bytes, 1)?).copied().ok_or(Error("has a tag of no known type"))
}

/// Items of `size` bytes after their count, which is `width` bytes.
fn counted<'a>(bytes: &mut &'a [u8], width: usize, size: usize) -> Result<&'a [u8], Error> {
    let count = unsigned(bytes, width)?;
    take(bytes, count.saturating_mul(size))
}

fn entry<'a>(bytes: &mut &'a [u8], depth: usize) -> Result<Option<(&'a [u8], Value<'a>)>, Error> {
    match tag(bytes)? {
        Tag::End => Ok(None),
        tag => Ok(Some((counted(bytes, 2, 1)?, value(bytes, tag, depth)?))),
    }
}

fn value<'a>(bytes: &mut &'a [u8], kind: Tag, depth: usize) -> Result<Value<'a>, Error> {
    let start = *bytes;
    match kind {
        _ if depth > MAX_DEPTH => return Err(Error("is nested more than 512 deep")),
        Tag::End => return Err(Error("has a list of end tags")),
        Tag::Byte => _ = take(bytes, 1)?,
        Tag::Short => _ = take(bytes, 2)?,
        Tag::Int | Tag::Float => _ = take(bytes, 4)?,
        Tag::Long | Tag::Double => _ = take(bytes, 8)?,
        Tag::String => _ = counted(bytes, 2, 1)?,
        Tag::ByteArray => _ = counted(bytes, 4, 1)?,
        Tag::IntArray => _ = counted(bytes, 4, 4)?,
        Tag::LongArray => _ = counted(bytes, 4, 8)?,
        Tag::List => {
            let kind = tag(bytes)?;
            for _ in 0..unsigned(bytes, 4)? {
                value(bytes, kind, depth + 1)?;
            }
        }
        Tag::Compound => while entry(bytes, depth + 1)?.is_some() {},
    }
    Ok(Value { tag: kind, bytes: &start[..start.len() - bytes.len()] })
}

impl<'a> Value<'a> {
    /// The named compound at the start of an uncompressed file.
    ///
    /// # Errors
    /// Here and below: if it is cut short, malformed or nested too deep.
    pub fn root(mut bytes: &'a [u8]) -> Result<Self, Error> {
        let root = entry(&mut bytes, 0)?.map(|entry| entry.1);
        root.filter(|root| root.tag == Tag::Compound).ok_or(Error("does not start with a compound"))
    }

    /// A compound from exactly its payload.
    pub fn compound(mut bytes: &'a [u8]) -> Result<Self, Error> {
        let compound = value(&mut bytes, Tag::Compound, 0)?;
        bytes.is_empty().then_some(compound).ok_or(Error("goes on after its compound"))
    }

    /// Its type.
    pub fn tag(self) -> Tag {
        self.tag
    }

    /// Its payload, byte for byte.
    pub fn raw(self) -> &'a [u8] {
        self.bytes
    }

    /// A compound's names and values, in order; nothing for another type.
    pub fn entries(self) -> impl Iterator<Item = (&'a [u8], Value<'a>)> {
        let mut bytes = self.bytes_of(Tag::Compound).unwrap_or_default();
        std::iter::from_fn(move || entry(&mut bytes, 0).ok()?)
    }

    /// A compound's value of this name.
    pub fn get(self, name: &str) -> Option<Value<'a>> {
        self.entries().find(|entry| entry.0 == name.as_bytes()).map(|entry| entry.1)
    }

    /// Several of a compound's values, in one pass.
    pub fn get_all<const N: usize>(self, names: [&str; N]) -> [Option<Value<'a>>; N] {
        let mut values = [None; N];
        for (name, value) in self.entries() {
            if let Some(index) = names.iter().position(|it| it.as_bytes() == name) {
                values[index] = Some(value);
            }
        }
        values
    }

    /// A list's items; nothing for another type.
    pub fn items(self) -> impl Iterator<Item = Value<'a>> {
        let mut bytes = self.bytes_of(Tag::List).unwrap_or_default();
        let (kind, count) =
            (tag(&mut bytes).unwrap_or(Tag::End), unsigned(&mut bytes, 4).unwrap_or(0));
        (0..count).map_while(move |_| value(&mut bytes, kind, 0).ok())
    }

    /// An integer of any width.
    pub fn int(self) -> Option<i64> {
        let (first, rest) = self.bytes.split_first()?;
        matches!(self.tag, Tag::Byte | Tag::Short | Tag::Int | Tag::Long).then(|| {
            rest.iter().fold(i64::from(*first as i8), |number, &byte| number << 8 | i64::from(byte))
        })
    }

    /// A string, if it is valid modified UTF-8.
    pub fn text(self) -> Option<Cow<'a, str>> {
        cesu8::from_java_cesu8(&self.bytes_of(Tag::String)?[2..]).ok()
    }

    /// A byte array.
    pub fn byte_array(self) -> Option<&'a [u8]> {
        Some(&self.bytes_of(Tag::ByteArray)?[4..])
    }

    /// A long array, each item big-endian.
    pub fn long_array(self) -> Option<&'a [[u8; 8]]> {
        Some(self.bytes_of(Tag::LongArray)?[4..].as_chunks().0)
    }

    /// The payload of this compound without the entries named.
    pub fn without(self, names: &[&str]) -> Vec<u8> {
        let mut out = super::Writer::default();
        for (name, value) in
            self.entries().filter(|it| names.iter().all(|name| name.as_bytes() != it.0))
        {
            out.copy(name, value);
        }
        out.end();
        out.0
    }

    fn bytes_of(self, tag: Tag) -> Option<&'a [u8]> {
        (self.tag == tag).then_some(self.bytes)
    }
}
