//! A block entity's data from one version of the game to another.

mod text;

use crate::BlockEntity;
use crate::names::rows;
use crate::nbt::{Tag, Value, Writer};

// The data versions from which spawners wrap their mob, signs have two sides, items have
// components, text is NBT and not JSON, and a pot names its sides.
const WRAPPED_MOBS: i32 = 2860;
const TWO_SIDES: i32 = 3439;
const COMPONENTS: i32 = 3818;
const NBT_TEXT: i32 = 4290;
const POT_SIDES: i32 = 4996;

/// What the game rewrote when items got components.
const BEFORE_COMPONENTS: [&[u8]; 7] =
    [b"tag", b"Patterns", b"SkullOwner", b"Owner", b"Bees", b"FlowerPos", b"ExitPortal"];
/// In the order of the older list.
const SIDES: [&str; 4] = ["back", "left", "right", "front"];
const NO_SHERD: &str = "minecraft:brick";
const OLD_LINES: [&str; 4] = ["Text1", "Text2", "Text3", "Text4"];

/// A block entity's data for another version.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Converted {
    /// As in [`BlockEntity::data`].
    pub data: Vec<u8>,
    /// The name of a tag that is copied as it was, though versions differ in it.
    pub unconverted: Option<String>,
}

struct Conversion {
    from: i32,
    to: i32,
    out: Writer,
    unconverted: Option<String>,
}

impl BlockEntity<'_> {
    /// Converts sign text, names, items and a pot's sherds from one `DataVersion` to another, of 1.21.1 or later.
    pub fn converted(&self, from: i32, to: i32) -> Converted {
        let Ok(data) = Value::compound(self.data) else {
            return Converted { data: self.data.into(), unconverted: None };
        };
        let mut conversion = Conversion { from, to, out: Writer::default(), unconverted: None };
        conversion.entity(data);
        Converted { data: conversion.out.0, unconverted: conversion.unconverted }
    }
}

impl Conversion {
    fn entity(&mut self, data: Value<'_>) {
        let is_old_sign = self.from < TWO_SIDES && data.get(OLD_LINES[0]).is_some();
        if is_old_sign {
            self.old_sign(data);
        }
        for (key, value) in data.entries() {
            let name = str::from_utf8(key).unwrap_or_default();
            match (name, value.tag()) {
                ("Color" | "GlowingText", _) if is_old_sign => {}
                _ if is_old_sign && OLD_LINES.contains(&name) => {}
                ("front_text" | "back_text", Tag::Compound) => self.side(name, value),
                ("CustomName", _) if self.changes_text() => {
                    let text = self.text(value);
                    text::write(&mut self.out, name, &text, self.to >= NBT_TEXT);
                }
                ("Items", Tag::List) if value.items().all(|it| it.tag() == Tag::Compound) => {
                    self.out.list(name, Tag::Compound, value.items().count());
                    value.items().for_each(|item| self.item(item));
                }
                ("item" | "RecordItem" | "Book", Tag::Compound) => {
                    self.out.compound(name);
                    self.item(value);
                }
                ("sherds", Tag::List) if self.to >= POT_SIDES => self.named_sherds(value),
                ("sherds", Tag::Compound) if self.to < POT_SIDES => self.listed_sherds(value),
                ("SpawnData", Tag::Compound) if self.from < WRAPPED_MOBS => {
                    self.out.compound(name).copy(b"entity", value).end();
                }
                _ => self.copy(key, value),
            }
        }
        self.out.end();
    }

    fn copy(&mut self, key: &[u8], value: Value<'_>) {
        let differs = match key {
            b"components" => self.from != self.to,
            b"SpawnPotentials" => self.from < WRAPPED_MOBS,
            _ => self.from < COMPONENTS && BEFORE_COMPONENTS.contains(&key),
        };
        if differs && value.entries().count() + value.items().count() > 0 {
            self.unconverted.get_or_insert_with(|| key.escape_ascii().to_string());
        }
        self.out.copy(key, value);
    }

    fn item(&mut self, item: Value<'_>) {
        for (key, value) in item.entries() {
            match (key, value.int(), value.text()) {
                (b"Count", Some(count), _) if self.from < COMPONENTS => {
                    _ = self.out.int("count", count as i32)
                }
                (b"id", _, Some(id)) => {
                    _ = self.out.string("id", &item_name(&id, self.from, self.to))
                }
                _ => self.copy(key, value),
            }
        }
        self.out.end();
    }

    fn named_sherds(&mut self, list: Value<'_>) {
        let mut sherds = list.items();
        self.out.compound("sherds");
        for side in SIDES {
            let id = sherds.next().and_then(Value::text);
            self.out.compound(side).string("id", id.as_deref().unwrap_or(NO_SHERD)).end();
        }
        self.out.end();
    }

    fn listed_sherds(&mut self, sides: Value<'_>) {
        self.out.list("sherds", Tag::String, SIDES.len());
        for side in sides.get_all(SIDES) {
            let id = side.and_then(|it| it.get("id")?.text());
            self.out.text(id.as_deref().unwrap_or(NO_SHERD));
        }
    }

    fn changes_text(&self) -> bool {
        (self.from < NBT_TEXT) != (self.to < NBT_TEXT)
    }

    fn text(&self, value: Value<'_>) -> serde_json::Value {
        text::read(value, self.from >= NBT_TEXT)
    }

    fn side(&mut self, name: &str, side: Value<'_>) {
        self.out.compound(name);
        for (key, value) in side.entries() {
            match str::from_utf8(key) {
                Ok(name @ ("messages" | "filtered_messages")) if self.changes_text() => {
                    let lines: Vec<_> = value.items().map(|it| self.text(it)).collect();
                    text::write_all(&mut self.out, name, &lines, self.to >= NBT_TEXT);
                }
                _ => self.copy(key, value),
            }
        }
        self.out.end();
    }

    fn old_sign(&mut self, data: Value<'_>) {
        let lines = data.get_all(OLD_LINES).map(|line| line.map_or("".into(), |it| self.text(it)));
        text::write_all(self.out.compound("front_text"), "messages", &lines, self.to >= NBT_TEXT);
        for (old, new) in [("Color", "color"), ("GlowingText", "has_glowing_text")] {
            data.get(old).map(|it| self.out.copy(new.as_bytes(), it));
        }
        self.out.end();
    }
}

fn item_name(id: &str, from: i32, to: i32) -> String {
    let Some(mut name) = id.strip_prefix("minecraft:") else { return id.into() };
    for row in rows(include_str!("../../data/item-renames.tsv")) {
        let it: Vec<_> = row.split('\t').collect();
        let since: i32 = it[0].parse().expect("the table is valid");
        if (from.saturating_add(1)..=to).contains(&since) && name == it[1] {
            name = it[2];
        } else if (to.saturating_add(1)..=from).contains(&since) && name == it[2] {
            name = it[1];
        }
    }
    format!("minecraft:{name}")
}
