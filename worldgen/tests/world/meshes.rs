//! Meshes on workers: the same bytes, edits, and the seams between levels of detail.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

use chunkboard::*;
use chunkboard_voxel::mesh::{Face, Mesh, Mesher, Part, Vertex};
use chunkboard_voxel::{Block, ColumnBuf, Digest, Lighter};
use chunkboard_worldgen::{BlockEdits, Generator, MeshStages, Settings, Stages};

use crate::common::block;

fn pipeline() -> (Pipeline, Generator, Stages, MeshStages) {
    let (mut pipeline, generator) =
        (Pipeline::builder("meshes"), Generator::new(Settings::default_preset()).unwrap());
    let stages = generator.add_stages(&mut pipeline);
    let meshes = generator.add_mesh_stages(&mut pipeline, stages);
    (pipeline.build().unwrap(), generator, stages, meshes)
}

fn digest(pos: ChunkPos, mesh: &Mesh) -> Digest {
    Digest::default()
        .and(bytemuck::bytes_of(&[pos.x, pos.z]))
        .and(bytemuck::cast_slice(mesh.as_words()))
}

#[test]
fn meshes_have_one_digest_for_any_number_of_workers() {
    let ((pipeline, .., meshes), area) = (pipeline(), Area::between((-4, -3), (2, 2)));
    for stage in [0, 1, 8].map(|level| meshes.levels[level]) {
        let alone = |seed| -> Digest {
            let mut evaluator = Evaluator::new(&pipeline, seed);
            area.positions().map(|pos| digest(pos, evaluator.get(stage, pos).unwrap())).sum()
        };
        let expected = alone(42);
        for workers in [1, 8, 16] {
            let pool = Pool::builder(pipeline.clone()).workers(workers).start().unwrap();
            let chunks =
                pool.world(42).stream(stage, area, Band::Idle).unwrap().map(Result::unwrap);
            assert_eq!(chunks.map(|it| digest(it.pos(), &it)).sum::<Digest>(), expected);
        }
        assert_ne!(alone(43), expected);
    }
}

#[test]
fn after_any_edits_meshes_equal_those_made_from_scratch() {
    let ((pipeline, generator, stages, meshes), area) = (pipeline(), Area::square((0, 0), 2));
    let (mut evaluator, mut rng) = (Evaluator::new(&pipeline, 42), fastrand::Rng::with_seed(1));
    let copy = |pos| (pos, ColumnBuf::from(evaluator.get(stages.merge, pos).unwrap()));
    let mut chunks: HashMap<_, _> = Area::square((0, 0), 3).positions().map(copy).collect();
    let pool = Pool::new(pipeline).unwrap();
    let world = pool.world(42);
    let mut stale = 0;
    let mut last = HashMap::new();
    for _ in 0..30 {
        let mut edits = BlockEdits::new();
        for _ in 0..rng.u32(1..4) {
            let [x, z] =
                [(); 2].map(|()| 16 * rng.i32(-1..2) + rng.choice([0, 1, 7, 8, 14, 15]).unwrap());
            let at = [x, generator.height_at(42, [x, z]) + rng.i32(-1..4), z];
            let block = block(
                rng.choice(["air", "stone", "glowstone", "glowstone", "water", "glass"]).unwrap(),
            );
            edits.set_block(at, block);
            chunks.get_mut(&ChunkPos::of_block(x, z)).unwrap().set(at, block);
        }
        world.edit(edits.into_edits(stages.merge)).unwrap();
        let columns: HashMap<_, _> =
            chunks.iter_mut().map(|(pos, it)| (*pos, it.to_column())).collect();
        let (mut lighter, mut mesher) = (Lighter::default(), Mesher::default());
        for pos in area.positions() {
            let around = std::array::from_fn(|it| {
                Some(&*columns[&pos.offset((it as i32 % 3 - 1, it as i32 / 3 - 1))])
            });
            let expected = digest(pos, mesher.mesh(&around, lighter.light_with_rim(&around, true)));
            assert_eq!(digest(pos, &world.get(meshes.levels[0], pos).unwrap()), expected, "{pos}");
            stale += usize::from(last.insert(pos, expected).is_some_and(|old| old != expected));
        }
    }
    assert!(stale > 60, "only {stale} meshes would have been wrong without remeshing");
}

