//! A structure that has been laid out.

use std::sync::Arc;

use chunkboard_features::{Level, Pos, Random};
use chunkboard_stepper::{Area, ChunkPos};
use chunkboard_voxel::nbt::{Tag, Writer};

use crate::placing::Placing;
use crate::structure::Structure;
use crate::{Bounds, Extent, Piece};

/// One structure in a world, with its pieces.
pub struct Start {
    pub(crate) structure: Arc<Structure>,
    pub(crate) chunk: [i32; 2],
    pub(crate) bounds: Bounds,
    pub(crate) extent: Extent,
    pub(crate) pieces: Vec<Piece>,
}

impl Start {
    pub(crate) fn of_pieces(
        structure: Arc<Structure>,
        chunk: [i32; 2],
        pieces: Vec<Piece>,
    ) -> Self {
        let bounds = pieces.iter().map(Piece::bounds).reduce(Bounds::union);
        let bounds = bounds.expect("a start has a piece");
        Self { structure, chunk, bounds, extent: Extent::Pieces, pieces }
    }

    /// Its structure's name, such as `minecraft:village_plains`.
    pub fn name(&self) -> &str {
        &self.structure.name
    }

    /// The chunk that it belongs to.
    pub fn chunk(&self) -> ChunkPos {
        ChunkPos::new(self.chunk[0], self.chunk[1])
    }

    /// The box around its pieces. For a building that is left to the game, it is as high as the world.
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// The chunks in which it may place a block or bend the ground.
    pub fn reach(&self) -> Area {
        let Bounds { min, max } = self.structure.influence(self.bounds);
        Area::between(ChunkPos::of_block(min[0], min[2]), ChunkPos::of_block(max[0], max[2]))
    }

    /// How much is known of it.
    pub fn extent(&self) -> Extent {
        self.extent
    }

    /// In the game's order. A building that is left to the game has none.
    pub fn pieces(&self) -> &[Piece] {
        &self.pieces
    }

    /// Gives a turn to each piece that meets the level's chunk.
    ///
    /// The game moves the box of a piece that has learnt its height. That never changes which chunks it
    /// writes to, so the boxes here stay as they were laid out.
    pub(crate) fn place(&self, level: &mut Level<'_>, random: &mut Random) {
        let Some(first) = self.pieces.first() else { return };
        let reference = Pos::from(first.bounds.center()).at_y(first.bounds.min[1]);
        let origin = level.origin();
        let far = origin.offset(15, 0, 15).at_y(level.max_y());
        let clip = Bounds { min: origin.above().into(), max: far.into() };
        for (nth, piece) in self.pieces.iter().enumerate() {
            if piece.bounds.meets(clip) {
                level.sign(|| format!("{} ({})", self.name(), piece.id()).into());
                let key = self.key_of(nth);
                piece.part.place(&mut Placing {
                    level,
                    random,
                    clip,
                    bounds: piece.bounds,
                    reference,
                    key,
                });
            }
        }
    }

    /// Only pieces that are 256 chunks apart share one, and nothing is remembered that far.
    fn key_of(&self, piece: usize) -> u64 {
        let [x, z] = self.chunk.map(|coordinate| u64::from(coordinate as u8));
        (self.structure.number as u64) << 48 | x << 40 | z << 32 | piece as u64
    }

    /// Its entry in a chunk's `starts`.
    pub(crate) fn write(&self, out: &mut Writer) {
        let [x, z] = self.chunk;
        out.compound(self.name()).string("id", self.name());
        out.int("ChunkX", x).int("ChunkZ", z).int("references", 0);
        out.list("Children", Tag::Compound, self.pieces.len());
        self.pieces.iter().for_each(|piece| piece.write(out));
        out.end();
    }
}

impl std::fmt::Debug for Start {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} at {:?}, of {} pieces", self.name(), self.chunk, self.pieces.len())
    }
}
