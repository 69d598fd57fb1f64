//! What must hold of every jigsaw structure, on the example's hamlets.

use std::collections::BTreeSet;

use chunkboard::{Area, Band, ChunkPos, Evaluator, Pool};
use chunkboard_structures::{Bounds, Piece, Structures};
use chunkboard_voxel::Digest;
use serde_json::json;

use crate::common::*;

/// The first fault. Only a lamp, which stands on a lane, may lie within an earlier piece.
fn fault(boxes: &[Bounds], [x, y, z]: [i32; 3], distance: i32) -> Option<String> {
    let room =
        Bounds { min: [x, y, z].map(|it| it - distance), max: [x, y, z].map(|it| it + distance) };
    let is_lamp = |it: &Bounds| it.min[0] == it.max[0];
    boxes.iter().enumerate().find_map(|(nth, piece)| {
        let mut earlier = boxes[..nth].iter().filter(|it| it.meets(*piece));
        match earlier.find(|it| !is_lamp(piece) || is_lamp(it) || !it.holds(*piece)) {
            Some(other) => Some(format!("{piece:?} overlaps {other:?}")),
            None => (nth > 0 && !room.holds(*piece)).then(|| format!("{piece:?} leaves {room:?}")),
        }
    })
}

#[test]
fn pieces_never_overlap_and_stay_within_their_distance() {
    let mut pieces = 0;
    for seed in 0..12 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let distance = rng.i32(10..70);
        let keys = json!({"size": rng.i32(1..=20), "max_distance_from_center": distance, "use_expansion_hack": seed % 3 > 0});
        let structures = layered(vec![changed(HAMLET, keys)]).unwrap();
        let mut planner = structures.planner(rng.i64(..));
        for site in planner.sites(Area::square((rng.i32(-99_999..99_999), 0), 24), |_| true) {
            let start = planner.start(&site).unwrap();
            let boxes: Vec<_> = start.pieces().iter().map(Piece::bounds).collect();
            assert_eq!(fault(&boxes, site.position(), distance), None, "seed {seed}");
            pieces += boxes.len();
        }
    }
    assert!(pieces > 2000, "{pieces}");
}

#[test]
fn a_doubled_piece_and_a_stray_one_are_caught() {
    let structures = example();
    let site = &sites(&structures, 7, 30)[0];
    let start = structures.planner(7).start(site).unwrap();
    let boxes: Vec<_> = start.pieces().iter().map(Piece::bounds).collect();
    assert!(
        fault(&[&boxes[..], &boxes[1..2]].concat(), site.position(), 40)
            .unwrap()
            .contains("overlaps")
    );
    assert!(fault(&boxes, site.position(), 4).unwrap().contains("leaves"));
}

#[test]
fn the_example_uses_every_template_and_each_hamlet_one_kind_of_home() {
    let (structures, mut seen) = (example(), BTreeSet::new());
    for site in sites(&structures, 7, 50) {
        let text = format!("{:?}", saved_pieces(&structures, 7, &site));
        let names = ["square", "lane", "fork", "end", "lamp", "cabin", "tower", "flag"];
        seen.insert(names.map(|name| text.contains(&format!("\"isles:hamlet/{name}\""))));
    }
    assert!((0..8).all(|nth| seen.iter().any(|it| it[nth])), "{seen:?}");
    assert!(seen.iter().any(|it| it[5] && !it[6]), "every hamlet has towers");
}

fn digest(structures: &Structures, workers: usize, bounds: Option<Area>) -> Digest {
    let mut pipeline = chunkboard::Pipeline::builder("hamlets");
    bounds.map(|it| pipeline.bounds(it.min(), it.max()));
    let stages = structures.add_stages(&mut pipeline);
    let all = pipeline.stage("all").reads(stages.starts, 0).reads(stages.references, 0);
    let all = all.reads(stages.terrain.carvers, 0).plain(move |task, out: &mut Digest| {
        let ChunkPos { x, z, .. } = task.pos();
        *out = Digest::default()
            .and(bytemuck::bytes_of(&[x, z]))
            .and(task.input(stages.starts, (0, 0))?)
            .and(bytemuck::cast_slice(task.input(stages.references, (0, 0))?))
            .and(bytemuck::cast_slice(task.input(stages.terrain.carvers, (0, 0))?.as_words()));
        Ok(())
    });
    let pool = Pool::builder(pipeline.build().unwrap()).workers(workers).start().unwrap();
    let chunks = pool.world(7).stream(all, around_a_hamlet(), Band::Idle).unwrap();
    chunks.map(|it| *it.unwrap()).sum()
}