#[test]
fn a_burst_of_edits_remeshes_what_it_touches_once_nearest_first() {
    let (pipeline, _, stages, meshes) = pipeline();
    let pool = Pool::builder(pipeline).workers(1).priority(Priority::Normal).start().unwrap();
    let world = pool.world(42);
    let _viewer = world.viewer((0, 0), [View::new(meshes.levels[0], 4)]).unwrap();
    let take = |count| {
        let mut order = Vec::new();
        while order.len() < count {
            assert!(pool.wait(Duration::from_secs(60)));
            pool.drain(DrainBudget::UNLIMITED, |it| {
                order.extend(if let Event::Ready(it) = it { Some(it.pos()) } else { None })
            });
        }
        order
    };
    take(81);
    let mut edits = BlockEdits::new();
    // In the corners of two chunks, so that their light reaches three more each.
    for (y, corner) in (100..200).zip([[48, 48], [0, 0]].into_iter().cycle()) {
        edits.set_block([corner[0], y, corner[1]], Block::STONE);
    }
    world.edit(edits.into_edits(stages.merge)).unwrap();
    let order = take(8);
    let square =
        |low| Area::between((low, low), (low + 1, low + 1)).positions().collect::<HashSet<_>>();
    assert_eq!(
        [&order[..4], &order[4..]].map(|it| it.iter().copied().collect::<HashSet<_>>()),
        [square(-1), square(2)]
    );
    world.get(meshes.levels[0], (4, 4)).unwrap();
    assert_eq!((pool.stats().stage("mesh").unwrap().tasks, pool.backlog()), (81 + 8, 0));
}

type Scene = BTreeMap<Tile, Vec<[Vertex; 4]>>;

/// The tile that shows a column, and the column's cell in it.
fn find(scene: &Scene, [x, z]: [i32; 2]) -> Option<(Tile, [i32; 2])> {
    let tile = |level| Tile { level, pos: ChunkPos::new(x >> (4 + level), z >> (4 + level)) };
    let tile = (0..9).map(tile).find(|it| scene.contains_key(it))?;
    Some((tile, [x, z].map(|axis| axis >> tile.level & 15)))
}

/// The spans of y of the quads that look `face` out of a cell.
fn spans(quads: &[[Vertex; 4]], [x, z]: [i32; 2], face: Face) -> impl Iterator<Item = [i32; 2]> {
    quads.iter().filter(move |it| it[0].face() == face).filter_map(move |quad| {
        let (low, high) = (quad[0].position(), quad[2].position());
        let over = |axis: usize, cell: i32| match face.normal()[axis] {
            0 => (low[axis]..high[axis]).contains(&cell),
            way => low[axis] == cell + way.max(0),
        };
        (over(0, x) && over(2, z)).then_some([low[1], high[1]])
    })
}

