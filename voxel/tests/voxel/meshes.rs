//! Meshes and collision shapes against a look at every face of every block.

use std::collections::BTreeMap;

use chunkboard_voxel::mesh::*;
use chunkboard_voxel::*;

use crate::common::*;

/// A face of one block of the middle chunk: its part, what it shows, and the light at its corners.
type Faces = BTreeMap<([i32; 3], Face), (Part, Block, [[u8; 2]; 4])>;

/// The shared worlds, with single blocks of every shape strewn about.
fn strewn(seed: u64) -> Vec<Box<Column>> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let names =
        ["air", "stone", "dirt", "water", "glass", "poppy", "snow", "kelp", "oak_slab", "torch"];
    let strew = |column: Box<Column>| {
        let (mut chunk, top) =
            (ColumnBuf::from(&*column), if seed.is_multiple_of(2) { 48 } else { 16 });
        for _ in 0..[0, 100, 4000][seed as usize % 3] {
            let at = [rng.i32(0..16), rng.i32(-16..top), rng.i32(0..16)];
            chunk.set(at, rng.choice(names).unwrap().parse().unwrap());
        }
        chunk.to_column()
    };
    world(seed).into_iter().map(strew).collect()
}

fn around(chunks: &[Box<Column>]) -> [Option<&Column>; 9] {
    std::array::from_fn(|it| Some(&*chunks[(1 + it / 3) * 5 + 1 + it % 3]))
}

fn places() -> impl Iterator<Item = [i32; 3]> {
    (0..256 * TALL).map(|it| [it % 16, it / 256 - 16, it / 16 % 16])
}

fn plus(a: [i32; 3], b: [i32; 3]) -> [i32; 3] {
    [0, 1, 2].map(|axis| a[axis] + b[axis])
}

/// The two axes that lie in a face.
fn across(face: Face) -> [usize; 2] {
    let mut axes = (0..3).filter(|&axis| face.normal()[axis] == 0);
    [(); 2].map(|()| axes.next().unwrap())
}

fn naive(chunks: &[Box<Column>]) -> Faces {
    let block = |[x, y, z]: [i32; 3]| match y {
        ..-16 => Block::STONE,
        _ => chunks[((z + 32) / 16 * 5 + (x + 32) / 16) as usize].block([x, y, z]),
    };
    let weight = |it: Block| {
        [it.is_opaque(), it.collides(), it.has_fluid()]
            .iter()
            .position(|&is| is)
            .map_or(0, |at| 3 - at)
    };
    let levels = LightKind::ALL.map(|kind| flood(chunks, kind));
    let mut faces = Faces::new();
    for (at, face) in places().flat_map(|at| Face::ALL.map(|face| (at, face))) {
        let front = plus(at, face.normal());
        if weight(block(at)) > weight(block(front)) {
            let [u, v] = across(face);
            let light = [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(du, dv)| {
                let cells = [(-1, -1), (0, -1), (-1, 0), (0, 0)].map(|(eu, ev)| {
                    let mut cell = plus(front, [32, 0, 32]);
                    (cell[u], cell[v]) = (cell[u] + du + eu, cell[v] + dv + ev);
                    index(cell)
                });
                levels
                    .each_ref()
                    .map(|all| cells.iter().flatten().map(|&it| all[it]).max().unwrap())
            });
            let shown = if face == Face::Up && block(front).name() == "snow" { front } else { at };
            let part = if weight(block(at)) == 1 { Part::Fluid } else { Part::Solid };
            faces.insert((at, face), (part, block(shown), light));
        }
    }
    faces
}

