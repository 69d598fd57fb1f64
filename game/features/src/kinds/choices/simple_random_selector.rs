//! One of some features that are equally likely, by one draw.

use crate::prelude::*;

struct SimpleRandomSelector(Vec<Arc<Placed>>);

pub(super) fn read(reader: &mut Reader<'_>, config: At<'_>) -> Result<Box<dyn Feature>> {
    let list = config.get("features")?;
    let features = Placed::read_set(reader, list)?;
    if features.is_empty() {
        return Err(list.expected("at least one feature"));
    }
    Ok(Box::new(SimpleRandomSelector(features)))
}

impl Feature for SimpleRandomSelector {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        self.0[random.index(self.0.len())].place(level, random, origin)
    }

    fn footprint(&self) -> Footprint {
        self.0.iter().map(|feature| feature.footprint()).fold(Footprint::default(), Footprint::or)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn it_places_any_one() {
        let runs = Bed::default().runs("sample:simple_random_selector", ORIGIN);
        assert!(runs.iter().all(|run| run.succeeded && run.writes.len() == 1));
        let is_chosen = |name| runs.iter().any(|run| run.count(name) == 1);
        assert!(is_chosen("tuff") && is_chosen("calcite"));
    }

    #[test]
    fn an_empty_list_is_refused() {
        let empty = json!({"type": "simple_random_selector", "config": {"features": []}});
        assert!(Bed::default().error(empty).contains("at least one feature"));
    }
}
