//! Ordered stages: features that change their neighbours in place, with one result.
//!
//! They have the longest sight, and need no patch type: the changes of plain data are found by
//! comparing, and those of values are whole copies.

use std::cell::RefCell;
use std::sync::Arc;

use bytemuck::Pod;

use crate::exec::Payload;
use crate::history::{History, Reaches};
use crate::neighbourhood::Before;
use crate::rank::scaled;
use crate::{ListWriter, Neighbourhood, Radius, Stage, StageBuilder, StageError, Task};

/// Plain chunks are compared, and their changes published, in pieces of this many bytes.
const PIECE: usize = 16;

/// By place, the changed copies of one task's neighbourhood.
type Copies<T> = Vec<Option<Box<T>>>;

fn reaches(writes: Radius) -> Reaches {
    Reaches { writes, hears: scaled(writes, 2) }
}

/// Plain writes: for each place a count, then that many pieces, each after its number.
fn pieces(writes: Payload<'_>, place: usize) -> &[[u8; 4 + PIECE]] {
    let (mut rest, mut pieces) = (writes.bytes().unwrap_or_default(), &[][..]);
    for _ in 0..=place {
        let Some((count, after)) = rest.split_first_chunk() else { return &[] };
        (pieces, rest) = after.split_at(u32::from_le_bytes(*count) as usize * (4 + PIECE));
    }
    pieces.as_chunks().0
}

struct Plain<'a, T> {
    history: History<'a, T>,
    spare: &'a RefCell<Vec<Box<T>>>,
}

impl<T: Pod> History<'_, T> {
    fn replay(&self, place: usize, chunk: &mut T) {
        let bytes = bytemuck::bytes_of_mut(chunk);
        self.bases[place].inspect(|base| bytes.copy_from_slice(bytemuck::bytes_of(*base)));
        for piece in self.touching(place).flat_map(|(writes, place)| pieces(writes, place)) {
            let start = PIECE * bytemuck::pod_read_unaligned::<u32>(&piece[..4]) as usize;
            let len = PIECE.min(bytes.len() - start);
            bytes[start..][..len].copy_from_slice(&piece[4..][..len]);
        }
    }
}

impl<T: Pod> Before<T> for Plain<'_, T> {
    fn shared(&self, place: usize) -> Result<Option<&T>, ()> {
        let untouched =
            || self.history.touching(place).all(|(writes, place)| pieces(writes, place).is_empty());
        Ok(Some(self.history.bases[place].ok_or(())?).filter(|_| untouched()))
    }

    fn copy(&self, place: usize) -> Result<Box<T>, StageError> {
        let mut chunk = self.spare.borrow_mut().pop().unwrap_or_else(bytemuck::zeroed_box);
        self.history.replay(place, &mut chunk);
        Ok(chunk)
    }
}

fn publish_changes(old: &[u8], new: &[u8], out: &mut ListWriter<'_, u8>) -> Result<(), StageError> {
    // Most of a chunk is unchanged, and long stretches compare fastest.
    const STRETCH: usize = 32 * PIECE;
    let stretches =
        || old.chunks(STRETCH).zip(new.chunks(STRETCH)).enumerate().filter(|(_, it)| it.0 != it.1);
    let (start, mut count) = (out.len, 0u32);
    out.extend_zeroed(4)?;
    for (stretch, (old, new)) in stretches() {
        for (number, (_, new)) in (32 * stretch as u32..)
            .zip(old.chunks(PIECE).zip(new.chunks(PIECE)))
            .filter(|(_, it)| it.0 != it.1)
        {
            let piece = out.extend_zeroed(4 + PIECE)?;
            piece[..4].copy_from_slice(&number.to_ne_bytes());
            piece[4..][..new.len()].copy_from_slice(new);
            count += 1;
        }
    }
    out.items[start..][..4].copy_from_slice(&count.to_le_bytes());
    Ok(())
}

impl<T: Clone + 'static> History<'_, T> {
    fn latest(&self, place: usize) -> Option<&T> {
        let copy = self.touching(place).rev().find_map(|(writes, place)| match writes {
            Payload::Value(copies) => copies.downcast_ref::<Copies<T>>()?[place].as_deref(),
            Payload::Bytes(_) => None,
        });
        copy.or(self.bases[place])
    }
}

