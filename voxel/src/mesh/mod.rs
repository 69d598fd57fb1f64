//! Meshes and collision shapes.
//!
//! Every block that [collides](Block::collides) is drawn as a cube, and every other that
//! [holds fluid](Block::has_fluid) as a cube of fluid. Plants, torches and the like are left out; a
//! layer of snow shows as the top of the block beneath it.

mod collision;
mod far;
mod merger;
mod near;
mod shapes;
mod skirts;

use bytemuck::{Pod, TransparentWrapper, Zeroable};

use crate::Block;

pub use collision::{Collider, Cuboid};
pub use far::{FarCell, FarMesher};
pub use near::Mesher;

/// The way that a face looks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum Face {
    West,
    East,
    Down,
    Up,
    North,
    South,
}

impl Face {
    /// All six.
    pub const ALL: [Face; 6] =
        [Face::West, Face::East, Face::Down, Face::Up, Face::North, Face::South];

    /// The step out of a block through this face.
    pub const fn normal(self) -> [i32; 3] {
        let mut normal = [0; 3];
        normal[self.axes()[0]] = if self.is_positive() { 1 } else { -1 };
        normal
    }

    const fn is_positive(self) -> bool {
        self as u8 & 1 == 1
    }

    /// The axis that it looks along, and those of its width and its height.
    const fn axes(self) -> [usize; 3] {
        [[0, 2, 1], [1, 0, 2], [2, 0, 1]][self as usize / 2]
    }
}

/// A corner of a quad.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct Vertex {
    x: u8,
    z: u8,
    y: i16,
    block: Block,
    face: u8,
    light: u8,
}

impl Vertex {
    /// x and z are 0 to 16 within the chunk, or within the tile in cells; y is the world's.
    pub fn position(self) -> [i32; 3] {
        [self.x.into(), self.y.into(), self.z.into()]
    }

    /// What its quad shows.
    pub fn block(self) -> Block {
        self.block
    }

    /// The way that its quad looks.
    pub fn face(self) -> Face {
        Face::ALL[usize::from(self.face) % 6]
    }

    /// The most sky light in the four blocks that meet at it in front of the quad, 0 to 15.
    pub fn sky_light(self) -> u8 {
        self.light >> 4
    }

    /// Likewise the block light.
    pub fn block_light(self) -> u8 {
        self.light & 15
    }
}

/// Quads that are drawn together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Part {
    /// The visible faces of cubes.
    Solid,
    /// Those of water and lava.
    Fluid,
    /// Walls on the border, hidden within a neighbour of the same level. They close the gap to one of
    /// another level.
    Skirt,
}

const HEADER_WORDS: usize = 3;

/// An indexed mesh of quads, as words that can be read in place.
#[derive(PartialEq, Eq, TransparentWrapper)]
#[repr(transparent)]
pub struct Mesh([u64]);

impl Mesh {
    /// The most quads that stages leave room for in a chunk's mesh: about forty times an ordinary
    /// chunk's. One with more fails, by name.
    pub const MAX_QUADS: usize = 1 << 16;

    /// The words that one of `quads` takes.
    pub const fn max_words(quads: usize) -> usize {
        HEADER_WORDS + 4 * quads
    }

    /// As [`Column::from_words`](crate::Column::from_words).
    pub fn from_words(words: &[u64]) -> &Self {
        Self::wrap_ref(words)
    }

    /// Its words.
    pub fn as_words(&self) -> &[u64] {
        &self.0
    }

    /// The corners of each quad, anticlockwise as seen from in front. Flattened, they are the vertex
    /// buffer.
    pub fn quads(&self, part: Part) -> &[[Vertex; 4]] {
        let before: u64 = self.0[..part as usize].iter().sum();
        &bytemuck::cast_slice(&self.0[HEADER_WORDS..])[before as usize..]
            [..self.0[part as usize] as usize]
    }

    /// The index buffer for a number of quads: two triangles each. Meshes can share the longest.
    pub fn indices(quads: usize) -> impl ExactSizeIterator<Item = u32> {
        (0..6 * quads).map(|at| 4 * (at / 6) as u32 + [0, 1, 2, 0, 2, 3][at % 6])
    }
}

impl std::fmt::Debug for Mesh {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Mesh({:?} quads)", &self.0[..HEADER_WORDS])
    }
}

/// A rectangle of block faces.
#[derive(Clone, Copy)]
struct Quad {
    face: Face,
    /// The block at its lowest corner.
    at: [i32; 3],
    size: [i32; 2],
    block: Block,
    /// At its corners: the lowest, then along the width, the highest, and the last.
    light: [u8; 4],
}

/// A mesh being built.
#[derive(Default)]
struct MeshBuf {
    /// The first starts with the header, and takes in the others at the end.
    parts: [Vec<u64>; 3],
}

impl MeshBuf {
    fn reset(&mut self) {
        self.parts.iter_mut().for_each(Vec::clear);
        self.parts[0].resize(HEADER_WORDS, 0);
    }

    #[inline(always)]
    fn push(&mut self, part: Part, Quad { face, mut at, size, block, light }: Quad) {
        let [normal, u, v] = face.axes();
        at[normal] += i32::from(face.is_positive());
        let word = |vertex: Vertex| bytemuck::cast::<_, u64>(vertex);
        let (x, y, z) = (at[0] as u8, at[1] as i16, at[2] as u8);
        let origin = Vertex { x, y, z, block, face: face as u8, light: 0 };
        let corner = |index: usize| {
            let mut step = [0; 3];
            (step[u], step[v]) = [(0, 0), (size[0], 0), (size[0], size[1]), (0, size[1])][index];
            let (x, y, z) = (x + step[0] as u8, y + step[1] as i16, z + step[2] as u8);
            word(Vertex { x, y, z, light: light[index], ..origin })
        };
        self.parts[part as usize].extend_from_slice(&match face {
            Face::West | Face::Down | Face::South => [corner(0), corner(1), corner(2), corner(3)],
            _ => [corner(0), corner(3), corner(2), corner(1)],
        });
    }

    fn finish(&mut self) -> &Mesh {
        let [all, fluid, skirt] = &mut self.parts;
        let counts = [all.len() - HEADER_WORDS, fluid.len(), skirt.len()];
        all[..HEADER_WORDS].copy_from_slice(&counts.map(|words| words as u64 / 4));
        all.append(fluid);
        all.append(skirt);
        Mesh::from_words(all)
    }
}
