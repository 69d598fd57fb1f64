//! Does nothing, and succeeds.

use crate::prelude::*;

struct NoOp;

pub(super) fn read(_: &mut Reader<'_>, _: At<'_>) -> Result<Box<dyn Feature>> {
    Ok(Box::new(NoOp))
}

impl Feature for NoOp {
    fn place(&self, _: &mut Level<'_>, _: &mut Random, _: Pos) -> bool {
        true
    }

    fn footprint(&self) -> Footprint {
        Footprint::default()
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn it_succeeds_without_writing() {
        let runs = Bed::default().runs("sample:no_op", ORIGIN);
        assert!(runs.iter().all(|run| run.succeeded && run.writes.is_empty()));
    }
}
