//! Replaces each jigsaw with its `final_state`, or drops it if that is a structure void or no state.

use crate::prelude::*;
use crate::template::data::final_state;
use crate::template::processor::{Context, Pending, Processor};

pub struct JigsawReplacement;

impl Processor for JigsawReplacement {
    fn process(&self, _: &mut Context<'_, '_>, block: &mut Pending<'_>) -> bool {
        let Some(data) = block.data.take_if(|_| block.state.is(block!("jigsaw"))) else {
            return true;
        };
        let Some(state) = final_state(&data) else { return false };
        block.state = state;
        state != block!("structure_void")
    }
}

#[cfg(test)]
mod tests {
    use crate::template::sample::*;
    use crate::testing::*;

    #[test]
    fn a_jigsaw_becomes_what_its_text_begins_with() {
        let layers =
            ["jigsaw minecraft:oak_log[axis=y]]", "jigsaw structure_void", "jigsaw oak_log[age=1]"];
        let run = processed(&layers, json!({"processor_type": "jigsaw_replacement"}));
        assert_eq!((run.writes.len(), run.count("oak_log")), (EACH, EACH));
    }
}
