//! Replaces each block by the first rule that fits it. All rules draw from one generator of the block's
//! position: for the block, for what is in the world there, for the position, and then for the data.

use super::block_entity_modifier::BlockEntityModifier;
use super::position_test::PositionTest;
use crate::prelude::*;
use crate::rule_test::Matching;
use crate::template::processor::{Context, Pending, Processor, random_of_block};

/// Of one processor.
const MAX_RULES: usize = 1024;

pub struct Rules(pub Vec<Rule>);

pub struct Rule {
    input: RuleTest,
    location: RuleTest,
    position: Option<PositionTest>,
    output: Block,
    modifier: BlockEntityModifier,
}

impl Rule {
    /// It replaces a block in any of its states, anywhere.
    pub fn new(input: Block, output: Block) -> Self {
        Self {
            input: RuleTest { matching: Matching::StateOf(input), probability: None },
            location: RuleTest::ALWAYS,
            position: None,
            output,
            modifier: BlockEntityModifier::Passthrough,
        }
    }

    /// The same, only by chance.
    pub fn with_chance(mut self, probability: f32) -> Self {
        self.input.probability = Some(probability);
        self
    }

    /// The same, and the new block gets the loot table of this full name.
    pub fn with_loot(self, table: &str) -> Self {
        Self { modifier: BlockEntityModifier::AppendLoot(table.into()), ..self }
    }

    fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Self> {
        Ok(Self {
            input: RuleTest::read(reader, at.get("input_predicate")?)?,
            location: RuleTest::read(reader, at.get("location_predicate")?)?,
            position: at.or("position_predicate", None, PositionTest::read)?,
            output: reader.state(at.get("output_state")?)?,
            modifier: at.or(
                "block_entity_modifier",
                BlockEntityModifier::Passthrough,
                BlockEntityModifier::read,
            )?,
        })
    }
}

impl Rules {
    pub(super) fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Self> {
        let rules = limited_list(at.get("rules")?, MAX_RULES, "rules")?;
        rules.map(|rule| Rule::read(reader, rule)).collect::<Result<_>>().map(Self)
    }
}

impl Processor for Rules {
    fn process(&self, context: &mut Context<'_, '_>, block: &mut Pending<'_>) -> bool {
        let random = &mut random_of_block(block.at);
        let fitting = self.0.iter().find(|rule| {
            rule.input.test(block.state, random)
                && rule.location.test(context.level.get(block.at), random)
                && rule
                    .position
                    .as_ref()
                    .is_none_or(|test| test.test(block.at, context.reference, random))
        });
        if let Some(rule) = fitting {
            block.state = rule.output;
            rule.modifier.apply(&mut block.data, random);
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use crate::What;
    use crate::template::data::text_of;
    use crate::template::sample::*;
    use crate::testing::*;

    fn rule(output: &str, key: &str, value: Value) -> Value {
        let always = json!({"predicate_type": "always_true"});
        let mut rule = json!({"input_predicate": always, "location_predicate": always, "output_state": {"Name": output}});
        rule[key] = value;
        rule
    }

    #[test]
    fn the_first_rule_that_fits_decides() {
        let high =
            json!({"predicate_type": "axis_aligned_linear_pos", "max_chance": 1, "max_dist": 1});
        let in_lava = json!({"predicate_type": "block_match", "block": "lava"});
        let rules = [
            rule("obsidian", "location_predicate", in_lava),
            rule("glass", "position_predicate", high),
        ];
        let run = processed(&["clay", "clay"], json!({"processor_type": "rule", "rules": rules}));
        assert_eq!(["obsidian", "clay", "glass"].map(|name| run.count(name)), [1, EACH - 1, EACH]);
    }

    #[test]
    fn modifiers_add_to_the_data_or_clear_it() {
        let cases = [
            (json!({"type": "append_loot", "loot_table": "a:b"}), [Some("x"), Some("a:b")]),
            (
                json!({"type": "append_static", "data": {"LootTable": "c:d"}}),
                [Some("x"), Some("c:d")],
            ),
            (json!({"type": "passthrough"}), [Some("x"), None]),
            (json!({"type": "clear"}), [None, None]),
        ];
        for (modifier, expected) in cases {
            let rules = [rule("barrel", "block_entity_modifier", modifier)];
            let run = processed(&["jigsaw x"], json!({"processor_type": "rule", "rules": rules}));
            let What::BlockEntity(_, data) = &run.events[0].what else {
                panic!("{:?}", run.events)
            };
            let texts = ["final_state", "LootTable"].map(|key| text_of(data, key));
            assert_eq!(texts.each_ref().map(Option::as_deref), expected);
        }
    }
}
