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
    pub is_for_game: bool,
    /// The x and z of each column that has any cells, sorted, and where those start. They go from
    /// the bottom up.
    starts: Vec<([i16; 2], u32)>,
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
        let mut stamp = Self {
            min,
            max,
            is_for_game: template.for_game.is_some(),
            starts,
            cells,
            palette,
            turned,
            entities,
        };

        let mut blocks: Vec<_> =
            template.placed().map(|it| (it.0, it.1, it.2.map(Box::new))).collect();
        blocks.sort_by_key(|&([x, _, z], ..)| (x, z));
        let mut places = BTreeMap::new();
        for (at, block, entity) in blocks {
            let column = [at[0] as i16, at[2] as i16];
            if stamp.starts.last().is_none_or(|it| it.0 != column) {
                stamp.starts.push((column, stamp.cells.len() as u32));
            }
            let block = *places.entry(block).or_insert_with(|| {
                stamp.palette.push(block);
                stamp.palette.len() as u16 - 1
            });
            let entity = entity.map_or(u32::MAX, |entity| {
                stamp.entities.push(*entity);
                stamp.entities.len() as u32 - 1
            });
            stamp.cells.push(Cell { y: at[1] as i16, block, entity });
        }
        stamp.starts.push(([i16::MAX; 2], stamp.cells.len() as u32));
        stamp
    }

    /// Every state that it places, before any transform.
    pub fn palette(&self) -> &[Block] {
        &self.palette
    }

    /// The place in `starts` of the first column from `[x, z]` on.
    fn seek(&self, [x, z]: [i32; 2]) -> usize {
        self.starts.partition_point(|it| it.0.map(i32::from) < [x, z]).min(self.starts.len() - 1)
    }

    /// Whether the transformed template has any block between two corners.
    pub fn touches(&self, transform: Transform, corners: [[i32; 2]; 2]) -> bool {
        let [a, b] = corners.map(|it| transform.undo(it));
        (a[0].min(b[0])..=a[0].max(b[0]))
            .any(|x| self.seek([x, a[1].min(b[1])]) < self.seek([x, a[1].max(b[1]) + 1]))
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
        let found = inside
            .then(|| self.seek([x, z]))
            .filter(|&it| self.starts[it].0.map(i32::from) == [x, z]);
        let starts = found.map_or([0, 0], |it| [self.starts[it].1, self.starts[it + 1].1]);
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