fn around_a_hamlet() -> Area {
    Area::square(sites(&example(), 7, 30)[0].chunk(), 4)
}

#[test]
fn workers_vectors_bounds_and_a_copy_of_the_files_change_nothing() {
    let first = digest(&example(), 1, None);
    assert_eq!(digest(&example(), 8, None), first);
    assert_eq!(digest(&example().without_simd(), 2, None), first);
    assert_eq!(digest(&example(), 2, Some(around_a_hamlet())), first);
    let original = example();
    let sent = serde_json::from_str(&serde_json::to_string(original.packs()).unwrap()).unwrap();
    let copy = Structures::new(&sent, original.terrain()).unwrap();
    assert_eq!((digest(&copy, 2, None), copy.hash()), (first, original.hash()));
    assert_ne!(
        digest(&layered(vec![changed(HAMLET, json!({"size": 2}))]).unwrap(), 2, None),
        first
    );
}

#[test]
fn a_start_is_laid_out_once_and_only_for_a_chunk_that_it_can_touch() {
    let sparse =
        json!({"placement": {"type": "random_spread", "salt": 1, "spacing": 60, "separation": 40}});
    let structures = layered(vec![changed(HAMLETS, sparse)]).unwrap();
    let (pipeline, stages) = pipeline(&structures);
    let home = sites(&structures, 7, 200)[0].chunk();
    let pool = Pool::builder(pipeline).workers(1).start().unwrap();
    let world = pool.world(7);

    // The game would read the hamlet's start from here.
    world.get(stages.terrain.noise, home.offset((5, 0))).unwrap();
    assert_eq!(structures.assemblies(), 0);
    let tasks = |name: &str| pool.stats().stages.iter().find(|it| it.name == name).unwrap().tasks;
    assert!(tasks("bending") <= 1 && tasks("starts") == 0);

    let references = world.stream(stages.references, Area::square(home, 8), Band::Idle).unwrap();
    assert!(references.map(|it| it.unwrap().len()).sum::<usize>() > 9);
    world.get(stages.starts, home).unwrap();
    world.get(stages.terrain.noise, home).unwrap();
    assert_eq!(structures.assemblies(), 1);
}

#[test]
fn a_chunk_refers_to_just_the_starts_whose_grown_box_meets_it() {
    let structures = example();
    let (pipeline, stages) = pipeline(&structures);
    let (mut planner, mut evaluator) = (structures.planner(3), Evaluator::new(&pipeline, 3));
    let starts: Vec<_> =
        sites(&structures, 3, 28).iter().map(|it| planner.start(it).unwrap()).collect();
    let mut count = 0;
    for pos in Area::square((0, 0), 20).positions() {
        let (x, z) = (16 * pos.x, 16 * pos.z);
        let near = Bounds { min: [x - 12, -999, z - 12], max: [x + 27, 999, z + 27] };
        let wanted = starts.iter().filter(|it| it.bounds().meets(near)).map(|it| it.chunk());
        let found = evaluator.get(stages.references, pos).unwrap().iter().map(|it| it.chunk());
        let sorted = |all: Vec<ChunkPos>| BTreeSet::from_iter(all.iter().map(|it| [it.x, it.z]));
        let wanted = sorted(wanted.collect());
        assert_eq!(sorted(found.collect()), wanted, "{pos}");
        count += wanted.len();
    }
    assert!(count > 100);
}

#[test]
fn worlds_of_other_seeds_on_the_same_worker_do_not_mix() {
    let (pipeline, stages) = pipeline(&example());
    let pool = Pool::builder(pipeline).workers(1).start().unwrap();
    for seed in (0..4).chain(0..2) {
        let alone = example();
        let site = &sites(&alone, seed, 30)[0];
        let shared = compound(&pool.world(seed).get(stages.starts, site.chunk()).unwrap());
        assert_eq!(children(&shared[site.name()]), saved_pieces(&alone, seed, site));
    }
}