/// Walks every border between two levels. Wherever one side is solid and the other is not, the solid
/// side must have a wall. Returns the steps looked at, and those with a gap.
fn gaps(scene: &Scene, is_rock: &impl Fn([i32; 3]) -> bool) -> (usize, usize) {
    let (mut steps, mut gaps) = (0, 0);
    for &tile in scene.keys() {
        for (face, along) in [Face::West, Face::East, Face::North, Face::South]
            .into_iter()
            .flat_map(|it| (0..16).map(move |along| (it, along)))
        {
            let ([dx, _, dz], corner) = (face.normal(), tile.area().min());
            let axis = |first: i32, way: i32| {
                16 * first + [0, along << tile.level, (16 << tile.level) - 1][(way + 1) as usize]
            };
            let here = [axis(corner.x, dx), axis(corner.z, dz)];
            let there = [here[0] + dx, here[1] + dz];
            let Some((other, _)) = find(scene, there).filter(|it| it.0.level > tile.level) else {
                continue;
            };
            let back = Face::ALL.into_iter().find(|it| it.normal() == [-dx, 0, -dz]).unwrap();
            let [near, far] = [(tile, here, face), (other, there, back)].map(|(tile, at, face)| {
                let (quads, cell) = (&scene[&tile], find(scene, at).unwrap().1);
                let top =
                    spans(quads, cell, Face::Up).map(|it| it[0]).max().expect("a cell has no top");
                let walls: Vec<_> = spans(quads, cell, face).collect();
                let solid = |y| if tile.level == 0 { is_rock([at[0], y, at[1]]) } else { y < top };
                (-64..320)
                    .map(|y| (solid(y), walls.iter().any(|it| (it[0]..it[1]).contains(&y))))
                    .collect::<Vec<_>>()
            });
            steps += 1;
            gaps += usize::from(
                near.iter().zip(&far).any(|(a, b)| a.0 != b.0 && !if a.0 { a.1 } else { b.1 }),
            );
        }
    }
    (steps, gaps)
}

#[test]
fn no_crack_shows_between_levels() {
    let (pipeline, generator, stages, meshes) = pipeline();
    let pool = Pool::new(pipeline).unwrap();
    let world = pool.world(42);
    let mut horizon = Horizon::new(&world, meshes.levels).unwrap();
    horizon.set_rings(1);
    horizon.place(0, ChunkPos::new(-7, 11), [0.0; 3], 3).unwrap();
    let (mut all, mut shown) = (HashMap::new(), HashSet::new());
    while shown.is_empty() || horizon.missing() != [0; 9] {
        pool.wait(Duration::from_millis(10));
        pool.drain(DrainBudget::UNLIMITED, |event| {
            assert!(horizon.handle(event, |tile, chunk, _| drop(all.insert(tile, chunk))).is_none())
        });
        horizon.update(|tile, change| {
            assert!(matches!(change, TileChange::Show(())) && shown.insert(tile))
        });
    }
    let scene = |without_skirts: Option<u8>| -> Scene {
        let quads = |tile: &Tile| {
            let mesh = all[tile].get(meshes.levels[usize::from(tile.level)]).unwrap();
            [
                mesh.quads(Part::Solid),
                if without_skirts == Some(tile.level) { &[] } else { mesh.quads(Part::Skirt) },
            ]
            .concat()
        };
        shown.iter().map(|tile| (*tile, quads(tile))).collect()
    };
    let chunks = shown
        .iter()
        .filter(|it| it.level == 0)
        .map(|it| (it.pos, world.get(stages.merge, it.pos).unwrap()));
    let chunks: HashMap<_, _> = chunks.collect();
    let is_rock = |at: [i32; 3]| chunks[&ChunkPos::of_block(at[0], at[2])].block(at).is_opaque();

    let whole = scene(None);
    let (steps, found) = gaps(&whole, &is_rock);
    assert!(steps > 2000 && found == 0, "{found} gaps in {steps} steps");
    assert_eq!(whole.keys().map(|it| it.area().count()).sum::<u64>(), 25 << 16);
    for level in [0, 1, 8] {
        assert!(
            gaps(&scene(Some(level)), &is_rock).1 > 0,
            "level {level} has no gap without its skirts"
        );
    }

    // Far tiles are sampled, at the middle of each cell, and generate no chunk.
    let stats = pool.stats();
    // On a busy machine, the express worker may run a starved worker's task again.
    assert!((9 * 9..=9 * 9 + stats.reruns).contains(&stats.stage("merge").unwrap().tasks));
    for (tile, quads) in whole.iter().filter(|it| it.0.level > 0) {
        let top = spans(quads, [3, 9], Face::Up).next().unwrap()[0];
        let middle = [(tile.pos.x, 3), (tile.pos.z, 9)]
            .map(|(at, cell)| ((32 * at + 2 * cell + 1) << tile.level) / 2);
        assert!([1, 6].contains(&(top - generator.height_at(42, middle))), "{tile:?}");
    }
}
