//! Lets another processor change only so many blocks of the whole template. From a generator of the
//! template's position it draws that number, and then the order in which the blocks are tried.

use chunkboard_pack::random::Legacy;

use crate::prelude::*;
use crate::template::processor::{Context, Pending, Processor};

pub struct Capped {
    delegate: Box<dyn Processor>,
    limit: Ints,
}

impl Capped {
    pub fn new(delegate: impl Processor + 'static, limit: i32) -> Self {
        Self { delegate: Box::new(delegate), limit: Ints::Constant(limit) }
    }

    pub(super) fn read(delegate: Box<dyn Processor>, at: At<'_>) -> Result<Self> {
        Ok(Self { delegate, limit: Ints::read_in(at.get("limit")?, 1..=i32::MAX)? })
    }
}

impl Processor for Capped {
    fn process(&self, _: &mut Context<'_, '_>, _: &mut Pending<'_>) -> bool {
        true
    }

    fn needs_all(&self) -> bool {
        true
    }

    fn finish(&self, context: &mut Context<'_, '_>, blocks: &mut [Pending<'_>]) {
        let mut random = Legacy::from(context.random_of_template());
        let mut left = self.limit.draw(&mut random);
        let mut order: Vec<usize> = (0..blocks.len()).collect();
        random.shuffle(&mut order);
        for nth in order {
            if left <= 0 {
                break;
            }
            let mut changed = blocks[nth].clone();
            if self.delegate.process(context, &mut changed) && changed != blocks[nth] {
                blocks[nth] = changed;
                left -= 1;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::template::sample::*;
    use crate::testing::*;

    #[test]
    fn only_blocks_that_change_count_towards_the_limit() {
        let delegate = json!({"processor_type": "blackstone_replace"});
        let processor = json!({"processor_type": "capped", "limit": 5, "delegate": delegate});
        assert_eq!(processed(&["cobblestone", "bricks"], processor).count("blackstone"), 5);
    }
}
