//! State providers: what chooses the block to write.

use chunkboard_density::ground::PlainNoise;
use chunkboard_pack::provider::{Ints, Weighted};
use chunkboard_pack::random::{Bits, Draws};
use chunkboard_pack::{At, Result};
use chunkboard_voxel::{Axis, Block};

use crate::limits::limited_list;
use crate::predicate::Predicate;
use crate::reader::Reader;
use crate::state::State;
use crate::{Level, Pos, Random};

const TYPES: &str = "simple_state_provider weighted_state_provider rotated_block_provider \
    randomized_int_state_provider rule_based_state_provider noise_provider \
    noise_threshold_provider dual_noise_provider";
const MAX_OCTAVES: usize = 32;
const MAX_RULES: usize = 1024;

pub enum Provider {
    Simple(Block),
    Weighted(Weighted<Block>),
    /// By axis.
    Rotated([Block; 3]),
    RandomizedInt {
        source: Box<Provider>,
        property: String,
        values: Ints,
    },
    RuleBased {
        rules: Vec<(Predicate, Provider)>,
        fallback: Option<Box<Provider>>,
    },
    Noise(Box<ScaledNoise>, Vec<Block>),
    Threshold(Box<Threshold>),
    DualNoise(Box<DualNoise>),
}

pub struct ScaledNoise {
    noise: PlainNoise,
    scale: f32,
}

pub struct Threshold {
    noise: ScaledNoise,
    threshold: f32,
    high_chance: f32,
    usual: Block,
    low: Vec<Block>,
    high: Vec<Block>,
}

/// A slow noise makes a short list of the states, and a fast one picks from that.
pub struct DualNoise {
    fast: ScaledNoise,
    slow: ScaledNoise,
    variety: [i32; 2],
    states: Vec<Block>,
}

fn states(reader: &mut Reader<'_>, list: At<'_>) -> Result<Vec<Block>> {
    let states: Vec<_> = list.list()?.map(|it| reader.state(it)).collect::<Result<_>>()?;
    if states.is_empty() { Err(list.expected("at least one state")) } else { Ok(states) }
}

/// The place in a list that a value of noise picks.
fn picked(value: f64, len: usize) -> usize {
    (((1.0 + value) / 2.0).clamp(0.0, 0.9999) * len as f64) as usize
}

impl ScaledNoise {
    fn read(at: At<'_>, noise: &str, scale: &str) -> Result<Self> {
        let seed = at.get("seed")?.long()?;
        let noise = at.get(noise)?;
        let amplitudes = limited_list(noise.get("amplitudes")?, MAX_OCTAVES, "octaves")?;
        let amplitudes: Vec<_> = amplitudes.map(At::number).collect::<Result<_>>()?;
        Ok(Self {
            noise: PlainNoise::new(seed, noise.get("firstOctave")?.int()?, &amplitudes),
            scale: at.get(scale)?.float_in(f32::MIN_POSITIVE..=f32::MAX)?,
        })
    }

    fn at(&self, at: Pos) -> f64 {
        self.noise.at(<[i32; 3]>::from(at).map(|it| f64::from(it) * f64::from(self.scale)))
    }

    /// The game scales the slow noise in 32 bits.
    fn roughly_at(&self, at: Pos) -> f64 {
        self.noise.at(<[i32; 3]>::from(at).map(|it| f64::from(it as f32 * self.scale)))
    }
}

impl Threshold {
    fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Self> {
        Ok(Self {
            noise: ScaledNoise::read(at, "noise", "scale")?,
            threshold: at.get("threshold")?.float_in(-1.0..=1.0)?,
            high_chance: at.get("high_chance")?.float_in(0.0..=1.0)?,
            usual: reader.state(at.get("default_state")?)?,
            low: states(reader, at.get("low_states")?)?,
            high: states(reader, at.get("high_states")?)?,
        })
    }

    fn state(&self, random: &mut Random, at: Pos) -> Block {
        if self.noise.at(at) < f64::from(self.threshold) {
            random.pick(&self.low)
        } else if random.float() < self.high_chance {
            random.pick(&self.high)
        } else {
            self.usual
        }
    }
}

impl DualNoise {
    fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Self> {
        let [least, most] = at.get("variety")?.bounds(["min_inclusive", "max_inclusive"])?;
        let least = least.int_in(1..=64)?;
        Ok(Self {
            fast: ScaledNoise::read(at, "noise", "scale")?,
            slow: ScaledNoise::read(at, "slow_noise", "slow_scale")?,
            variety: [least, most.int_in(least..=64)?],
            states: states(reader, at.get("states")?)?,
        })
    }

