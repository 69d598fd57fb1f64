//! Worlds and packets for each release.

use std::path::Path;
use std::process::Command;

use chunkboard::*;
use chunkboard_formats::anvil::{self, Access, AnvilWorld, Encoder, GameVersion, WorldSpec};
use chunkboard_formats::bedrock::{self, Form};
use chunkboard_formats::java::{self, Framing};
use chunkboard_voxel::nbt::{Tag, Value, Writer};
use chunkboard_voxel::*;
use chunkboard_worldgen::BlockEdits;
use fastanvil::Chunk as _;
use serde_json::json;

use crate::common::*;

const POS: ChunkPos = ChunkPos::new(-2, 3);

/// Every state and biome of a release, a chest with a secret, and a sign.
fn everything(release: Release) -> (Box<Column>, Box<Light>) {
    let mut chunk = ColumnBuf::new(Height::OVERWORLD);
    places().zip(release.states()).for_each(|(at, &state)| chunk.set(at, state));
    places()
        .skip(50_000)
        .zip(release.states().iter().rev().step_by(90).take(99))
        .for_each(|(at, &state)| chunk.set(at, state));
    for (section, kinds) in [(0, 64), (1, 5)] {
        chunk.set_biomes(
            section,
            &std::array::from_fn(|at| {
                Biome::from_id((release.biomes() - 1 - at % kinds) as u8).unwrap()
            }),
        );
    }
    let (mut chest, mut sign) = (Writer::default(), Writer::default());
    chest.list("Items", Tag::Compound, 1).string("id", "minecraft:secret").end().end();
    sign.compound("front_text")
        .list("messages", Tag::String, 2)
        .text("\"Ferry\"")
        .text(r#"{"text":"2","bold":true}"#)
        .end()
        .end();
    for (at, name, id, data) in [
        ([1, 200, 2], "chest", "minecraft:chest", &chest.0),
        ([3, 201, 4], "oak_sign", "minecraft:sign", &sign.0),
    ] {
        chunk.set(at, block(name));
        assert!(chunk.add_entity(BlockEntity { at, id, data }));
    }
    chunk.set_data_version(3955);
    let column = chunk.to_column();
    let light = Lighter::default().light(&[Some(&*column); 9], true).to_boxed();
    (column, light)
}

#[test]
#[ignore = "needs npm ci"]
fn prismarine_reads_the_packets_of_each_release_that_it_knows() {
    npm("prismarine-chunk");
    let (folder, mut cases) = (tempfile::tempdir().unwrap(), Vec::new());
    for release in Release::all() {
        let (column, light) = everything(release);
        let write = |kind, bytes: &[u8]| {
            std::fs::write(folder.path().join(format!("{release}.{kind}")), bytes).unwrap()
        };
        write(
            "java",
            java::Encoder::default()
                .encode_for(release, POS, &column, &light, Framing::Plain)
                .unwrap(),
        );
        write("hashed", bedrock::Encoder::default().encode_as(Form::Hashed, POS, &column).unwrap());
        write(
            "pieces",
            bedrock::Encoder::default().encode_as(Form::SubChunks, POS, &column).unwrap(),
        );
        let levels = |at| LightKind::ALL.map(|kind| light.level(kind, at).unwrap());
        write(
            "blocks",
            &places()
                .flat_map(|at| [column.block(at).id().to_le_bytes(), levels(at)])
                .flatten()
                .collect::<Vec<_>>(),
        );
        let biomes: Vec<_> = (0..24).flat_map(|it| column.biomes(it)).map(|it| it.name()).collect();
        cases.push(json!({ "release": release, "protocol": release.protocol(), "dataVersion": release.data_version(), "biomes": biomes }));
    }
    let states: Vec<_> = (0..).map_while(Block::from_any_id).map(|it| it.to_string()).collect();
    std::fs::write(
        folder.path().join("expected.json"),
        json!({ "states": states, "cases": cases }).to_string(),
    )
    .unwrap();
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/releases.js");
    let output = Command::new("node").arg(script).arg(folder.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let read: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(read, json!({ "java": 9, "wrong": 0, "planted": 2, "bedrockWrong": 0 }));
}

fn create(folder: &Path, version: GameVersion) -> AnvilWorld {
    let mut spec = WorldSpec::new(SEED, Height::OVERWORLD, ());
    spec.game_version = version;
    AnvilWorld::create(folder, &spec, Access::Exclusive, || [0; 3]).unwrap()
}

#[test]
fn every_state_of_a_version_is_saved_and_read_back_and_signs_suit_it() {
    for name in ["1.21.1", "1.21.11", "26.1", "26.2", "26.3"] {
        let (version, folder): (GameVersion, _) =
            (name.parse().unwrap(), tempfile::tempdir().unwrap());
        let ((column, light), world) =
            (everything(version.release()), create(folder.path(), version));
        let nbt = Encoder::default().nbt(version, POS, &column, &light).to_vec();
        world.write(POS, &[&[3], &nbt[..]].concat()).unwrap();
        let saved = world.read(POS).unwrap().unwrap();
        assert_eq!(saved.digest(), Digest::of([POS.x, POS.z], &column, &light));
        assert!((0..24).all(|it| saved.column().biomes(it) == column.biomes(it)));
        assert_eq!(world.region_folder().ends_with("overworld/region"), name.starts_with("26"));
        assert_eq!(
            folder.path().join("data/minecraft/world_gen_settings.dat").exists(),
            name.starts_with("26")
        );

        let tags: serde_json::Value = fastnbt::from_bytes(
            &[&[10, 0, 0], saved.column().block_entities().last().unwrap().data].concat(),
        )
        .unwrap();
        let first = if name == "1.21.1" { json!("\"Ferry\"") } else { json!({ "text": "Ferry" }) };
        assert_eq!(tags["front_text"]["messages"][0], first);
        if name != "26.3" {
            let theirs: fastanvil::CurrentJavaChunk = fastnbt::from_bytes(&nbt).unwrap();
            for at @ [x, y, z] in places() {
                let name = theirs.block(x as usize, y as isize, z as usize).unwrap().name();
                assert_eq!(&name[10..], version.release().block_name(column.block(at)));
            }
        }
    }
}

#[test]
fn a_block_that_a_version_lacks_is_refused_by_name() {
    let (column, light) = everything("1.21.4".parse().unwrap());
    let mut encoder = java::Encoder::default();
    let packet = encoder.encode_for(Release::default(), POS, &column, &light, Framing::Plain);
    for error in [packet.unwrap_err(), Encoder::check(GameVersion::V1_21_1, &column).unwrap_err()] {
        assert!(
            error.to_string().starts_with("Java Edition 1.21.1 lacks the block pale_oak"),
            "{error}"
        );
    }
}

#[test]
fn a_chunk_that_the_game_has_upgraded_is_edited_and_saved_in_its_version() {
    let (kit, folder) = (Kit::new(GameVersion::default()), tempfile::tempdir().unwrap());
    let ((column, light), files) = (everything(Release::at(5023)), kit.create(folder.path()));
    files.write(POS, Encoder::default().encode(GameVersion::V26_3, POS, &column, &light)).unwrap();
    let before = files.read(POS).unwrap().unwrap();
    let (world, mut edits) = (kit.open(files), BlockEdits::new());
    edits.set_block([-32, 300, 48], block("barrel")).set_block([-31, 300, 48], block("red_bed"));
    world.edit(edits.into_edits(kit.stages.merge)).unwrap();
    world.save().unwrap();

    let nbt = fastanvil_nbt(folder.path(), POS);
    assert_eq!(Value::root(&nbt).unwrap().get("DataVersion").unwrap().int(), Some(5023));
    let after = AnvilWorld::open(folder.path()).unwrap().read(POS).unwrap().unwrap();
    assert_eq!(
        places().filter(|&at| before.column().block(at) != after.column().block(at)).count(),
        2
    );
    // From 26.2 on a bed has no block entity.
    let barrel =
        BlockEntity { at: [0, 300, 0], id: "minecraft:barrel", data: BlockEntity::NO_DATA };
    assert!(after.column().block_entities().eq(before.column().block_entities().chain([barrel])));
}

#[test]
fn of_shards_that_create_one_world_with_several_seeds_one_does() {
    for _ in 0..20 {
        let folder = tempfile::tempdir().unwrap();
        let create = |seed| {
            AnvilWorld::create(
                folder.path(),
                &WorldSpec::new(seed, Height::OVERWORLD, ()),
                Access::Shared,
                || [0; 3],
            )
        };
        let made: Vec<Result<_, anvil::Error>> = std::thread::scope(|scope| {
            [1, 2, 3, 4]
                .map(|seed| scope.spawn(move || create(seed)))
                .map(|it| it.join().unwrap())
                .into()
        });
        assert_eq!(made.iter().flatten().count(), 1);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn the_game_stays_locked_out_when_the_lock_file_is_read() {
    let folder = tempfile::tempdir().unwrap();
    let (world, path) =
        (create(folder.path(), GameVersion::default()), folder.path().join("session.lock"));
    std::fs::read(&path).unwrap();
    let script =
        "import fcntl, sys; fcntl.lockf(open(sys.argv[1], 'w'), fcntl.LOCK_EX | fcntl.LOCK_NB)";
    let can_lock = || {
        Command::new("python3").args(["-c", script]).arg(&path).output().unwrap().status.success()
    };
    assert!(!can_lock());
    drop(world);
    assert!(can_lock());
}
