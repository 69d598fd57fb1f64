//! `ruined_portal`: one template, lowered until the ground holds three of its corners.
//!
//! It draws its setup, whether it has an air pocket, whether it is a giant, its template, its rotation,
//! its mirror, and the height to begin at.

mod decay;
mod part;
mod setup;

use std::sync::Arc;

use chunkboard_features::Footprint;
use chunkboard_pack::random::{Bits, Legacy};
use chunkboard_pack::{At, Result};
use chunkboard_voxel::Mirror;

use self::part::{Part, Wear};
use self::setup::Setup;
use crate::attempt::Attempt;
use crate::plan::{Outcome, Plan};
use crate::random::Draws;
use crate::reader::Reader;
use crate::template::{Stamp, Template};
use crate::{Piece, footprint};

const GIANT_CHANCE: f32 = 0.05;
/// Below this temperature its lava has cooled.
const COLD: f32 = 0.15;

pub(crate) struct Settings {
    setups: Vec<Setup>,
    usual: Vec<Arc<Template>>,
    giants: Vec<Arc<Template>>,
    wear: Arc<Wear>,
}

impl Settings {
    pub fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Self> {
        let list = at.get("setups")?;
        let setups = list.list()?.map(Setup::read).collect::<Result<Vec<_>>>()?;
        if setups.is_empty() {
            return Err(list.expected("at least one setup"));
        }
        let wear = Wear::read(reader, at)?.into();
        let mut templates = |name: &str, count: usize| {
            let names = (1..=count).map(|number| format!("ruined_portal/{name}_{number}"));
            names.map(|it| reader.template(&it, at)).collect()
        };
        Ok(Self {
            setups,
            usual: templates("portal", 10),
            giants: templates("giant_portal", 3),
            wear,
        })
    }

    /// Its middle is in the chunk that places it.
    pub fn footprint(&self) -> Footprint {
        let radius = (footprint::span(self.usual.iter().chain(&self.giants)) + 1) / 2;
        footprint::of_clipped().moved(radius).or(Footprint::new(decay::RADIUS, decay::RADIUS, 0))
    }

    fn draw_setup(&self, random: &mut Legacy) -> Setup {
        let last = self.setups[self.setups.len() - 1];
        if self.setups.len() == 1 {
            return last;
        }
        let total = self.setups.iter().fold(0.0, |sum, it| sum + it.weight);
        let mut left = random.float();
        let found = self.setups.iter().find(|setup| {
            left -= setup.weight / total;
            left < 0.0
        });
        found.copied().unwrap_or(last)
    }

    pub fn attempt(&self, attempt: &mut Attempt<'_>) -> Option<Outcome> {
        let position @ [x, _, z] = attempt.at([0; 3]);
        let random = &mut attempt.random;
        let setup = self.draw_setup(random);
        let chance = setup.air_pocket_chance;
        let has_air_pocket = chance == 1.0 || chance != 0.0 && random.float() < chance;
        let templates = if random.float() < GIANT_CHANCE { &self.giants } else { &self.usual };
        let template = &templates[random.index(templates.len())];
        let mut stamp = Stamp::new(template, position, random.rotation());
        stamp.mirror = if random.float() < 0.5 { Mirror::None } else { Mirror::FrontBack };
        let [width, height, depth] = template.size();
        stamp.pivot = [width / 2, depth / 2];

        // Every y that the rules below can come to.
        let world = attempt.height();
        attempt.may_allow(
            [x, z],
            (world.min_y() - height - 3).min(27)..=(world.max_y() + 8).max(100),
        )?;
        let from = setup.first_height(attempt, stamp.bounds(), has_air_pocket);
        stamp.position[1] = setup.lowered(attempt, stamp.bounds(), from);
        let anchor = attempt.allow(stamp.position)?;
        let is_cold = setup.can_be_cold && attempt.probe.temperature(anchor) < COLD;
        let bounds = stamp.bounds();
        let part = Part { stamp, setup, has_air_pocket, is_cold, wear: self.wear.clone() };
        Some(Outcome { anchor, plan: Plan::Pieces(vec![Piece::new(bounds, part)]) })
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn netherrack_spreads_around_it_and_is_overgrown() {
        let setup = json!({
            "placement": "partly_buried", "air_pocket_probability": 0, "mossiness": 0, "overgrown": true,
            "vines": true, "can_be_cold": false, "replace_with_blackstone": true, "weight": 1,
        });
        let bed = Bed::new(json!({"type": "ruined_portal", "setups": [setup]}), "cobblestone", "");
        let floor = bed.runs()[0].pieces[0].min[1];
        let run = bed.on(|y| if y < floor { "stone" } else { "air" }).runs().remove(0);
        assert_eq!(run.places("blackstone").len() as i32, SIZE[0] * SIZE[2]);
        assert!(run.places("netherrack").len() > 100);
        for name in ["magma_block", "jungle_leaves", "vine"] {
            assert!(!run.places(name).is_empty(), "{name}");
        }
    }
}
