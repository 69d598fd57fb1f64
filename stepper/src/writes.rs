//! Write lists: how features cross chunk borders without depending on which neighbour ran first.
//!
//! A feature does not change blocks. It appends conditional [`Write`]s to its own chunk's list, and
//! [`merge_writes`] later replays the nine lists around a chunk in one fixed order.

use bytemuck::{Pod, Zeroable};

use crate::{ChunkPos, ListWriter, Radius, Stage, StageError, Step, Task};

/// One conditional write to a 16×16 column or its neighbours. What `value` and `condition` mean is
/// the generator's business.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Write {
    /// What to write.
    pub value: u32,
    /// When to write it, tested at the merge.
    pub condition: u16,
    /// Height, in blocks.
    pub y: i16,
    /// Blocks east of the chunk's corner: −16 to 31 in a list, 0 to 15 at the merge.
    pub x: i8,
    /// Blocks south of the chunk's corner, like `x`.
    pub z: i8,
    step: u8,
    reserved: u8,
}

/// The list that one step of one chunk appends to.
pub struct WriteList<'a, 'b> {
    pub(crate) list: &'a mut ListWriter<'b, Write>,
    pub(crate) step: Step,
}

impl WriteList<'_, '_> {
    /// Appends a write at `[x, y, z]`, where `x` and `z` count from this chunk's corner.
    ///
    /// # Errors
    /// If it lands more than one chunk away, or the list is full.
    #[inline]
    pub fn push(&mut self, at: [i32; 3], value: u32, condition: u16) -> Result<(), StageError> {
        let [x, y, z] = at;
        if !(-16..32).contains(&x) || !(-16..32).contains(&z) || i16::try_from(y).is_err() {
            return Err(too_far(at));
        }
        let (x, y, z, step) = (x as i8, y as i16, z as i8, self.step as u8);
        self.list.push(Write { value, condition, y, x, z, step, reserved: 0 })
    }

    /// What this chunk has written so far, earlier steps included.
    pub fn earlier(&self) -> &[Write] {
        self.list.as_slice()
    }
}

#[cold]
fn too_far(at: [i32; 3]) -> StageError {
    StageError::new(format_args!(
        "a write at {at:?} reaches too far: x and z must be within -16 to 31, and y within 16 bits"
    ))
}

/// Calls `apply` with every write that lands in the task's chunk, moved into its coordinates, in the
/// canonical order: step, source chunk (by `z`, then `x`), then the order of writing. `apply` also
/// gets the source's offset.
///
/// # Errors
/// If the task's stage does not read `lists` at radius 1.
pub fn merge_writes(
    task: &Task<'_>,
    lists: Stage<[Write]>,
    mut apply: impl FnMut(ChunkPos, Step, Write),
) -> Result<(), StageError> {
    let mut sources = [(ChunkPos::default(), &[][..]); 9];
    for (source, offset) in sources.iter_mut().zip(Radius::from(1).offsets()) {
        *source = (offset, task.try_input(lists, offset)?.unwrap_or_default());
    }
    for step in Step::ALL {
        for (offset, rest) in &mut sources {
            let (now, later) = rest.split_at(rest.partition_point(|w| w.step <= step as u8));
            *rest = later;
            let (dx, dz) = (16 * offset.x as i8, 16 * offset.z as i8);
            for write in now {
                let (x, z) = (write.x.wrapping_add(dx), write.z.wrapping_add(dz));
                if (x | z) & !15 == 0 {
                    apply(*offset, step, Write { x, z, ..*write });
                }
            }
        }
    }
    Ok(())
}
