//! What a feature sees and does.

use chunkboard_stepper::{ChunkPos, FeatureRng, StageError, Task, Write, WriteList};
use chunkboard_voxel::{Biome, Block};

use crate::Terrain;
use crate::biomes::Look;
use crate::tables::{Tables, origin};

/// What a feature returns.
pub(crate) type Done = Result<(), StageError>;

/// When a write takes effect. It is tested at the merge, against what all earlier writes have left.
/// None replaces bedrock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum When {
    /// Whatever is there.
    Always,
    /// Over air.
    Air,
    /// Over air, leaves and plants.
    Soft,
    /// Over an opaque block.
    Solid,
    /// Over this block.
    Over(Block),
    /// Over air that rests on this block.
    On(Block),
    /// Over air that hangs from this block.
    Under(Block),
}

/// What one write asks the merge to do.
#[derive(Clone, Copy)]
pub(crate) enum Action {
    Place(Block, When),
    /// A fluid that is to start flowing, in place of a block.
    Spring(Block, Block),
    /// A block with one of the palette's entities.
    Entity(Block, u16),
    /// Snow and ice on every cold column of the finished chunk.
    Freeze,
    /// The chunk's part of a rule's template: its origin from the chunk's corner, and its transform.
    Stamp {
        rule: usize,
        origin: [i32; 2],
        transform: u32,
    },
}

const FIRST_RULE: u16 = 16;

impl Action {
    #[inline]
    fn encode(self) -> (u32, u16) {
        let (block, other, kind) = match self {
            Action::Place(block, when) => match when {
                When::Always => (block, 0, 0),
                When::Air => (block, 0, 1),
                When::Soft => (block, 0, 2),
                When::Solid => (block, 0, 3),
                When::Over(other) => (block, other.id(), 4),
                When::On(other) => (block, other.id(), 5),
                When::Under(other) => (block, other.id(), 6),
            },
            Action::Spring(block, other) => (block, other.id(), 7),
            Action::Entity(block, entity) => (block, entity, 8),
            Action::Freeze => (Block::AIR, 0, 9),
            Action::Stamp { rule, origin, transform } => {
                let [x, z] = origin.map(|axis| (axis + 2048) as u32);
                return (x | z << 12 | transform << 24, FIRST_RULE + rule as u16);
            }
        };
        (u32::from(block.id()) | u32::from(other) << 16, kind)
    }

    #[inline]
    pub fn decode(Write { value, condition, .. }: Write) -> Self {
        let [block, other]: [Block; 2] = bytemuck::cast(value);
        match condition {
            0 => Action::Place(block, When::Always),
            1 => Action::Place(block, When::Air),
            2 => Action::Place(block, When::Soft),
            3 => Action::Place(block, When::Solid),
            4 => Action::Place(block, When::Over(other)),
            5 => Action::Place(block, When::On(other)),
            6 => Action::Place(block, When::Under(other)),
            7 => Action::Spring(block, other),
            8 => Action::Entity(block, other.id()),
            9..FIRST_RULE => Action::Freeze,
            _ => Action::Stamp {
                rule: (condition - FIRST_RULE).into(),
                origin: [value, value >> 12].map(|axis| (axis & 4095) as i32 - 2048),
                transform: value >> 24,
            },
        }
    }
}

/// One feature's run in one chunk. It sees the terrain of the 3×3 chunks around, without any
/// feature, and may write into all of them: x and z count from the chunk's corner, −16 to 31.
pub struct Decorator<'a, 'b, 'c> {
    pub(crate) tables: &'a Tables,
    pub(crate) task: &'a Task<'a>,
    pub(crate) terrain: &'a [&'a Terrain; 9],
    /// Whether the terrain is the built-in one.
    pub(crate) is_own: bool,
    pub(crate) list: &'a mut WriteList<'b, 'c>,
    pub(crate) rng: FeatureRng,
}

impl<'a> Decorator<'a, '_, '_> {
    /// The chunk.
    pub fn pos(&self) -> ChunkPos {
        self.task.pos()
    }

    #[doc(hidden)]
    pub fn task(&self) -> &'a Task<'a> {
        self.task
    }

    /// The world's seed.
    pub fn seed(&self) -> i64 {
        self.task.seed()
    }

    /// This feature's own generator, seeded from the chunk, the step and the feature's index.
    pub fn rng(&mut self) -> &mut FeatureRng {
        &mut self.rng
    }

    /// A block of the terrain.
    ///
    /// # Panics
    /// Here and in the next two: if x or z is out of reach.
    #[inline]
    pub fn block(&self, at: [i32; 3]) -> Block {
        self.chunk(at[0], at[2]).column().block(at)
    }

    /// The y of the ground's top block, before caves.
    #[inline]
    pub fn height_at(&self, x: i32, z: i32) -> i32 {
        self.chunk(x, z).height_at(x, z)
    }

    /// The biome of a column.
    pub fn biome(&self, x: i32, z: i32) -> Biome {
        if !self.is_own {
            return self.chunk(x, z).column().biome([x, self.height_at(x, z), z]);
        }
        self.look(x, z).biome
    }

    /// Writes a block. Above and below the world, nothing happens.
    ///
    /// # Errors
    /// If x or z is out of reach, or the chunk's features have written too much.
    #[inline]
    pub fn place(&mut self, at: [i32; 3], block: Block, when: When) -> Result<(), StageError> {
        match self.tables.relief.height.layer(at[1]) {
            Some(_) => self.push(at, Action::Place(block, when)),
            None => Ok(()),
        }
    }

    #[inline]
    pub(crate) fn push(&mut self, at: [i32; 3], action: Action) -> Result<(), StageError> {
        let (value, condition) = action.encode();
        self.list.push(at, value, condition)
    }

    pub(crate) fn look(&self, x: i32, z: i32) -> &'a Look {
        let row = self.chunk(x, z).ground().looks[z as usize & 15][x as usize & 15];
        &self.tables.biomes.looks[usize::from(row)]
    }

    pub(crate) fn origin(&self) -> [i32; 2] {
        origin(self.pos())
    }

    /// The whole part of `mean`, and one more with the chance of the rest.
    pub(crate) fn tries(&mut self, mean: f32) -> u32 {
        mean as u32 + u32::from(self.rng.chance(mean.fract()))
    }

    /// The top block of the ground, in a random column of the chunk.
    pub(crate) fn spot(&mut self) -> [i32; 3] {
        let (x, z) = (self.rng.next_int(16), self.rng.next_int(16));
        [x, self.height_at(x, z), z]
    }

    #[inline]
    fn chunk(&self, x: i32, z: i32) -> &'a Terrain {
        assert!(
            (-16..32).contains(&x) && (-16..32).contains(&z),
            "column ({x}, {z}) is outside -16 to 31"
        );
        self.terrain[(3 * (z >> 4) + (x >> 4) + 4) as usize]
    }
}