/// The faces that the quads of some parts cover, each once, with their light interpolated.
fn covered(mesh: &Mesh, parts: &[Part]) -> Faces {
    let mut faces = Faces::new();
    for (part, quad) in
        parts.iter().flat_map(|&part| mesh.quads(part).iter().map(move |it| (part, it)))
    {
        let (face, corners) = (quad[0].face(), quad.map(Vertex::position));
        let indices: Vec<_> = Mesh::indices(1).map(|it| corners[it as usize]).collect();
        for [a, b, c] in indices.as_chunks().0 {
            let [e, f] = [b, c].map(|to| plus(*to, a.map(|it| -it)));
            let cross = [(1, 2), (2, 0), (0, 1)].map(|(i, j)| (e[i] * f[j] - e[j] * f[i]).signum());
            assert_eq!(cross, face.normal(), "a triangle is wound the wrong way");
        }
        let ([u, v], low, high) = (across(face), corners[0], corners[2]);
        let size = [high[u] - low[u], high[v] - low[v]];
        let light_at = |du: i32, dv: i32| {
            let share = |it: &Vertex| {
                (size[0] - (it.position()[u] - low[u] - du).abs())
                    * (size[1] - (it.position()[v] - low[v] - dv).abs())
            };
            [Vertex::sky_light, Vertex::block_light].map(|level| {
                (quad.iter().map(|it| share(it) * i32::from(level(*it))).sum::<i32>()
                    / (size[0] * size[1])) as u8
            })
        };
        for (du, dv) in (0..size[0]).flat_map(|du| (0..size[1]).map(move |dv| (du, dv))) {
            let mut at = plus(low, face.normal().map(|it| -it.max(0)));
            (at[u], at[v]) = (at[u] + du, at[v] + dv);
            let light = [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(eu, ev)| light_at(du + eu, dv + ev));
            assert_eq!(
                faces.insert((at, face), (part, quad[0].block(), light)),
                None,
                "quads overlap"
            );
        }
    }
    faces
}

#[test]
fn merged_faces_are_exactly_those_of_a_naive_mesher() {
    let (mut lighter, mut mesher, mut quads, mut faces) =
        (Lighter::default(), Mesher::default(), 0, 0);
    for seed in 0..24 {
        let chunks = strewn(seed);
        let around = around(&chunks);
        let (mesh, expected) =
            (mesher.mesh(&around, lighter.light_with_rim(&around, true)), naive(&chunks));
        let found = covered(mesh, &[Part::Solid, Part::Fluid]);
        assert_eq!(found.iter().zip(&expected).find(|it| it.0 != it.1), None, "seed {seed}");
        assert_eq!(found.len(), expected.len(), "seed {seed}");
        if seed % 3 == 0 {
            (quads, faces) = (quads + mesh.quads(Part::Solid).len(), faces + found.len());
        }

        let closed = covered(mesh, &[Part::Solid, Part::Skirt]);
        for (at, face) in places().flat_map(|at| Face::ALL.map(|face| (at, face))) {
            let [x, _, z] = plus(at, face.normal());
            let on_border = (x | z) & 16 != 0 && chunks[12].block(at).is_opaque();
            assert!(!on_border || closed.contains_key(&(at, face)), "seed {seed}: {at:?} is open");
        }
    }
    assert!(3 * quads < 2 * faces, "{faces} faces became {quads} quads");
}

#[test]
fn a_mesh_that_ignores_a_neighbour_is_caught() {
    let chunks = strewn(2);
    let (mut lighter, mut blind) = (Lighter::default(), around(&chunks));
    let light = lighter.light_with_rim(&blind, true);
    blind[5] = None;
    assert_ne!(
        covered(Mesher::default().mesh(&blind, light), &[Part::Solid, Part::Fluid]),
        naive(&chunks)
    );
}

#[test]
fn a_plain_is_one_quad_and_one_box() {
    let mut chunk = ColumnBuf::new(Height::OVERWORLD);
    (0..3).for_each(|it| chunk.fill_section(it, Block::STONE));
    let (column, mut lighter, mut mesher) =
        (chunk.to_column(), Lighter::default(), Mesher::default());
    let around = [Some(&*column); 9];
    let mesh = mesher.mesh(&around, lighter.light_with_rim(&around, true));
    assert_eq!([Part::Solid, Part::Fluid, Part::Skirt].map(|it| mesh.quads(it).len()), [1, 0, 4]);
    assert_eq!(
        Collider::default().boxes(&column),
        [Cuboid { min: [0, -64, 0], max: [16, -16, 16] }]
    );
}

#[test]
fn boxes_hold_each_solid_block_once() {
    let mut collider = Collider::default();
    for seed in 0..12 {
        let column = &strewn(seed)[12];
        let boxes = collider.boxes(column);
        for at in places() {
            let holds = |it: &&Cuboid| {
                (0..3).all(|axis| (it.min[axis]..it.max[axis]).contains(&(at[axis] as i16)))
            };
            assert_eq!(
                boxes.iter().filter(holds).count(),
                usize::from(column.block(at).collides()),
                "seed {seed}: {at:?}"
            );
        }
    }
}
