//! What only Bedrock's clients need, through prismarine's reader of their NBT.

use std::io::Write;
use std::process::{Command, Stdio};

use chunkboard::ChunkPos;
use chunkboard_formats::anvil::Dimension;
use chunkboard_formats::bedrock::{Encoder, Form};
use chunkboard_voxel::{Biome, ColumnBuf, Height};
use serde_json::{Value, json};

use crate::common::*;

const READ: &str = "const nbt = require(process.argv[1]), all = [];
    for (let bytes = require('fs').readFileSync(0); bytes.length > 0; ) {
      const { data, metadata } = nbt.protos.littleVarint.parsePacketBuffer('nbt', bytes);
      all.push(nbt.simplify(data));
      bytes = bytes.subarray(metadata.size);
    }
    console.log(JSON.stringify(all));";

fn entities(packet: &[u8]) -> Value {
    let start = packet.windows(6).position(|it| it == b"\x0a\0\x08\x02id").unwrap();
    let mut node = Command::new("node");
    node.args(["-e", READ]).arg(npm("prismarine-nbt")).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut node = node.spawn().unwrap();
    node.stdin.take().unwrap().write_all(&packet[start..]).unwrap();
    serde_json::from_slice(&node.wait_with_output().unwrap().stdout).unwrap()
}

#[test]
#[ignore = "needs npm ci"]
fn beds_pots_pistons_and_double_chests_get_their_entities() {
    let mut chunk = ColumnBuf::new(Height::OVERWORLD);
    let blocks = [
        "light_gray_bed",
        "potted_dead_bush",
        "sticky_piston[extended=true]",
        "chest[type=left,facing=east]",
        "chest[type=right,facing=east]",
        "stone",
    ];
    (11..).zip(blocks).for_each(|(z, name)| chunk.set([3, 70, z], block(name)));
    chunk.complete_entities([[3, 70, 14]]);
    for form in [Form::RuntimeIds, Form::Hashed] {
        let mut encoder = Encoder::default();
        let found =
            entities(encoder.encode_as(form, ChunkPos::new(-1, 2), &chunk.to_column()).unwrap());
        let plant = json!({ "name": "minecraft:deadbush", "states": {} });
        let expected = json!([
            { "id": "Chest", "x": -13, "y": 70, "z": 46, "pairx": -13, "pairz": 47, "pairlead": 0 },
            { "id": "Bed", "x": -13, "y": 70, "z": 43, "color": 8 },
            { "id": "FlowerPot", "x": -13, "y": 70, "z": 44, "isMovable": 1, "PlantBlock": plant },
            { "id": "PistonArm", "x": -13, "y": 70, "z": 45, "Progress": 1, "LastProgress": 1, "State": 2, "NewState": 2, "Sticky": 1, "isMovable": 0 },
            { "id": "Chest", "x": -13, "y": 70, "z": 47, "pairx": -13, "pairz": 46, "pairlead": 1 },
        ]);
        assert_eq!(found, expected);
    }
}

#[test]
fn each_dimension_has_its_number_and_its_height_and_sulfur_caves_their_id() {
    let mut chunk = ColumnBuf::new(Height::new(0, 256).unwrap());
    [0, 9].into_iter().for_each(|section| chunk.fill_section(section, block("stone")));
    (0..16).for_each(|it| chunk.set_biomes(it, &[Biome::named("sulfur_caves").unwrap(); 64]));
    let (column, mut encoder) = (chunk.to_column(), Encoder::default());
    for (dimension, number, count) in
        [(Dimension::Overworld, 0, 14), (Dimension::TheNether, 1, 1), (Dimension::TheEnd, 2, 10)]
    {
        let packet =
            encoder.encode_in(Form::Hashed, dimension, ChunkPos::new(0, 0), &column).unwrap();
        assert_eq!(packet[3..5], [2 * number, count]);
        // One biome, 194 as a signed varint, then no border blocks.
        assert!(packet.ends_with(&[1, 0x84, 0x03, 0]));
    }
}
