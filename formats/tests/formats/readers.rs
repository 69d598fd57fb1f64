//! What we write, read by fastanvil and by PrismarineJS.

use std::path::Path;
use std::process::Command;

use chunkboard::*;
use chunkboard_formats::anvil::GameVersion;
use chunkboard_voxel::{Block, LightKind};
use fastanvil::{Chunk as _, HeightMode};
use serde_json::json;

use crate::common::*;

#[test]
fn fastanvil_reads_every_block_biome_and_height() {
    let (kit, folder, area) =
        (Kit::new(GameVersion::V1_21_1), tempfile::tempdir().unwrap(), Area::square((0, 0), 8));
    kit.save(folder.path(), area);
    let names: Vec<_> =
        (0..).map_while(Block::from_id).map(|it| format!("minecraft:{}", it.name())).collect();
    for ours in
        kit.pool.world(SEED).stream(kit.stages.merge, area, Band::Idle).unwrap().map(Result::unwrap)
    {
        let theirs: fastanvil::CurrentJavaChunk =
            fastnbt::from_bytes(&fastanvil_nbt(folder.path(), ours.pos())).unwrap();
        let tops = ours.heightmap(|it| it.blocks_motion() || it.has_fluid());
        for at @ [x, y, z] in places() {
            assert_eq!(
                theirs.block(x as usize, y as isize, z as usize).unwrap().name(),
                names[usize::from(ours.block(at).id())]
            );
            if (x | y | z) & 3 == 0 {
                let biome = theirs.biome(x as usize, y as isize, z as usize).unwrap();
                assert_eq!(
                    format!("{biome:?}").to_lowercase(),
                    ours.biome(at).name().replace('_', "")
                );
            }
            if y == 0 {
                assert_eq!(
                    theirs.surface_height(x as usize, z as usize, HeightMode::Trust),
                    isize::from(tops[z as usize][x as usize])
                );
            }
        }
    }
}

/// Writes what each chunk should hold, and its payloads.
fn write_expectations(kit: &Kit, folder: &Path, area: Area) {
    let (world, mut chunks) = (kit.pool.world(SEED), Vec::new());
    for pos in area.positions() {
        let (column, light) =
            (world.get(kit.stages.merge, pos).unwrap(), world.get(kit.stages.light, pos).unwrap());
        let levels = |at| LightKind::ALL.map(|kind| light.level(kind, at).unwrap());
        let blocks =
            places().flat_map(|at| [column.block(at).id().to_le_bytes(), levels(at)]).flatten();
        let file = |kind| folder.join(format!("{}.{}.{kind}", pos.x, pos.z));
        std::fs::write(file("blocks"), blocks.collect::<Vec<_>>()).unwrap();
        for (kind, stage) in
            [("java", kit.java[0]), ("wire", kit.java[1]), ("bedrock", kit.bedrock)]
        {
            std::fs::write(file(kind), &*world.get(stage, pos).unwrap()).unwrap();
        }
        let biomes: Vec<_> = (0..24).flat_map(|it| column.biomes(it)).map(|it| it.name()).collect();
        let entities: Vec<_> = column
            .block_entities()
            .map(|it| json!({ "at": it.at, "id": it.id, "data": it.data }))
            .collect();
        chunks.push(json!({ "x": pos.x, "z": pos.z, "biomes": biomes, "entities": entities, "ticks": column.fluid_ticks().count() }));
    }
    let states: Vec<_> = (0..).map_while(Block::from_id).map(|it| it.to_string()).collect();
    std::fs::write(
        folder.join("expected.json"),
        json!({ "states": states, "chunks": chunks }).to_string(),
    )
    .unwrap();
}

#[test]
#[ignore = "needs npm ci"]
fn prismarine_reads_every_block_biome_light_value_and_block_entity() {
    npm("prismarine-chunk");
    let read = |version: GameVersion, radius, spoil: bool| {
        let (kit, folder, area) =
            (Kit::new(version), tempfile::tempdir().unwrap(), Area::square((0, 0), radius));
        kit.save(&folder.path().join("world"), area);
        write_expectations(&kit, folder.path(), area);
        if spoil {
            let path = folder.path().join("0.0.blocks");
            let mut bytes = std::fs::read(&path).unwrap();
            (bytes[4000], bytes[8002]) = (bytes[4000] ^ 2, bytes[8002] ^ 1);
            std::fs::write(path, bytes).unwrap();
        }
        let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/prismarine.js");
        let output = Command::new("node")
            .arg(script)
            .arg(folder.path())
            .arg(version.to_string())
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap()
    };
    let all = read(GameVersion::V1_21_1, 8, false);
    assert_eq!(
        (&all["chunks"], &all["wrong"]),
        (&json!(289), &json!({ "anvil": 0, "java": 0, "bedrock": 0 }))
    );
    assert!(all["entities"].as_u64() > Some(5) && all["ticks"].as_u64() > Some(5));
    assert_eq!(read(GameVersion::V1_21_11, 2, false)["wrong"]["anvil"], 0);
    // One block and one light value are planted.
    assert_eq!(
        read(GameVersion::V1_21_1, 0, true)["wrong"],
        json!({ "anvil": 2, "java": 2, "bedrock": 1 })
    );
}
