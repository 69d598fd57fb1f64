//! The noises that a dimension uses, before they have a seed.

use chunkboard_pack::{At, Library, Result};
use rustc_hash::FxHashMap;

/// In a dimension. Each takes 2 KiB for each seed. The game's overworld has 250.
const MAX_OCTAVES: usize = 8192;
/// These are made as before 1.18, each from the world's seed plus its place here.
pub(crate) const OLD_NOISES: [&str; 2] =
    ["minecraft:nether/temperature", "minecraft:nether/vegetation"];
/// Of each part of `old_blended_noise`.
const BLENDED_OCTAVES: [i32; 3] = [16, 16, 8];

/// A place in [`Noises::all`].
pub(crate) type NoiseId = usize;

/// An octave's part is `amplitude × noise × gain`, in that order.
#[derive(Clone, Copy)]
pub(crate) struct Weights {
    pub frequency: f64,
    pub amplitude: f64,
    pub gain: f64,
    /// Unless it is 0, y moves in steps of this within a lattice cell.
    pub smear: f64,
}

pub(crate) enum NoiseKind {
    /// A pack's, which has two stacks of its octaves.
    Named { name: String, first_octave: i32 },
    /// One of the three in `old_blended_noise`: its lower limit, its upper limit, or what chooses.
    Blended { part: usize },
}

pub(crate) struct NoiseSpec {
    pub kind: NoiseKind,
    /// Those without amplitude too.
    pub octaves: Vec<Weights>,
    /// Of the whole.
    pub factor: f64,
    /// The sum of a stack's weights, without their signs and with them.
    pub weight: f64,
    pub signed_weight: f64,
    pub highest_frequency: f64,
}

fn two_to(power: i32) -> f64 {
    libm::ldexp(1.0, power)
}

impl NoiseSpec {
    fn new(kind: NoiseKind, octaves: Vec<Weights>, factor: f64) -> Self {
        let used = || octaves.iter().filter(|it| it.amplitude != 0.0);
        Self {
            kind,
            factor,
            weight: used().map(|it| it.amplitude.abs() * it.gain).sum(),
            signed_weight: used().map(|it| it.amplitude * it.gain).sum(),
            highest_frequency: used().map(|it| it.frequency).fold(0.0, f64::max),
            octaves,
        }
    }

    pub fn named(name: &str, first_octave: i32, amplitudes: &[f64]) -> Self {
        let count = amplitudes.len() as i32;
        let mut frequency = two_to(first_octave);
        let mut gain = two_to(count - 1) / (two_to(count) - 1.0);
        let mut octaves = Vec::new();
        for &amplitude in amplitudes {
            octaves.push(Weights { frequency, amplitude, gain, smear: 0.0 });
            frequency *= 2.0;
            gain /= 2.0;
        }
        let is_used = |amplitude: &f64| *amplitude != 0.0;
        let span = amplitudes.iter().rposition(is_used).unwrap_or(0)
            - amplitudes.iter().position(is_used).unwrap_or(0);
        let factor = (1.0 / 6.0) / (0.1 * (1.0 + 1.0 / (span + 1) as f64));
        Self::new(NoiseKind::Named { name: name.into(), first_octave }, octaves, factor)
    }

    fn blended(part: usize, smear: f64) -> Self {
        let octave = |nth: i32| Weights {
            frequency: two_to(-nth),
            amplitude: 1.0,
            gain: two_to(nth),
            smear: smear * two_to(-nth),
        };
        Self::new(
            NoiseKind::Blended { part },
            (0..BLENDED_OCTAVES[part]).map(octave).collect(),
            1.0,
        )
    }
}

#[derive(Default)]
pub(super) struct Noises {
    pub all: Vec<NoiseSpec>,
    named: FxHashMap<String, NoiseId>,
    /// By part, and by the bits of the smear.
    blended: FxHashMap<(usize, u64), NoiseId>,
    octaves: usize,
}

impl Noises {
    fn count(&mut self, octaves: usize, at: At<'_>) -> Result<()> {
        self.octaves += octaves.max(1);
        match self.octaves > MAX_OCTAVES {
            true => {
                Err(at.unsupported("with it, the dimension is over the limit of 8,192 octaves"))
            }
            false => Ok(()),
        }
    }

    pub fn blended(&mut self, part: usize, smear: f64, at: At<'_>) -> Result<NoiseId> {
        let key = (part, smear.to_bits());
        if !self.blended.contains_key(&key) {
            self.count(BLENDED_OCTAVES[part] as usize, at)?;
            self.blended.insert(key, self.all.len());
            self.all.push(NoiseSpec::blended(part, smear));
        }
        Ok(self.blended[&key])
    }

    /// The noise that the value at `at` names.
    pub fn at(&mut self, library: &mut Library<'_>, at: At<'_>) -> Result<NoiseId> {
        if at.is_object() {
            return Err(at.invalid("a noise needs a file of its own, since its name is its seed"));
        }
        self.named(library, &at.name()?, at)
    }

    /// By its full name, which the value `from` needs.
    pub fn named(
        &mut self,
        library: &mut Library<'_>,
        name: &str,
        from: At<'_>,
    ) -> Result<NoiseId> {
        if let Some(&id) = self.named.get(name) {
            return Ok(id);
        }
        let document = library.get("worldgen/noise", name, from)?;
        let list = document.root().get("amplitudes")?;
        self.count(list.list()?.len(), list)?;
        let amplitudes: Vec<_> = list.list()?.map(At::number).collect::<Result<_>>()?;
        let first = document.root().get("firstOctave")?;
        let first_octave = first.int()?;
        if OLD_NOISES.contains(&name) {
            if first_octave > 1 - amplitudes.len() as i32 {
                return Err(first.invalid("this noise cannot have an octave above 0"));
            }
            // It draws for every octave from 0 down.
            self.count(first_octave.unsigned_abs() as usize, first)?;
        }
        self.named.insert(name.into(), self.all.len());
        self.all.push(NoiseSpec::named(name, first_octave, &amplitudes));
        Ok(self.all.len() - 1)
    }
}
