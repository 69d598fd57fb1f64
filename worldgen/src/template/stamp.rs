//! A template arranged so that any one column of it can be found at once, under any transform.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use chunkboard_voxel::{Block, Transform};

use super::{Entity, Template};

struct Cell {
    y: i16,
    block: u16,
    /// Its place in `entities`, if it has one.
    entity: u32,
}

pub(crate) struct Stamp {
    pub min: [i32; 3],
    pub max: [i32; 3],
    /// By column, x slowest, where its cells start. They go from the bottom up.
    starts: Vec<u32>,
    cells: Vec<Cell>,
    palette: Vec<Block>,
    turned: [OnceLock<Vec<Block>>; 16],
    entities: Vec<Entity>,
}

/// A transform as four bits.
pub(crate) fn number(transform: Transform) -> u32 {
    u32::from(transform.turns % 4)
        | u32::from(transform.mirror_x) << 2
        | u32::from(transform.mirror_z) << 3
}

pub(crate) fn transform(number: u32) -> Transform {
    Transform { turns: number as u8 & 3, mirror_x: number & 4 != 0, mirror_z: number & 8 != 0 }
}

impl Stamp {
    pub fn new(template: &Template) -> Self {
        let axis = |axis: usize| template.blocks.keys().map(move |at| at[axis]);
        let min = [0, 1, 2].map(|it| axis(it).min().unwrap_or(0));
        let max = [0, 1, 2].map(|it| axis(it).max().unwrap_or(0));
        let (starts, cells, palette, turned, entities) = Default::default();
        let mut stamp = Self { min, max, starts, cells, palette, turned, entities };

        let mut blocks: Vec<_> = template.blocks().collect();
        blocks.sort_by_key(|&([x, _, z], _)| (x, z));
        let mut places = BTreeMap::new();
        for (at, block) in blocks {
            stamp.starts.resize(stamp.place([at[0], at[2]]) + 1, stamp.cells.len() as u32);
            let block = *places.entry(block).or_insert_with(|| {
                stamp.palette.push(block);
                stamp.palette.len() as u16 - 1
            });
            let entity = template.entities.get(&at).map_or(u32::MAX, |entity| {
                stamp.entities.push(entity.clone());
                stamp.entities.len() as u32 - 1
            });
            stamp.cells.push(Cell { y: at[1] as i16, block, entity });
        }
        stamp.starts.resize(stamp.place([max[0], max[2]]) + 2, stamp.cells.len() as u32);
        stamp
    }

    fn place(&self, [x, z]: [i32; 2]) -> usize {
        ((x - self.min[0]) * (self.max[2] - self.min[2] + 1) + z - self.min[2]) as usize
    }

    /// The lowest and highest x and z, once transformed.
    pub fn footprint(&self, transform: Transform) -> [[i32; 2]; 2] {
        let [a, b] = [self.min, self.max].map(|[x, _, z]| transform.apply([x, z]));
        [[a[0].min(b[0]), a[1].min(b[1])], [a[0].max(b[0]), a[1].max(b[1])]]
    }

    /// The y, block and entity of what the transformed template has at `at`, from the bottom up.
    pub fn column(
        &self,
        transform: Transform,
        at: [i32; 2],
    ) -> impl Iterator<Item = (i32, Block, Option<&Entity>)> {
        let [x, z] = transform.undo(at);
        let inside =
            (self.min[0]..=self.max[0]).contains(&x) && (self.min[2]..=self.max[2]).contains(&z);
        let starts = if inside { &self.starts[self.place([x, z])..] } else { &[0, 0] };
        let turn = || self.palette.iter().map(|&block| transform.block(block)).collect();
        let palette = self.turned[number(transform) as usize].get_or_init(turn);
        (self.cells[starts[0] as usize..starts[1] as usize].iter()).map(|cell| {
            (
                cell.y.into(),
                palette[usize::from(cell.block)],
                self.entities.get(cell.entity as usize),
            )
        })
    }
}
