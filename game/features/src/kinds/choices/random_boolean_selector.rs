//! One of two features, by one boolean.

use crate::prelude::*;

struct RandomBooleanSelector {
    if_true: Arc<Placed>,
    if_false: Arc<Placed>,
}

pub(super) fn read(reader: &mut Reader<'_>, config: At<'_>) -> Result<Box<dyn Feature>> {
    Ok(Box::new(RandomBooleanSelector {
        if_true: Placed::read(reader, config.get("feature_true")?)?,
        if_false: Placed::read(reader, config.get("feature_false")?)?,
    }))
}

impl Feature for RandomBooleanSelector {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        let chosen = if random.flag() { &self.if_true } else { &self.if_false };
        chosen.place(level, random, origin)
    }

    fn footprint(&self) -> Footprint {
        self.if_true.footprint().or(self.if_false.footprint())
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn it_places_either() {
        let runs = Bed::default().runs("sample:random_boolean_selector", ORIGIN);
        assert!(runs.iter().all(|run| run.succeeded && run.writes.len() == 1));
        let is_chosen = |name| runs.iter().any(|run| run.count(name) == 1);
        assert!(is_chosen("tuff") && is_chosen("calcite"));
    }
}
