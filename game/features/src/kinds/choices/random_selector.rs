//! The first of some features whose chance comes up, or else a default. It draws a float for each, up
//! to that one.

use crate::prelude::*;

struct RandomSelector {
    choices: Vec<Choice>,
    default: Arc<Placed>,
}

struct Choice {
    chance: f32,
    feature: Arc<Placed>,
}

pub(super) fn read(reader: &mut Reader<'_>, config: At<'_>) -> Result<Box<dyn Feature>> {
    let mut choices = Vec::new();
    for choice in config.get("features")?.list()? {
        let chance = choice.get("chance")?.float_in(0.0..=1.0)?;
        choices.push(Choice { chance, feature: Placed::read(reader, choice.get("feature")?)? });
    }
    Ok(Box::new(RandomSelector { choices, default: Placed::read(reader, config.get("default")?)? }))
}

impl Feature for RandomSelector {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        let chosen = self.choices.iter().find(|choice| random.float() < choice.chance);
        chosen.map_or(&self.default, |choice| &choice.feature).place(level, random, origin)
    }

    fn footprint(&self) -> Footprint {
        let each = self.choices.iter().map(|choice| choice.feature.footprint());
        let draws = Footprint::new(0, 0, self.choices.len() as u64);
        each.fold(self.default.footprint(), Footprint::or).and(draws)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn it_places_one_that_has_a_chance_or_the_default() {
        let runs = Bed::default().runs("sample:random_selector", ORIGIN);
        assert!(runs.iter().all(|run| run.succeeded && run.writes.len() == 1));
        let is_chosen = |name| runs.iter().any(|run| run.count(name) == 1);
        assert!(is_chosen("tuff") && is_chosen("calcite") && !is_chosen("clay"));
    }
}
