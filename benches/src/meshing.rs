//! Meshing beside two crates, on the same chunks of the default world.
//!
//! Each subject ends with a vertex buffer. The crates take a section with its neighbours' borders as
//! one array, skip sections with no face, and know no light. They are timed from the chunks, and
//! again with those arrays ready.

use std::hint::black_box;
use std::time::Instant;

use binary_greedy_meshing as bgm;
use block_mesh::ndshape::ConstShape3u32;
use block_mesh::{GreedyQuadsBuffer, MergeVoxel, RIGHT_HANDED_Y_UP_CONFIG, Voxel, VoxelVisibility};
use chunkboard::{Area, Evaluator, Pipeline};
use chunkboard_voxel::mesh::{Mesher, Part};
use chunkboard_voxel::{Block, Column, ColumnBuf, Lighter, SectionView};
use chunkboard_worldgen::Stages;

use crate::report::{Report, Subject, millis};

/// A block's id, or 0 if it is not drawn; with the top bit set if it is not opaque.
#[derive(Clone, Copy, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
struct Cell(u16);

impl Voxel for Cell {
    fn get_visibility(&self) -> VoxelVisibility {
        match self.0 {
            0 => VoxelVisibility::Empty,
            1..0x8000 => VoxelVisibility::Opaque,
            _ => VoxelVisibility::Translucent,
        }
    }
}

impl MergeVoxel for Cell {
    type MergeValue = Self;

    fn merge_value(&self) -> Self {
        *self
    }
}

#[derive(Clone, Copy, bytemuck::Zeroable)]
struct Padded {
    cells: [[Cell; 18]; 18 * 18],
    opaque: [u64; 18 * 18],
    clear: [u64; 18 * 18],
}

type Around<'a> = [Option<&'a Column>; 9];

/// Returns false if the section can have no face.
fn pad(table: &[Cell; 1 << 16], around: &Around<'_>, index: usize, out: &mut Padded) -> bool {
    let section = |chunk: usize, index: usize| match around[chunk] {
        Some(column) if index < 24 => column.section(index),
        _ => SectionView::Uniform(if index == 24 { Block::AIR } else { Block::STONE }),
    };
    if section(4, index) == SectionView::Uniform(Block::AIR) {
        return false;
    }
    let [north, west, own, east, south] = [1, 3, 4, 5, 7].map(|chunk| section(chunk, index));
    let [below, above] = [index.wrapping_sub(1), index + 1].map(|index| section(4, index));
    let cell = |view: SectionView<'_>, at: usize| match view {
        SectionView::Uniform(block) => table[usize::from(block.id())],
        SectionView::Mixed(blocks) => table[usize::from(blocks[at & 4095].id())],
    };
    for (row, cells) in out.cells.iter_mut().enumerate() {
        let (y, z) = (row / 18, row % 18);
        let first = ((y + 15) & 15) << 8 | ((z + 15) & 15) << 4;
        let from = match (y, z) {
            (0, _) => below,
            (17, _) => above,
            (_, 0) => north,
            (_, 17) => south,
            _ => own,
        };
        cells[1..17].copy_from_slice(&std::array::from_fn::<_, 16, _>(|x| cell(from, first + x)));
        (cells[0], cells[17]) = (cell(west, first + 15), cell(east, first));
        let bits = |is: fn(u16) -> bool| {
            (0..18).fold(0, |bits, x| bits | u32::from(is(cells[x].0)) << x).into()
        };
        (out.opaque[row], out.clear[row]) = (bits(|it| it as i16 > 0), bits(|it| (it as i16) < 0));
    }
    out.opaque != [(1 << 18) - 1; 18 * 18]
}

/// Meshes one section, and returns its quads.
type Peer = Box<dyn FnMut(&Padded) -> usize>;

fn binary_greedy() -> Peer {
    let (mut mesher, mut vertices) = (bgm::Mesher::<16>::new(), Vec::new());
    Box::new(move |section| {
        mesher.clear();
        mesher.fast_mesh(bytemuck::cast_slice(&section.cells), &section.opaque, &section.clear);
        vertices.clear();
        for (face, quads) in (0..6u8).map(bgm::Face::from).zip(&mesher.quads) {
            quads.iter().for_each(|&quad| vertices.push(face.vertices_packed(quad)));
        }
        black_box(&vertices).len()
    })
}

