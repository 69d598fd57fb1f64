//! Ordered stages of values, whose changes are whole copies.

use std::sync::Arc;

use crate::exec::Payload;
use crate::history::History;
use crate::neighbourhood::Before;
use crate::ordered::reaches;
use crate::{Neighbourhood, Radius, Stage, StageBuilder, StageError, Task};

/// By place, the changed copies of one task's neighbourhood.
type Copies<T> = Vec<Option<Box<T>>>;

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

impl StageBuilder<'_> {
    /// Like [`ordered`](Self::ordered), for the values of an engine's own type, on threads. A run
    /// clones and keeps each chunk that it changes, where [`patched_values`](Self::patched_values)
    /// keeps only the changes. `max_bytes` and `measure` are for one chunk, as in
    /// [`measured_value`](Self::measured_value).
    #[deprecated(
        note = "it keeps a whole copy of each chunk that a run changes; use patched_values with Sight::Two"
    )]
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
