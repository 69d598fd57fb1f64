//! Block entities as Bedrock's network NBT.

use chunkboard_voxel::nbt::{Tag, Value, Writer};
use chunkboard_voxel::{BlockEntity, Column, Release};

use crate::{drawn, varint};

pub(super) fn signed(out: &mut Vec<u8>, value: i64) {
    varint(out, (value << 1 ^ value >> 63) as u64);
}

/// What a Bedrock client draws, under Bedrock's names, as the payload of a Java compound.
pub(super) fn drawn_data(entity: BlockEntity<'_>, column: &Column) -> Vec<u8> {
    let mut out = Writer::default();
    let data = drawn::data(entity, column, Release::default());
    let get = |name| Value::compound(&data).ok()?.get(name);
    for (side, name) in [("front_text", "FrontText"), ("back_text", "BackText")] {
        if let Some(lines) = get(side).and_then(|it| it.get("messages")) {
            let parsed =
                lines.items().map(|it| serde_json::from_str(&it.text().unwrap_or_default()));
            let lines: Vec<_> = parsed.map(|it| plain_text(&it.unwrap_or_default())).collect();
            out.compound(name)
                .string("Text", lines.join("\n").trim_end())
                .int("SignTextColor", -1 << 24)
                .end();
        }
    }
    if let Some(mob) = get("SpawnData").and_then(|it| it.get("entity")?.get("id")?.text()) {
        out.string("EntityIdentifier", &mob);
    }
    out.end();
    out.0
}

fn plain_text(text: &serde_json::Value) -> String {
    match text {
        serde_json::Value::Array(parts) => parts.iter().map(plain_text).collect(),
        serde_json::Value::Object(_) => plain_text(&text["text"]) + &plain_text(&text["extra"]),
        _ => text.as_str().unwrap_or_default().into(),
    }
}

fn write_text(out: &mut Vec<u8>, text: &[u8]) {
    varint(out, text.len() as u64);
    out.extend(text);
}

pub(super) fn write_entity(out: &mut Vec<u8>, at: [i32; 3], id: &str, data: &[u8]) {
    let name = match id.trim_start_matches("minecraft:") {
        "trapped_chest" => "chest",
        "enchanting_table" => "enchant_table",
        "piston" => "piston_arm",
        "jigsaw" => "jigsaw_block",
        "potent_sulfur" => "potent_sulfur_block",
        name => name,
    };
    let capital = |word: &str| {
        word.chars()
            .enumerate()
            .map(|(at, it)| if at == 0 { it.to_ascii_uppercase() } else { it })
            .collect::<String>()
    };
    out.extend([Tag::Compound as u8, 0, Tag::String as u8]);
    write_text(out, b"id");
    write_text(out, name.split('_').map(capital).collect::<String>().as_bytes());
    for (axis, value) in [b'x', b'y', b'z'].into_iter().zip(at) {
        out.extend([Tag::Int as u8, 1, axis]);
        signed(out, value.into());
    }
    match Value::compound(data) {
        Ok(compound) => write_value(out, compound),
        Err(_) => out.push(0),
    }
}

/// A Java value as Bedrock's network NBT: little-endian, with variable-length ints and lengths.
fn write_value(out: &mut Vec<u8>, value: Value<'_>) {
    let raw = value.raw();
    let count =
        |at: usize| raw[at..][..4].iter().fold(0, |count, &byte| count << 8 | i64::from(byte));
    match value.tag() {
        Tag::End | Tag::Byte | Tag::Short | Tag::Float | Tag::Double => {
            out.extend(raw.iter().rev())
        }
        Tag::Int | Tag::Long => signed(out, value.int().unwrap_or(0)),
        Tag::String => write_text(out, value.text().unwrap_or_default().as_bytes()),
        Tag::ByteArray | Tag::IntArray | Tag::LongArray => {
            signed(out, count(0));
            match value.tag() {
                Tag::IntArray => raw[4..]
                    .as_chunks()
                    .0
                    .iter()
                    .for_each(|&it| signed(out, i32::from_be_bytes(it).into())),
                Tag::LongArray => raw[4..]
                    .as_chunks()
                    .0
                    .iter()
                    .for_each(|&it| signed(out, i64::from_be_bytes(it))),
                _ => out.extend(&raw[4..]),
            }
        }
        Tag::List => {
            out.push(raw[0]);
            signed(out, count(1));
            value.items().for_each(|item| write_value(out, item));
        }
        Tag::Compound => {
            for (name, value) in value.entries() {
                out.push(value.tag() as u8);
                write_text(out, name);
                write_value(out, value);
            }
            out.push(0);
        }
    }
}
