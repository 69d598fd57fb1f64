//! The data of block entities, each the payload of an NBT compound.

use std::borrow::Cow;

use chunkboard_pack::At;
use chunkboard_voxel::Block;
use chunkboard_voxel::nbt::{Tag, Value, Writer};

/// A compound with nothing in it.
pub(super) const EMPTY: &[u8] = &[0];
const CONTAINERS: [&str; 9] = [
    "barrel",
    "chest",
    "crafter",
    "decorated_pot",
    "dispenser",
    "dropper",
    "hopper",
    "shulker_box",
    "trapped_chest",
];

/// Whether a block is a container that a loot table can fill.
pub fn holds_loot(block: Block) -> bool {
    block
        .entity_type()
        .is_some_and(|name| CONTAINERS.contains(&name.trim_start_matches("minecraft:")))
}

pub(super) fn text_of<'a>(data: &'a [u8], key: &str) -> Option<Cow<'a, str>> {
    Value::compound(data).ok()?.get(key)?.text()
}

/// A copy without some keys, and not closed, so that entries can be added.
pub(super) fn reopened(data: &[u8], without: &[&str]) -> Writer {
    let mut kept = Value::compound(data).map(|data| data.without(without)).unwrap_or_default();
    kept.pop();
    Writer(kept)
}

/// As the game saves it: a seed only beside a table, and only if it is not zero.
pub(super) fn with_loot_seed(data: &[u8], seed: i64) -> Vec<u8> {
    let mut out = reopened(data, &["LootTableSeed"]);
    if seed != 0 && text_of(data, "LootTable").is_some() {
        out.long("LootTableSeed", seed);
    }
    out.end();
    out.0
}

/// What a jigsaw is to become; `None` if its text names no state. What follows the state is ignored.
pub(super) fn final_state(data: &[u8]) -> Option<Block> {
    let Some(text) = text_of(data, "final_state") else { return Some(Block::AIR) };
    let is_of_name = |letter: char| letter.is_ascii_alphanumeric() || "_-.:/".contains(letter);
    let (name, rest) = text.split_at(text.find(|letter| !is_of_name(letter)).unwrap_or(text.len()));
    let block = Block::named(name.strip_prefix("minecraft:").unwrap_or(name))?;
    let Some(rest) = rest.strip_prefix('[') else { return Some(block) };
    let mut properties = rest.split_once(']')?.0.split(',').filter(|pair| !pair.trim().is_empty());
    properties.try_fold(block, |state, pair| {
        let (key, value) = pair.split_once('=')?;
        state.with(key.trim(), value.trim())
    })
}

/// Adds a pack's JSON as an entry. The game reads any type of number where it expects one.
pub fn write_json(out: &mut Writer, name: &str, at: At<'_>) {
    if let Some((tag, payload)) = payload(at) {
        out.entry(tag, name).raw(&payload.0);
    }
}

/// `None` for `null`.
fn payload(at: At<'_>) -> Option<(Tag, Writer)> {
    let mut out = Writer::default();
    let tag = if at.is_object() {
        at.entries().for_each(|(key, value)| write_json(&mut out, key, value));
        out.end();
        Tag::Compound
    } else if at.is_list() {
        write_list(&mut out, at.one_or_more().filter_map(payload).collect());
        Tag::List
    } else if let Some(text) = at.as_text() {
        out.text(text);
        Tag::String
    } else {
        let (tag, bytes) = match &*at.to_string() {
            "true" => (Tag::Byte, vec![1]),
            "false" => (Tag::Byte, vec![0]),
            number => match number.parse::<i32>() {
                Ok(whole) => (Tag::Int, whole.to_be_bytes().into()),
                Err(_) => (Tag::Double, number.parse::<f64>().ok()?.to_be_bytes().into()),
            },
        };
        out.raw(&bytes);
        tag
    };
    Some((tag, out))
}

/// In a list of several types, the game wraps each item that is no compound in one, under no name.
fn write_list(out: &mut Writer, items: Vec<(Tag, Writer)>) {
    let first = items.first().map_or(Tag::End, |(tag, _)| *tag);
    let common = if items.iter().all(|(tag, _)| *tag == first) { first } else { Tag::Compound };
    out.raw(&[common as u8]).raw(&(items.len() as u32).to_be_bytes());
    for (tag, item) in items {
        match tag == common {
            true => out.raw(&item.0),
            false => out.entry(tag, "").raw(&item.0).end(),
        };
    }
}
