//! One of some templates, with its middle at the origin. It draws which, its rotation, and its palette.

use super::surveyed::Surveyed;
use crate::Bounds;
use crate::prelude::*;
use crate::template::{Pose, Settings};

/// In the order of [`Rotation::ALL`].
const ROTATIONS: [&str; 4] = ["none", "clockwise_90", "180", "counterclockwise_90"];
/// Further than any template reaches.
const FAR: i32 = 1 << 16;

struct Choice {
    surveyed: Arc<Surveyed>,
    rotations: Vec<Rotation>,
}

struct Templates(Weighted<Choice>);

pub(super) fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Box<dyn Feature>> {
    let choices = Weighted::read(at.get("templates")?, |choice| {
        Ok(Choice {
            surveyed: Surveyed::read(reader, choice.get("id")?)?,
            rotations: choice.or("rotations", Rotation::ALL.into(), rotations)?,
        })
    })?;
    Ok(Box::new(Templates(choices)))
}

fn rotations(list: At<'_>) -> Result<Vec<Rotation>> {
    let one = |at: At<'_>| {
        let found = ROTATIONS.iter().position(|name| Some(*name) == at.as_text());
        found
            .map(|nth| Rotation::ALL[nth])
            .ok_or_else(|| at.unknown("rotation", ROTATIONS.into_iter()))
    };
    match list.list()?.len() {
        0 => Err(list.expected("some rotation")),
        _ => list.list()?.map(one).collect(),
    }
}

impl Feature for Templates {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        let Choice { surveyed, rotations } = self.0.draw(random);
        let rotation = random.pick(rotations);
        let [width, _, depth] = surveyed.size();
        let position = origin - rotation.apply([width / 2, 0, depth / 2]).into();
        let everywhere = Bounds::of_block(origin.into()).grown(FAR);
        let settings = Settings { shares_random: true, ..Settings::new(everywhere, position) };
        surveyed.template.place(level, random, Pose::new(position, rotation), &settings)
    }

    fn footprint(&self) -> Footprint {
        let each = self.0.items().map(|choice| choice.surveyed.footprint(choice.surveyed.size()));
        each.fold(Footprint::default(), Footprint::or)
    }
}

#[cfg(test)]
mod tests {
    use chunkboard_voxel::nbt;

    use crate::What;
    use crate::template::sample::*;
    use crate::testing::*;

    fn feature() -> Value {
        let choice = json!({"id": "test:it", "rotations": ["clockwise_90"]});
        json!({"type": "template", "config": {"templates": [{"weight": 1, "data": choice}]}})
    }

    fn placed(bed: Bed, layers: &[&str]) -> Run {
        bed.file("test/structure/it.nbt", layered(layers)).runs(feature(), ORIGIN).remove(0)
    }

    #[test]
    fn its_middle_is_at_the_origin() {
        for run in Bed::new(&[("stone", 64)]).runs("sample:template", ORIGIN) {
            assert_eq!(run.writes[&ORIGIN.up(12)].name(), "red_wool");
        }
    }

    #[test]
    fn blocks_and_residents_turn_with_it_and_each_chest_gets_a_seed() {
        let run = placed(Bed::new(&[("stone", 64)]), &["chest a:b"]);
        assert!(run.writes.values().all(|state| *state == block!("chest[facing=east]")));
        let mut seeds = std::collections::BTreeSet::new();
        let mut residents = Vec::new();
        for event in &run.events {
            match &event.what {
                What::BlockEntity(_, data) => {
                    seeds.extend(
                        nbt::Value::compound(data)
                            .unwrap()
                            .get("LootTableSeed")
                            .and_then(nbt::Value::int),
                    );
                }
                What::Entity(data) => {
                    residents.push((event.at, nbt::Value::compound(data).unwrap()))
                }
                other => panic!("{other:?}"),
            }
        }
        assert_eq!(seeds.len(), EACH);
        let [(at, pig)] = residents[..] else { panic!("{} residents", residents.len()) };
        assert_eq!(at, ORIGIN.offset(4, 0, -4));
        assert!(pig.get("UUID").is_none());
        assert_eq!(pig.get("Rotation").unwrap().items().next().unwrap().raw(), 90f32.to_be_bytes());
    }

    #[test]
    fn water_seeps_through_fences_and_they_join() {
        let run =
            placed(Bed::new(&[("stone", 64)]).block(ORIGIN, "water"), &["oak_fence", "oak_slab"]);
        assert!(run.writes.iter().all(|(at, state)| state.flag("waterlogged") == (at.y == 0)));
        assert!(run.writes[&ORIGIN].flag("north") && run.writes[&ORIGIN].flag("west"));
    }

    #[test]
    fn a_damaged_file_is_refused_at_once() {
        let error = Bed::default()
            .file("test/structure/it.nbt", &layered(&["clay"])[..200])
            .error(feature());
        assert!(error.contains("it.nbt: the template is not a structure file"), "{error}");
    }
}
