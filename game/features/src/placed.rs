//! A placed feature: a configured one, and the modifiers that say where.

use std::sync::Arc;

use chunkboard_pack::provider::Ints;
use chunkboard_pack::{At, Result};

use crate::configured::Configured;
use crate::placement::{Count, Modifier, on_every_layer};
use crate::reader::{PLACED, Reader};
use crate::{Footprint, Level, Pos, Random};

/// Of one placed feature. Placing it recurses as deep.
const MAX_MODIFIERS: usize = 64;
/// The most blocks that one may visit, if every count is at its highest and no filter drops a thing.
const MAX_WORK: u64 = 10_000_000_000;
/// So many floors of a column are reckoned with.
const LAYERS: i32 = 16;

pub struct Placed {
    modifiers: Vec<Modifier>,
    feature: Arc<Configured>,
    /// Along x or z, the least and the most by which what it reads lies from its origin.
    read: [i32; 2],
    written: [i32; 2],
    work: u64,
}

impl Placed {
    /// From its name, or written out.
    pub fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Arc<Self>> {
        reader.shared(PLACED, at, Self::written_out)
    }

    /// From one, a list, or a `#tag`.
    pub fn read_set(reader: &mut Reader<'_>, at: At<'_>) -> Result<Vec<Arc<Self>>> {
        Ok(reader.set(PLACED, at, Self::written_out)?.into_iter().map(|(_, it)| it).collect())
    }

    pub(crate) fn written_out(reader: &mut Reader<'_>, at: At<'_>) -> Result<Self> {
        let list = at.get("placement")?;
        if list.list()?.len() > MAX_MODIFIERS {
            return Err(
                list.unsupported(format_args!("it is over the limit of {MAX_MODIFIERS} modifiers"))
            );
        }
        let modifiers = list.list()?.map(|it| Modifier::read(reader, it)).collect::<Result<_>>()?;
        let placed = Self::new(modifiers, Configured::read(reader, at.get("feature")?)?);
        if placed.work > MAX_WORK {
            return Err(at.unsupported(
                "with its counts and sizes it could visit more than the limit of 10,000,000,000 blocks for one chunk",
            ));
        }
        Ok(placed)
    }

    fn new(modifiers: Vec<Modifier>, feature: Arc<Configured>) -> Self {
        let own = feature.footprint();
        let (mut read, mut written) = ([-own.reads, own.reads], [-own.writes, own.writes]);
        let mut total = own;
        for modifier in modifiers.iter().rev() {
            let (copies, shift, reach) = match modifier {
                Modifier::Repeat(count) => (count.most(), [0, 0], 0),
                Modifier::Move(step) => (1, step.shift(), step.reach()),
                Modifier::EveryLayer(count) => (LAYERS * count.most(), [0, 15], 0),
                Modifier::Fixed(all) => (all.len() as i32, [-15, 15], 0),
            };
            let shifted = |span: [i32; 2]| [0, 1].map(|end| span[end].saturating_add(shift[end]));
            total = total.times(copies);
            written = shifted(written);
            read = [shifted(read)[0].min(-reach), shifted(read)[1].max(reach)];
        }
        Self { modifiers, feature, read, written, work: total.work }
    }

    /// False if it begins with a count of 0, as one that a pack has switched off does. It then draws nothing.
    pub(crate) fn can_act(&self) -> bool {
        !matches!(self.modifiers.first(), Some(Modifier::Repeat(Count::Drawn(Ints::Constant(0)))))
    }

    /// Around its origin.
    pub fn footprint(&self) -> Footprint {
        let reach = |[least, most]: [i32; 2]| least.saturating_neg().max(most);
        Footprint::new(reach(self.written), reach(self.read), self.work)
    }

    /// Around the chunk at whose corner it starts.
    pub(crate) fn footprint_beyond_chunk(&self) -> Footprint {
        let beyond =
            |[least, most]: [i32; 2]| least.saturating_neg().max(most.saturating_sub(15)).max(0);
        Footprint::new(beyond(self.written), beyond(self.read), self.work)
    }

    /// Within another feature or a structure. Returns whether it succeeded anywhere.
    pub fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        self.place_from(0, level, random, origin, None)
    }

    /// Each position goes through all later modifiers and the feature before the next is touched.
    pub(crate) fn place_from(
        &self,
        first: usize,
        level: &mut Level<'_>,
        random: &mut Random,
        mut at: Pos,
        biomes: Option<&[bool]>,
    ) -> bool {
        for (nth, modifier) in self.modifiers.iter().enumerate().skip(first) {
            let (mut copies, mut others) = (0, Vec::new());
            match modifier {
                Modifier::Move(step) => {
                    let Some(moved) = step.apply(level, random, at, biomes) else { return false };
                    at = moved;
                    continue;
                }
                Modifier::Repeat(count) => copies = count.at(random, at),
                Modifier::EveryLayer(count) => others = on_every_layer(level, random, at, count),
                Modifier::Fixed(all) => {
                    others.extend(
                        all.iter().filter(|it| it.x >> 4 == at.x >> 4 && it.z >> 4 == at.z >> 4),
                    );
                }
            }
            let mut succeeded = false;
            for next in (0..copies).map(|_| at).chain(others) {
                if !level.allowance.admits_try(0) {
                    break;
                }
                succeeded |= self.place_from(nth + 1, level, random, next, biomes);
            }
            return succeeded;
        }
        self.feature.place(level, random, at)
    }
}
