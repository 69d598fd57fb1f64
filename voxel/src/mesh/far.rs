//! The mesh of a far tile: 16×16 flat-topped cells of any width, in daylight.

use super::merger::Merger;
use super::{Face, Mesh, MeshBuf, Part, Quad};
use crate::Block;

/// What one column of a far tile stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FarCell {
    /// The y of its highest solid block.
    pub y: i16,
    /// That block, which its sides show too.
    pub block: Block,
    /// The y and the kind of the highest fluid above it.
    pub fluid: Option<(i16, Block)>,
}

impl FarCell {
    /// Dry ground.
    pub fn new(y: i16, block: Block) -> Self {
        Self { y, block, fluid: None }
    }
}

/// Meshes far tiles. Reusing one allocates nothing.
#[derive(Default)]
pub struct FarMesher {
    merger: Merger,
    out: MeshBuf,
}

/// A part, a block, and the lowest and highest y that a face spans.
type Look = (Part, Block, i16, i16);

impl FarMesher {
    /// The most quads in one tile's mesh.
    pub const MAX_QUADS: usize = 2 * 256 + 2 * 15 * 16 + 4 * 16;

    /// The mesh of cells by z and x. Its skirts reach down to `min_y`, so it needs no neighbour.
    pub fn mesh(&mut self, cells: &[[FarCell; 16]; 16], min_y: i16) -> &Mesh {
        self.out.reset();
        self.faces(Face::Up, |x, z| Some((Part::Solid, cells[z][x].block, cells[z][x].y, 0)));
        self.faces(Face::Up, |x, z| cells[z][x].fluid.map(|(y, block)| (Part::Fluid, block, y, 0)));
        for face in [Face::West, Face::East, Face::North, Face::South] {
            let [dx, _, dz] = face.normal().map(|it| it as isize);
            self.faces(face, |x, z| {
                let next = cells
                    .get(z.wrapping_add_signed(dz))
                    .and_then(|row| row.get(x.wrapping_add_signed(dx)));
                let (part, low) = next.map_or((Part::Skirt, min_y), |it| (Part::Solid, it.y + 1));
                (low <= cells[z][x].y).then_some((part, cells[z][x].block, low, cells[z][x].y))
            });
        }
        self.out.finish()
    }

    fn faces(&mut self, face: Face, look: impl Fn(usize, usize) -> Option<Look>) {
        for place in 0..256 {
            if let Some((part, block, low, high)) = look(place & 15, place >> 4) {
                let key = [1 + part as u16, block.id(), low as u16, high as u16];
                self.merger.add(place, bytemuck::cast(key));
            }
        }
        self.merger.merge(face, |[x, _, z], [width, depth], _| {
            let Some((part, block, low, high)) = look(x as usize, z as usize) else { return };
            let size = [width, if face == Face::Up { depth } else { (high - low + 1).into() }];
            self.out
                .push(part, Quad { face, at: [x, low.into(), z], size, block, light: [0xf0; 4] });
        });
    }
}
