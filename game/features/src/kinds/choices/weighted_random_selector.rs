//! One of some features, by their weights and one draw. With no weight at all, it fails without drawing.

use crate::prelude::*;

struct WeightedRandomSelector(Option<Weighted<Arc<Placed>>>);

pub(super) fn read(reader: &mut Reader<'_>, config: At<'_>) -> Result<Box<dyn Feature>> {
    let list = config.get("features")?;
    let mut has_weight = false;
    for choice in list.list()? {
        has_weight |= choice.get("weight")?.int_in(0..=i32::MAX)? > 0;
    }
    let choices = has_weight.then(|| Weighted::read(list, |feature| Placed::read(reader, feature)));
    Ok(Box::new(WeightedRandomSelector(choices.transpose()?)))
}

impl Feature for WeightedRandomSelector {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        self.0.as_ref().is_some_and(|choices| choices.draw(random).place(level, random, origin))
    }

    fn footprint(&self) -> Footprint {
        let each = self.0.iter().flat_map(Weighted::items).map(|feature| feature.footprint());
        each.fold(Footprint::default(), Footprint::or)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn it_places_one_that_has_weight() {
        let runs = Bed::default().runs("sample:weighted_random_selector", ORIGIN);
        assert!(runs.iter().all(|run| run.succeeded && run.writes.len() == 1));
        let is_chosen = |name| runs.iter().any(|run| run.count(name) == 1);
        assert!(is_chosen("tuff") && is_chosen("calcite") && !is_chosen("clay"));
    }

    #[test]
    fn it_fails_with_nothing_to_choose() {
        let empty = json!({"type": "weighted_random_selector", "config": {"features": []}});
        assert!(!Bed::default().runs(empty, ORIGIN)[0].succeeded);
    }
}
