//! What a rule does to a block's data. Only `append_loot` draws: its seed.

use std::borrow::Cow;

use chunkboard_voxel::nbt::{Tag, Value, Writer};

use crate::prelude::*;
use crate::saved::write_loot;
use crate::template::data::{EMPTY, reopened, write_json};

const TYPES: &str = "append_loot append_static clear passthrough";

#[derive(Clone)]
pub(super) enum BlockEntityModifier {
    Passthrough,
    Clear,
    /// The payload of a compound.
    AppendStatic(Vec<u8>),
    /// The full name of a loot table.
    AppendLoot(String),
}

impl BlockEntityModifier {
    pub fn read(at: At<'_>) -> Result<Self> {
        Ok(match at.kind()? {
            "passthrough" => Self::Passthrough,
            "clear" => Self::Clear,
            "append_static" => {
                let data = at.get("data")?;
                if !data.is_object() {
                    return Err(data.expected("an object"));
                }
                let mut out = Writer::default();
                for (key, value) in
                    data.entries().filter(|(key, _)| !matches!(*key, "id" | "x" | "y" | "z"))
                {
                    write_json(&mut out, key, value);
                }
                out.end();
                Self::AppendStatic(out.0)
            }
            "append_loot" => Self::AppendLoot(at.get("loot_table")?.name()?),
            _ => return Err(at.unknown_kind("block entity modifier", TYPES)),
        })
    }

    pub fn apply(&self, data: &mut Option<Cow<'_, [u8]>>, random: &mut impl Bits) {
        let old = data.as_deref().unwrap_or(EMPTY);
        let mut out = Writer::default();
        match self {
            Self::Passthrough => return,
            Self::Clear => {}
            Self::AppendStatic(added) => {
                if let (Ok(old), Ok(added)) = (Value::compound(old), Value::compound(added)) {
                    merge(&mut out, old, added);
                }
            }
            Self::AppendLoot(table) => {
                out = reopened(old, &["LootTable", "LootTableSeed"]);
                write_loot(&mut out, table, random.long());
            }
        }
        out.end();
        *data = Some(out.0.into());
    }
}

/// Writes the entries of both. Where both have a key, the added value wins, unless both are compounds.
fn merge<'a>(out: &mut Writer, old: Value<'a>, added: Value<'a>) {
    let find = |compound: Value<'a>, key: &[u8]| compound.entries().find(|(name, _)| *name == key);
    for (key, value) in old.entries().filter(|(key, _)| find(added, key).is_none()) {
        out.copy(key, value);
    }
    for (key, value) in added.entries() {
        match find(old, key) {
            Some((_, inner)) if inner.tag() == Tag::Compound && value.tag() == Tag::Compound => {
                out.raw(&[Tag::Compound as u8]).raw(&(key.len() as u16).to_be_bytes()).raw(key);
                merge(out, inner, value);
                out.end();
            }
            _ => _ = out.copy(key, value),
        }
    }
}
