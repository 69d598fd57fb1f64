//! Which chunks a set tries to start a structure in: its *candidates*.
//!
//! A candidate passes three tests, each with a generator of its own: its position, the set's frequency,
//! and the distance to another set's candidates. None of them looks at the ground.

mod chunks;
mod frequency;
mod rings;
mod spread;

use std::ops::ControlFlow;

use chunkboard_density::ground::Probe;
use chunkboard_pack::{At, Result};

pub(crate) use self::chunks::Chunks;
use self::frequency::Frequency;
use self::rings::Rings;
use self::spread::Spread;
use crate::random::Seed;
use crate::reader::Reader;
use crate::structure;

pub(crate) const FOLDER: &str = "worldgen/structure_set";
pub(crate) const INLINE: &str = "a structure set needs a file of its own";
/// Of the cells that one test of exclusion may look at, with the other set's own tests.
const MAX_EXCLUSION_WORK: u64 = 100_000;

enum Position {
    Spread(Spread),
    Rings(Rings),
}

pub(crate) struct Placement {
    position: Position,
    frequency: Frequency,
    /// Another set's placement, and how many chunks to keep from its candidates.
    exclusion: Option<(Box<Placement>, i32)>,
}

type Visit<'a> = dyn FnMut(&mut Probe, [i32; 2]) -> ControlFlow<()> + 'a;

impl Placement {
    /// From the file of the set with this name.
    pub fn read(reader: &mut Reader<'_>, name: &str, set: At<'_>) -> Result<Self> {
        let at = set.get("placement")?;
        let salt = at.get("salt")?.int_in(0..=i32::MAX)?;
        let position = match at.kind()? {
            "random_spread" => Position::Spread(Spread::read(at, salt)?),
            "concentric_rings" => Position::Rings(Rings::read(reader, at)?),
            _ => {
                return Err(
                    at.unknown_kind("structure placement", "random_spread concentric_rings")
                );
            }
        };
        for offset in at.maybe("locate_offset").into_iter().flat_map(At::one_or_more) {
            offset.int_in(-15..=15)?;
        }
        let mut placement =
            Self { position, frequency: Frequency::read(at, salt)?, exclusion: None };
        if let Some(zone) = at.maybe("exclusion_zone") {
            reader.features.library.enter(name, zone)?;
            let distance = zone.get("chunk_count")?.int_in(1..=16)?;
            let other = Self::read_other(reader, zone.get("other_set")?)?;
            placement.exclusion = other.map(|it| (it.into(), distance));
            reader.features.library.leave();
            if placement.exclusion_work() > MAX_EXCLUSION_WORK {
                let cause = "with those of the other sets, it is over the limit of 100,000 cells to look at";
                return Err(zone.unsupported(cause));
            }
        }
        Ok(placement)
    }

    /// Rings exist only in a dimension that has their set. Other placements need none.
    fn read_other(reader: &mut Reader<'_>, at: At<'_>) -> Result<Option<Self>> {
        let name = at.name()?;
        let file = reader.features.library.get(FOLDER, &name, at)?;
        let other = Self::read(reader, &name, file.root())?;
        let exists = match other.position {
            Position::Spread(_) => true,
            Position::Rings(_) => is_in_the_dimension(reader, file.root())?,
        };
        Ok(exists.then_some(other))
    }

    fn exclusion_work(&self) -> u64 {
        let Some((other, distance)) = &self.exclusion else { return 0 };
        let cells = match &other.position {
            Position::Spread(spread) => spread.most_cells(2 * distance + 1),
            Position::Rings(rings) => rings.count(),
        };
        cells * (1 + other.exclusion_work())
    }

    /// The chunks that pass the tests of position and frequency, in no stated order.
    pub fn places(&self, seed: Seed, probe: &mut Probe, within: Chunks) -> Vec<[i32; 2]> {
        let mut places = Vec::new();
        let _ = self.visit(seed, probe, within, &mut |_, chunk| {
            places.push(chunk);
            ControlFlow::Continue(())
        });
        places
    }

    /// Whether one of those is too near a candidate of the other set.
    pub fn is_excluded(&self, seed: Seed, probe: &mut Probe, chunk: [i32; 2]) -> bool {
        let Some((other, distance)) = &self.exclusion else { return false };
        let zone = Chunks::around(chunk, *distance);
        let search = other.visit(seed, probe, zone, &mut |probe, place| match other
            .is_excluded(seed, probe, place)
        {
            true => ControlFlow::Continue(()),
            false => ControlFlow::Break(()),
        });
        search.is_break()
    }

    fn visit(
        &self,
        seed: Seed,
        probe: &mut Probe,
        within: Chunks,
        visit: &mut Visit<'_>,
    ) -> ControlFlow<()> {
        let passes =
            |chunk: &[i32; 2]| within.contains(*chunk) && self.frequency.passes(seed, *chunk);
        match &self.position {
            Position::Spread(spread) => {
                spread.near(seed, within).filter(passes).try_for_each(|it| visit(probe, it))
            }
            Position::Rings(rings) => {
                let near = rings.near(seed, probe, within);
                near.into_iter().filter(passes).try_for_each(|it| visit(probe, it))
            }
        }
    }
}

fn is_in_the_dimension(reader: &mut Reader<'_>, set: At<'_>) -> Result<bool> {
    for entry in set.get("structures")?.list()? {
        let name = entry.get("structure")?;
        let file = reader.features.library.get(structure::FOLDER, &name.name()?, name)?;
        if !reader.biomes(file.root().get("biomes")?)?.is_empty() {
            return Ok(true);
        }
    }
    Ok(false)
}
