//! Region files that the game wrote.

use std::collections::HashMap;

use chunkboard::ChunkPos;
use chunkboard_voxel::{Digest, LightKind, Lighter};
use fastanvil::{Chunk as _, CompressionScheme};

use crate::common::*;

#[test]
#[ignore = "needs npm ci"]
fn worlds_from_1_18_on_are_read_and_older_ones_refused_by_name() {
    for version in ["1.18.2", "1.19.4", "1.20.6", "1.21.1"] {
        let world = game_world(version);
        let chunks = read_all(world.path()).unwrap();
        assert!(!chunks.is_empty() && (version != "1.21.1" || chunks.len() == 16));
        for (pos, ours) in chunks.iter().take(16) {
            let theirs: fastanvil::CurrentJavaChunk =
                fastnbt::from_bytes(&fastanvil_nbt(world.path(), *pos)).unwrap();
            for at @ [x, y, z] in places() {
                let name = &theirs.block(x as usize, y as isize, z as usize).unwrap().name()[10..];
                assert_eq!(
                    ours.column().block(at).name(),
                    if name == "grass" { "short_grass" } else { name }
                );
            }
        }
    }
    for version in ["1.8.9", "1.12.2", "1.13.2", "1.16", "1.17.1"] {
        let error = read_all(game_world(version).path()).unwrap_err().to_string();
        assert!(
            error.contains("before Minecraft 1.18")
                && error.contains("opening the world in the game"),
            "{error}"
        );
    }
}

#[test]
#[ignore = "needs npm ci"]
fn every_compression_and_external_files_give_the_same_chunks() {
    let world = game_world("1.21.1");
    let digest =
        || read_all(world.path()).map(|all| all.iter().map(|it| it.1.digest()).sum::<Digest>());
    let (expected, pos) = (digest().unwrap(), read_all(world.path()).unwrap()[0].0);
    let nbt = fastanvil_nbt(world.path(), pos);
    let mut gzip = vec![0; nbt.len()];
    let len = libdeflater::Compressor::default().gzip_compress(&nbt, &mut gzip).unwrap();
    let mut lz4 = Vec::new();
    std::io::Write::write_all(&mut lz4_java_wrc::Lz4BlockOutput::new(&mut lz4), &nbt).unwrap();
    let store = |scheme, bytes: &[u8]| {
        fastanvil_region(world.path(), pos)
            .write_compressed_chunk(pos.x as usize, pos.z as usize, scheme, bytes)
            .unwrap()
    };
    for (scheme, bytes) in [
        (CompressionScheme::Lz4, &lz4[..]),
        (CompressionScheme::Gzip, &gzip[..len]),
        (CompressionScheme::Uncompressed, &nbt),
    ] {
        store(scheme, bytes);
        assert_eq!(digest().unwrap(), expected);
    }

    let path = world.path().join("region/r.0.0.mca");
    let mark = |compression| {
        let mut file = std::fs::read(&path).unwrap();
        let entry =
            u32::from_be_bytes(file[4 * (pos.x + 32 * pos.z) as usize..][..4].try_into().unwrap());
        file[(entry >> 8) as usize * 4096 + 4] = compression;
        std::fs::write(&path, file).unwrap();
    };
    mark(128 + 1);
    assert!(digest().unwrap_err().to_string().contains(".mcc"));
    std::fs::write(path.with_file_name(format!("c.{}.{}.mcc", pos.x, pos.z)), &gzip[..len])
        .unwrap();
    std::fs::write(path.with_file_name("r.5.5.mca"), []).unwrap();
    assert_eq!(digest().unwrap(), expected);
    mark(127);
    assert!(digest().unwrap_err().to_string().contains("custom compression"));
}

#[test]
#[ignore = "needs npm ci"]
fn relighting_the_games_chunks_gives_the_games_light() {
    let world = game_world("1.21.1");
    let chunks: HashMap<ChunkPos, _> = read_all(world.path()).unwrap().into_iter().collect();
    let (mut compared, mut wrong, mut partial) = (0, Vec::new(), 0);
    for (pos, chunk) in &chunks {
        let around = std::array::from_fn(|at| {
            chunks.get(&pos.offset((at as i32 % 3 - 1, at as i32 / 3 - 1))).map(|it| it.column())
        });
        if around.iter().all(Option::is_some) {
            let light = Lighter::default().light(&around, true).to_boxed();
            for at in places() {
                let [ours, theirs] = [&*light, chunk.light()]
                    .map(|it| LightKind::ALL.map(|kind| it.level(kind, at).unwrap()));
                wrong.extend((ours != theirs).then(|| {
                    format!("{pos} {at:?} {}: {ours:?}, not {theirs:?}", chunk.column().block(at))
                }));
                (compared, partial) = (
                    compared + 1,
                    partial + usize::from(theirs.iter().any(|it| (1..15).contains(it))),
                );
            }
        }
    }
    eprintln!(
        "{} of {compared} blocks differ; {partial} are lit in part: {:#?}",
        wrong.len(),
        &wrong[..wrong.len().min(12)]
    );
    assert!(compared >= 4 * 384 * 256 && partial > 1000 && wrong.len() * 1000 <= compared);
}