impl<T: Clone + 'static> Before<T> for History<'_, T> {
    fn shared(&self, place: usize) -> Result<Option<&T>, ()> {
        self.latest(place).map(Some).ok_or(())
    }

    fn copy(&self, place: usize) -> Result<Box<T>, StageError> {
        Ok(Box::new(self.latest(place).expect("only chunks that exist are copied").clone()))
    }
}

impl<'p> StageBuilder<'p> {
    /// The outputs of `base`, after `run` has changed the chunks within `write_radius` of every
    /// position, in place. Each run sees what the neighbours of lower [`rank`](crate::rank()) wrote,
    /// so the result is that of a serial loop, however it is scheduled. What the stage
    /// [`reads`](Self::reads) is there for `run` too.
    ///
    /// Run all 11 decoration steps in one ordered stage: ordering each step anew costs about a
    /// hundred times the tasks for one chunk. `max_changed` is the most bytes that one run changes,
    /// counted in whole pieces of 16. A [`patched`](Self::patched) stage with a shorter sight needs
    /// fewer tasks.
    pub fn ordered<T: Pod>(
        self,
        base: Stage<T>,
        write_radius: impl Into<Radius>,
        max_changed: usize,
        run: impl Fn(&Task<'_>, &mut Neighbourhood<'_, T>) -> Result<(), StageError>
        + Send
        + Sync
        + 'static,
    ) -> Stage<T> {
        let radius = write_radius.into();
        let max_len = (max_changed.div_ceil(PIECE).saturating_mul(4 + PIECE))
            .saturating_add(4 * radius.volume());
        let (last, halves) = self.split((base, "writes", reaches(radius)), |writes| {
            writes.bytes(max_len, move |task, out| {
                let spare = &*task.scratch(RefCell::default);
                let history = History::around(task, base, reaches(radius))?;
                let before = Plain { history, spare };
                let mut view = Neighbourhood::new(radius, &before);
                run(task, &mut view)?;
                for (place, copy) in view.into_copies()?.enumerate() {
                    match (&copy, before.shared(place)) {
                        (Some((new, true)), Ok(shared)) => {
                            let old = match shared {
                                Some(old) => Ok(old),
                                None => Err(before.copy(place)?),
                            };
                            let bytes =
                                bytemuck::bytes_of(old.as_ref().map_or_else(|it| &**it, |it| *it));
                            publish_changes(bytes, bytemuck::bytes_of(&**new), out)?;
                            spare.borrow_mut().extend(old.err());
                        }
                        _ => _ = out.extend_zeroed(4)?,
                    }
                    spare.borrow_mut().extend(copy.map(|it| it.0));
                }
                Ok(())
            })
        });
        last.plain(move |task, chunk| {
            History::own(task, halves)?.replay(0, chunk);
            Ok(())
        })
    }

    /// Like [`ordered`](Self::ordered), for the values of an engine's own type, on threads. A run
    /// clones and keeps each chunk that it changes, where [`patched_values`](Self::patched_values)
    /// keeps only the changes. `max_bytes` and `measure` are for one chunk, as in
    /// [`measured_value`](Self::measured_value).
    pub fn ordered_values<T: Clone + Send + Sync + 'static>(
        self,
        base: Stage<T>,
        write_radius: impl Into<Radius>,
        max_bytes: usize,
        measure: impl Fn(&T) -> usize + Send + Sync + 'static,
        run: impl Fn(&Task<'_>, &mut Neighbourhood<'_, T>) -> Result<(), StageError>
        + Send
        + Sync
        + 'static,
    ) -> Stage<T> {
        let (radius, measure) = (write_radius.into(), Arc::new(measure));
        let each = measure.clone();
        let total = move |copies: &Copies<T>| copies.iter().flatten().map(|it| each(it)).sum();
        let (last, halves) = self.split((base, "writes", reaches(radius)), |writes| {
            writes.measured_value(max_bytes.saturating_mul(radius.volume()), total, move |task| {
                let before = History::around(task, base, reaches(radius))?;
                let mut view = Neighbourhood::new(radius, &before);
                run(task, &mut view)?;
                Ok(view.into_copies()?.map(|copy| copy.filter(|it| it.1).map(|it| it.0)).collect())
            })
        });
        last.measured_value(
            max_bytes,
            move |it| measure(it),
            move |task| Ok(*History::own(task, halves)?.copy(0)?),
        )
    }
}
