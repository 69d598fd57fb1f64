//! Saving, the choice of compressor, meshes, and batches of block entities.

use std::hint::black_box;
use std::time::Instant;

use chunkboard::{Area, Evaluator, Event, Pipeline};
use chunkboard_formats::anvil::{self, Access, AnvilWorld, GameVersion, WorldSpec};
use chunkboard_voxel::{BlockEntity, Height, group_by_chunk};
use chunkboard_worldgen::{Generator, Settings, Stages};

use crate::report::{Report, Subject, millis};
use crate::world::{batch_pool, generate};

pub fn run(report: &mut Report) -> anyhow::Result<()> {
    let mut pipeline = Pipeline::builder("saved");
    let stages = Generator::new(Settings::default_preset())?.add_stages(&mut pipeline);
    anvil::add_stage(&mut pipeline, stages.merge, stages.light, GameVersion::default());
    let pipeline = pipeline.build()?;
    if report.wants("saving") {
        saving(report, &pipeline)?;
    }
    if report.wants("compressor") {
        compressors(report, &pipeline, stages)?;
    }
    if report.wants("meshing") {
        crate::meshing::run(report, &pipeline, stages)?;
    }
    if report.wants("cold-start") {
        crate::horizon::run(report)?;
    }
    if report.wants("edits") {
        crate::edits::run(report)?;
    }
    batches(report)
}

fn saving(report: &mut Report, pipeline: &Pipeline) -> anyhow::Result<()> {
    let (pool, radius) = (batch_pool(pipeline.clone()).start()?, report.size(32, 64));
    let saved = || {
        let (folder, start, mut written) = (tempfile::tempdir()?, Instant::now(), Ok(()));
        let world = AnvilWorld::create(
            folder.path(),
            &WorldSpec::new(42, Height::OVERWORLD, ()),
            Access::Exclusive,
            || [0; 3],
        )?;
        let mut committed = start;
        generate(&pool, "anvil", radius, |event| {
            if let (Event::Ready(chunk), true) = (event, written.is_ok()) {
                written = world.write(chunk.pos(), chunk.bytes().unwrap_or_default());
                // As the command line does.
                if written.is_ok() && millis(committed) > 1000.0 {
                    (written, committed) = (world.commit(), Instant::now());
                }
            }
        })?;
        written.and(world.commit())?;
        Ok(Area::square((0, 0), radius).count() as f64 / start.elapsed().as_secs_f64())
    };
    let subjects: Vec<Subject<'_, f64>> = vec![
        ("chunkboard", Box::new(saved)),
        ("unsaved", Box::new(|| Ok(generate(&pool, "light", radius, drop)?.0))),
    ];
    report.compare(("saving", "chunks_per_second"), 3, subjects)
}

fn compressors(report: &mut Report, pipeline: &Pipeline, stages: Stages) -> anyhow::Result<()> {
    let (mut evaluator, mut encoder, mut chunks) =
        (Evaluator::new(pipeline, 42), anvil::Encoder::default(), Vec::new());
    for pos in Area::between((-60, 0), (60, 0)).positions() {
        let light = evaluator.get(stages.light, pos)?.to_boxed();
        chunks.push(
            encoder
                .nbt(GameVersion::default(), pos, evaluator.get(stages.merge, pos)?, &light)
                .to_vec(),
        );
    }
    type Compress = Box<dyn FnMut(&[u8], &mut [u8]) -> usize>;
    let libdeflate = |level| -> Compress {
        let mut compressor = libdeflater::Compressor::new(
            libdeflater::CompressionLvl::new(level).unwrap_or_default(),
        );
        Box::new(move |nbt, out| compressor.zlib_compress(nbt, out).unwrap_or(0))
    };
    let zlib_rs = |level| -> Compress {
        Box::new(move |nbt, out| {
            zlib_rs::compress_slice(out, nbt, zlib_rs::DeflateConfig::new(level)).0.len()
        })
    };
    let miniz: Compress =
        Box::new(|nbt, _| miniz_oxide::deflate::compress_to_vec_zlib(nbt, 1).len());
    let all = [
        ("libdeflate-1", libdeflate(1)),
        ("libdeflate-6", libdeflate(6)),
        ("zlib-rs-1", zlib_rs(1)),
        ("zlib-rs-2", zlib_rs(2)),
        ("miniz_oxide-1", miniz),
    ];
    let subjects = all.into_iter().map(|(name, mut compress)| -> Subject<'_, [f64; 3]> {
        let (chunks, mut out) = (&chunks, vec![0; 1 << 20]);
        (
            name,
            Box::new(move || {
                let start = Instant::now();
                let lengths: Vec<_> = chunks.iter().map(|nbt| compress(nbt, &mut out)).collect();
                let on_disk =
                    lengths.iter().map(|it| (it + 5).next_multiple_of(4096)).sum::<usize>();
                Ok([1e3 * millis(start), lengths.iter().sum::<usize>() as f64, on_disk as f64]
                    .map(|it| it / chunks.len() as f64))
            }),
        )
    });
    for (subject, taken) in report.alternate(5, subjects.collect())? {
        for (index, metric) in
            ["us_per_chunk", "bytes_per_chunk", "disk_bytes_per_chunk"].into_iter().enumerate()
        {
            report.add("compressor", subject, metric, taken.iter().map(|it| it[index]));
        }
    }
    Ok(())
}

fn batches(report: &mut Report) -> anyhow::Result<()> {
    for (chunks, each) in
        [0, 1, 16, 64, 256].into_iter().flat_map(|chunks| [(chunks, 12), (chunks, 48)])
    {
        let chunk = |number: i32| [number % 16 - 8, number / 16 - 8];
        let entity = |nth: i32| {
            let [x, z] = chunk(nth % chunks);
            BlockEntity {
                at: [16 * x + nth % 13, nth / chunks, 16 * z + nth % 7],
                id: "minecraft:chest",
                data: BlockEntity::NO_DATA,
            }
        };
        let entities: Vec<_> = (0..chunks * each).map(entity).collect();
        let time = |group: &dyn Fn() -> usize| {
            let start = Instant::now();
            anyhow::ensure!(
                (0..20).all(|_| black_box(group()) == entities.len()),
                "entities were lost"
            );
            Ok(millis(start) * 1e3 / 20.0)
        };
        let grouped = || {
            black_box(group_by_chunk(black_box(&entities), |it| it.at))
                .iter()
                .map(|it| it.1.len())
                .sum()
        };
        let scan = |number| {
            black_box(
                entities
                    .iter()
                    .filter(|it| [it.at[0] >> 4, it.at[2] >> 4] == chunk(number))
                    .collect::<Vec<_>>(),
            )
            .len()
        };
        let subjects: Vec<Subject<'_, f64>> = vec![
            ("chunkboard", Box::new(|| time(&grouped))),
            ("scan-per-chunk", Box::new(|| time(&|| (0..chunks).map(scan).sum()))),
        ];
        let case = format!("batch-{chunks}x{each}");
        if report.wants(&case) {
            report.compare((&case, "us"), 5, subjects)?;
        }
    }
    Ok(())
}