fn block_mesh() -> Peer {
    let (mut buffer, mut vertices) = (GreedyQuadsBuffer::new(18 * 18 * 18), Vec::new());
    Box::new(move |section| {
        let (shape, faces) = (ConstShape3u32::<18, 18, 18> {}, &RIGHT_HANDED_Y_UP_CONFIG.faces);
        block_mesh::greedy_quads(
            section.cells.as_flattened(),
            &shape,
            [0; 3],
            [17; 3],
            faces,
            &mut buffer,
        );
        vertices.clear();
        for (face, quads) in faces.iter().zip(&buffer.quads.groups) {
            vertices.extend(quads.iter().map(|quad| face.quad_corners(quad)));
        }
        black_box(&vertices).len()
    })
}

pub fn run(report: &mut Report, pipeline: &Pipeline, stages: Stages) -> anyhow::Result<()> {
    let (mut evaluator, mut columns) = (Evaluator::new(pipeline, 42), Vec::new());
    for pos in Area::between((-51, -1), (50, 1)).positions() {
        columns.push(ColumnBuf::from(evaluator.get(stages.merge, pos)?).to_column());
    }
    let around = |x: usize| -> Around<'_> {
        std::array::from_fn(|it| Some(&*columns[102 * (it / 3) + x + it % 3]))
    };
    let chunks: &Vec<_> = &(0..100).map(around).collect();
    let mut table = bytemuck::zeroed_box::<[Cell; 1 << 16]>();
    for block in (0..).map_while(Block::from_id).filter(|it| it.collides() || it.has_fluid()) {
        table[usize::from(block.id())] =
            Cell(block.id() | if block.is_opaque() { 0 } else { 0x8000 });
    }
    let table = &*table;

    // Whatever is not timed is done just before, for each chunk, so that every subject's input is warm.
    let (mut lighter, mut mesher) = (Lighter::default(), Mesher::default());
    let ours = move |around: &Around<'_>| {
        let (light, start) = (lighter.light_with_rim(around, true), Instant::now());
        let mesh = black_box(mesher.mesh(around, light));
        (millis(start), mesh.quads(Part::Solid).len() + mesh.quads(Part::Fluid).len())
    };
    let theirs = |mut peer: Peer, ready: bool| {
        let mut padded = bytemuck::zeroed_box::<Padded>();
        move |around: &Around<'_>| {
            (0..24).fold((0.0, 0), |(time, quads), index| {
                let mut start = Instant::now();
                if !pad(table, around, index, &mut padded) {
                    return (time, quads);
                }
                start = if ready { Instant::now() } else { start };
                let more = peer(&padded);
                (time + millis(start), quads + more)
            })
        }
    };
    fn subject<'a>(
        name: &'static str,
        chunks: &'a [Around<'a>],
        mut mesh: impl FnMut(&Around<'_>) -> (f64, usize) + 'a,
    ) -> Subject<'a, [f64; 2]> {
        let add = |sum: [f64; 2], (time, quads): (f64, usize)| {
            [sum[0] + 1e3 * time, sum[1] + quads as f64]
        };
        (
            name,
            Box::new(move || {
                Ok(chunks
                    .iter()
                    .map(&mut mesh)
                    .fold([0.0; 2], add)
                    .map(|it| it / chunks.len() as f64))
            }),
        )
    }
    let subjects = vec![
        subject("chunkboard", chunks, ours),
        subject("binary-greedy-meshing", chunks, theirs(binary_greedy(), false)),
        subject("binary-greedy-padded", chunks, theirs(binary_greedy(), true)),
        subject("block-mesh", chunks, theirs(block_mesh(), false)),
        subject("block-mesh-padded", chunks, theirs(block_mesh(), true)),
    ];
    for (subject, taken) in report.alternate(9, subjects)? {
        for (index, metric) in ["us_per_chunk", "quads_per_chunk"].into_iter().enumerate() {
            report.add("meshing", subject, metric, taken.iter().map(|it| it[index]));
        }
    }
    Ok(())
}
