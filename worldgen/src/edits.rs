//! Setting blocks and block entities in a generated world.

use chunkboard_stepper::{Edit, Stage, StageError};
use chunkboard_voxel::nbt::Value;
use chunkboard_voxel::{Block, BlockEntity, Column, ColumnBuf, group_by_chunk};

use crate::template::Entity;

enum Change {
    Block(Block),
    Entity(Entity),
}

/// Changes to blocks anywhere in a world, applied in order.
///
/// ```
/// # use chunkboard::{Pipeline, Pool};
/// # use chunkboard_voxel::Block;
/// # use chunkboard_worldgen::{BlockEdits, Generator, Settings};
/// # let mut pipeline = Pipeline::builder("flat");
/// # let stages = Generator::new(Settings::flat_preset())?.add_stages(&mut pipeline);
/// # let pool = Pool::new(pipeline.build()?)?;
/// let world = pool.world(0);
/// let mut edits = BlockEdits::new();
/// edits.set_block([-1, 10, 5], Block::STONE);
/// world.edit(edits.into_edits(stages.merge))?;
/// assert_eq!(world.get(stages.merge, (-1, 0))?.block([-1, 10, 5]), Block::STONE);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Default)]
pub struct BlockEdits(Vec<([i32; 3], Change)>);

impl BlockEdits {
    /// No changes.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets a block. Its block entities go, unless only its properties change. One that needs a block
    /// entity gets an empty one.
    pub fn set_block(&mut self, at: [i32; 3], block: Block) -> &mut Self {
        self.0.push((at, Change::Block(block)));
        self
    }

    /// Gives a block this entity, in place of any that it has.
    pub fn set_entity(&mut self, entity: BlockEntity<'_>) -> &mut Self {
        self.0.push((entity.at, Change::Entity(Entity(entity.id.into(), entity.data.into()))));
        self
    }

    /// One edit of `merge` for each chunk that is touched. Only the neighbours within reach of a
    /// changed block's light are redone. A chunk's edit fails as a whole if a position is above or
    /// below the world, or an entity is malformed or does not fit.
    pub fn into_edits(self, merge: Stage<Column>) -> Vec<Edit> {
        let edit = |([x, z], changes): ([i32; 2], Vec<([i32; 3], Change)>)| {
            // To the blocks just around that neighbour, whose light its mesh shows.
            let reaches = |&(dx, dz): &(i32, i32)| {
                let steps =
                    |axis: i32, way: i32| [axis & 15, 0, 15 - (axis & 15)][(way + 1) as usize];
                let blocks = changes.iter().filter(|it| matches!(it.1, Change::Block(_)));
                blocks.map(|([x, _, z], _)| steps(*x, dx) + steps(*z, dz)).any(|steps| steps < 15)
            };
            let affected: Vec<_> =
                (0..9).map(|at| (at % 3 - 1, at / 3 - 1)).filter(reaches).collect();
            Edit::rewrite(merge, (x, z), move |old| apply(old, changes)).affecting(affected)
        };
        group_by_chunk(self.0, |change| change.0).into_iter().map(edit).collect()
    }
}

fn apply(old: &Column, changes: Vec<([i32; 3], Change)>) -> Result<Box<Column>, StageError> {
    let mut chunk = ColumnBuf::from(old);
    let places: Vec<_> = changes.iter().map(|it| it.0).collect();
    for (at, change) in changes {
        let problem = |what| StageError::new(format_args!("the change at {at:?} {what}"));
        chunk.height().layer(at[1]).ok_or_else(|| problem("is above or below the world"))?;
        match change {
            Change::Block(block) => {
                if chunk.block(at).name() != block.name() {
                    chunk.remove_entities(at);
                }
                chunk.set(at, block);
            }
            Change::Entity(Entity(id, data)) => {
                Value::compound(&data)
                    .map_err(|_| problem("has data that is not the payload of an NBT compound"))?;
                chunk.remove_entities(at);
                if !chunk.add_entity(BlockEntity { at, id: &id, data: &data }) {
                    return Err(problem(
                        "takes the chunk's block entities over the limit of 256 KiB",
                    ));
                }
            }
        }
    }
    chunk.complete_entities(places);
    Ok(chunk.to_column())
}