    fn state(&self, at: Pos) -> Block {
        let [least, most] = self.variety.map(f64::from);
        let share = ((self.slow.roughly_at(at) + 1.0) / 2.0).clamp(0.0, 1.0);
        let listed = (least + share * (most + 1.0 - least)) as usize;
        let nth = picked(self.fast.at(at), listed) as i32;
        let far = at.offset(54_545 * nth, 0, 34_234 * nth);
        self.states[picked(self.slow.roughly_at(far), self.states.len())]
    }
}

impl Provider {
    pub fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Self> {
        Ok(match at.kind()? {
            "simple_state_provider" => Self::Simple(reader.state(at.get("state")?)?),
            "weighted_state_provider" => {
                Self::Weighted(Weighted::read(at.get("entries")?, |it| reader.state(it))?)
            }
            "rotated_block_provider" => {
                let block = reader.state(at.get("state")?)?.default_state();
                Self::Rotated([Axis::X, Axis::Y, Axis::Z].map(|axis| block.having("axis", axis)))
            }
            "randomized_int_state_provider" => Self::RandomizedInt {
                source: Self::read(reader, at.get("source")?)?.into(),
                property: at.get("property")?.text()?.into(),
                values: Ints::read(at.get("values")?)?,
            },
            "rule_based_state_provider" => Self::rule_based(reader, at)?,
            "noise_provider" => Self::Noise(
                ScaledNoise::read(at, "noise", "scale")?.into(),
                states(reader, at.get("states")?)?,
            ),
            "noise_threshold_provider" => Self::Threshold(Threshold::read(reader, at)?.into()),
            "dual_noise_provider" => Self::DualNoise(DualNoise::read(reader, at)?.into()),
            _ => return Err(at.unknown_kind("state provider", TYPES)),
        })
    }

    fn rule_based(reader: &mut Reader<'_>, at: At<'_>) -> Result<Self> {
        let mut rules = Vec::new();
        for rule in limited_list(at.get("rules")?, MAX_RULES, "rules")? {
            let condition = Predicate::read(reader, rule.get("if_true")?)?;
            rules.push((condition, Self::read(reader, rule.get("then")?)?));
        }
        let fallback = at.maybe("fallback").map(|it| Self::read(reader, it)).transpose()?;
        Ok(Self::RuleBased { rules, fallback: fallback.map(Box::new) })
    }

    /// Where no rule applies, it is the block that is there.
    #[inline]
    pub fn state(&self, level: &Level<'_>, random: &mut Random, at: Pos) -> Block {
        self.optional_state(level, random, at).unwrap_or_else(|| level.get(at))
    }

    /// `None` where no rule applies.
    pub fn optional_state(&self, level: &Level<'_>, random: &mut Random, at: Pos) -> Option<Block> {
        Some(match self {
            Self::Simple(state) => *state,
            Self::Weighted(states) => *states.draw(random),
            Self::Rotated(by_axis) => random.pick(by_axis),
            Self::RandomizedInt { source, property, values } => {
                let state = source.state(level, random, at);
                match state.property(property).is_some_and(|it| it.parse::<u8>().is_ok()) {
                    true => state.with(property, &values.draw(random).to_string()).unwrap_or(state),
                    false => state,
                }
            }
            Self::RuleBased { rules, fallback } => {
                let rule = rules.iter().find(|(condition, _)| condition.test(level, at));
                rule.map(|(_, then)| then).or(fallback.as_deref())?.state(level, random, at)
            }
            Self::Noise(noise, states) => states[picked(noise.at(at), states.len())],
            Self::Threshold(threshold) => threshold.state(random, at),
            Self::DualNoise(dual) => dual.state(at),
        })
    }

    /// How far along x or z it looks.
    pub fn reach(&self) -> i32 {
        match self {
            Self::RandomizedInt { source, .. } => source.reach(),
            Self::RuleBased { rules, fallback } => {
                let reaches =
                    rules.iter().map(|(condition, then)| condition.reach().max(then.reach()));
                reaches.fold(fallback.as_deref().map_or(0, Self::reach), i32::max)
            }
            Self::Simple(_)
            | Self::Weighted(_)
            | Self::Rotated(_)
            | Self::Noise(..)
            | Self::Threshold(_)
            | Self::DualNoise(_) => 0,
        }
    }
}
