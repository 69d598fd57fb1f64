//! Templates for the tests.

use chunkboard_voxel::nbt::{Tag, Writer};

use crate::testing::*;

const SIDE: i32 = 8;
/// How many blocks a layer has.
pub const EACH: usize = (SIDE * SIDE) as usize;
/// Where the lowest layer of [`processed`] lies.
const FLOOR: i32 = -54;

fn triple(out: &mut Writer, name: &str, numbers: [i32; 3]) {
    out.list(name, Tag::Int, 3).raw(numbers.map(i32::to_be_bytes).as_flattened());
}

/// A file of square layers, with a pig in one corner. Each layer is a state. After a space it may have a
/// text, which is then its `final_state`, or for a chest its `LootTable`.
pub fn layered(layers: &[&str]) -> Vec<u8> {
    let layers: Vec<_> =
        layers.iter().map(|layer| layer.split_once(' ').unwrap_or((layer, ""))).collect();
    let mut out = Writer::default();
    out.compound("").int("DataVersion", 4903);
    triple(&mut out, "size", [SIDE, layers.len() as i32, SIDE]);

    out.list("palette", Tag::Compound, layers.len());
    for (state, _) in &layers {
        let state: Block = state.parse().unwrap();
        out.string("Name", &format!("minecraft:{}", state.name())).compound("Properties");
        state.properties().fold(&mut out, |out, (key, value)| out.string(key, value)).end().end();
    }

    out.list("blocks", Tag::Compound, EACH * layers.len());
    for at in Pos::default().between(Pos::new(SIDE - 1, layers.len() as i32 - 1, SIDE - 1)) {
        triple(out.int("state", at.y), "pos", at.into());
        match layers[at.y as usize] {
            (_, "") => &mut out,
            ("chest", table) => out.compound("nbt").string("LootTable", table).end(),
            (_, text) => out.compound("nbt").string("final_state", text).end(),
        };
        out.end();
    }

    triple(out.list("entities", Tag::Compound, 1), "blockPos", [0; 3]);
    out.list("pos", Tag::Double, 3).raw([0.5, 0.0, 0.5].map(f64::to_be_bytes).as_flattened());
    out.compound("nbt").string("id", "minecraft:pig").int("UUID", 1).end().end().end();
    out.0
}

/// Places such a template through a processor, deep in stone that ends at y = 0. One of the blocks that
/// its lowest layer replaces is lava.
pub fn processed(layers: &[&str], processor: Value) -> Run {
    let config = json!({
        "fossil_structures": ["test:layers"],
        "fossil_processors": [processor],
        "overlay_structures": ["test:none"],
        "overlay_processors": [],
        "max_empty_corners_allowed": 0,
    });
    let bed = Bed::new(&[("stone", 64)]).block(ORIGIN.at_y(FLOOR), "lava");
    let bed = bed.file("test/structure/layers.nbt", layered(layers));
    bed.runs(json!({"type": "fossil", "config": config}), ORIGIN.at_y(FLOOR)).remove(0)
}
