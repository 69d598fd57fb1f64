use super::{Tag, Value};

/// Appends NBT to its bytes. The caller keeps the structure right.
#[derive(Clone, Debug, Default)]
pub struct Writer(pub Vec<u8>);

impl Writer {
    /// Starts an entry of a compound. Its payload comes next.
    #[inline]
    pub fn entry(&mut self, tag: Tag, name: &str) -> &mut Self {
        self.0.push(tag as u8);
        self.text(name)
    }

    /// The payload of a string, cut to the format's 65,535 bytes.
    #[inline]
    pub fn text(&mut self, text: &str) -> &mut Self {
        let bytes = if text.bytes().all(|byte| (1..128).contains(&byte)) {
            text.as_bytes().into()
        } else {
            cesu8::to_java_cesu8(text)
        };
        let len = bytes.len().min(u16::MAX.into());
        self.raw(&(len as u16).to_be_bytes()).raw(&bytes[..len])
    }

    /// Bytes as they are.
    #[inline]
    pub fn raw(&mut self, bytes: &[u8]) -> &mut Self {
        self.0.extend_from_slice(bytes);
        self
    }

    /// An entry that was read, byte for byte.
    pub fn copy(&mut self, name: &[u8], value: Value<'_>) -> &mut Self {
        self.raw(&[value.tag() as u8])
            .raw(&(name.len() as u16).to_be_bytes())
            .raw(name)
            .raw(value.raw())
    }

    /// Starts a compound entry.
    pub fn compound(&mut self, name: &str) -> &mut Self {
        self.entry(Tag::Compound, name)
    }

    /// Ends a compound.
    pub fn end(&mut self) -> &mut Self {
        self.raw(&[0])
    }

    /// Starts a list entry. The payloads of its items come next.
    pub fn list(&mut self, name: &str, items: Tag, count: usize) -> &mut Self {
        let items = if count == 0 { Tag::End } else { items };
        self.entry(Tag::List, name).raw(&[items as u8]).raw(&(count as u32).to_be_bytes())
    }

    /// A byte entry.
    pub fn byte(&mut self, name: &str, value: i8) -> &mut Self {
        self.entry(Tag::Byte, name).raw(&value.to_be_bytes())
    }

    /// An int entry.
    pub fn int(&mut self, name: &str, value: i32) -> &mut Self {
        self.entry(Tag::Int, name).raw(&value.to_be_bytes())
    }

    /// A long entry.
    pub fn long(&mut self, name: &str, value: i64) -> &mut Self {
        self.entry(Tag::Long, name).raw(&value.to_be_bytes())
    }

    /// A double entry.
    pub fn double(&mut self, name: &str, value: f64) -> &mut Self {
        self.entry(Tag::Double, name).raw(&value.to_be_bytes())
    }

    /// A string entry.
    pub fn string(&mut self, name: &str, value: &str) -> &mut Self {
        self.entry(Tag::String, name).text(value)
    }

    /// A byte array entry.
    pub fn byte_array(&mut self, name: &str, bytes: &[u8]) -> &mut Self {
        self.entry(Tag::ByteArray, name).raw(&(bytes.len() as u32).to_be_bytes()).raw(bytes)
    }

    /// A long array entry.
    pub fn long_array(&mut self, name: &str, longs: &[u64]) -> &mut Self {
        self.entry(Tag::LongArray, name).raw(&(longs.len() as u32).to_be_bytes());
        self.0.extend(longs.iter().flat_map(|long| long.to_be_bytes()));
        self
    }
}
