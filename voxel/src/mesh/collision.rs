//! A chunk's cubes as few boxes.

use bytemuck::{Pod, Zeroable};

use super::shapes::{self, Layer};
use crate::{Column, Height};

/// A box of whole blocks, with x and z within the chunk and the world's y.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Cuboid {
    /// Its lowest block.
    pub min: [i16; 3],
    /// One past its highest.
    pub max: [i16; 3],
}

/// Makes collision shapes. Reusing one allocates nothing.
#[derive(Default)]
pub struct Collider {
    layers: Vec<Layer>,
    boxes: Vec<Cuboid>,
}

impl Collider {
    /// The most boxes that a chunk can need.
    pub const fn max_boxes(height: Height) -> usize {
        2048 * height.sections()
    }

    /// Boxes that do not overlap, and together hold exactly the blocks that are drawn as cubes.
    pub fn boxes(&mut self, column: &Column) -> &[Cuboid] {
        shapes::read(column, &mut self.layers);
        self.boxes.clear();
        let (layers, min_y) = (&mut self.layers[1..], column.height().min_y() as i16);
        for (y, z) in (0..layers.len()).flat_map(|y| (0..16).map(move |z| (y, z))) {
            while layers[y].cubes[z] != 0 {
                let x = layers[y].cubes[z].trailing_zeros();
                let width = (layers[y].cubes[z] >> x).trailing_ones();
                let run = (u16::MAX >> (16 - width)) << x;
                let holds = |row: &u16| row & run == run;
                let depth = layers[y].cubes[z..].iter().take_while(|row| holds(row)).count();
                let height = layers[y..]
                    .iter()
                    .take_while(|it| it.cubes[z..z + depth].iter().all(holds))
                    .count();
                for layer in &mut layers[y..y + height] {
                    layer.cubes[z..z + depth].iter_mut().for_each(|row| *row &= !run);
                }
                let min = [x as i16, min_y + y as i16, z as i16];
                let max = [min[0] + width as i16, min[1] + height as i16, min[2] + depth as i16];
                self.boxes.push(Cuboid { min, max });
            }
        }
        &self.boxes
    }
}
