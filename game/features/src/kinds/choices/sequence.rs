//! Some features in turn, until one fails. It has no draws of its own.

use crate::prelude::*;

struct Sequence(Vec<Arc<Placed>>);

pub(super) fn read(reader: &mut Reader<'_>, config: At<'_>) -> Result<Box<dyn Feature>> {
    let list = config.get("features")?;
    let features = Placed::read_set(reader, list)?;
    if features.is_empty() {
        return Err(list.expected("at least one feature"));
    }
    Ok(Box::new(Sequence(features)))
}

impl Feature for Sequence {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        self.0.iter().all(|feature| feature.place(level, random, origin))
    }

    fn footprint(&self) -> Footprint {
        let each = self.0.iter().map(|feature| feature.footprint().times(1));
        each.fold(Footprint::default(), Footprint::and)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_failure_ends_it_and_keeps_what_was_written() {
        let runs = Bed::default().runs("sample:sequence", ORIGIN);
        assert!(runs.iter().any(|run| run.succeeded) && runs.iter().any(|run| !run.succeeded));
        for run in runs {
            assert_eq!(run.count("tuff"), 1);
            assert_eq!(run.count("calcite"), usize::from(run.succeeded));
        }
    }
}
