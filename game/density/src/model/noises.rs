//! The noises that a dimension uses, before they have a seed.

use crate::error::Result;
use crate::pack::file::full_name;
use crate::pack::json::At;
use crate::pack::library::Library;

const MAX_OCTAVES: usize = 64;

/// A place in [`Noises::all`].
pub(crate) type NoiseId = usize;

#[derive(Clone, PartialEq)]
pub(crate) enum NoiseSpec {
    /// A pack's.
    Named { name: String, first_octave: i32, amplitudes: Vec<f64> },
    /// One of the three in `old_blended_noise`: its lower limit, its upper limit, or what chooses.
    Blended { part: usize, smear: f64 },
}

#[derive(Default)]
pub(crate) struct Noises {
    pub all: Vec<NoiseSpec>,
}

impl Noises {
    pub fn add(&mut self, spec: NoiseSpec) -> NoiseId {
        self.all.iter().position(|it| *it == spec).unwrap_or_else(|| {
            self.all.push(spec);
            self.all.len() - 1
        })
    }

    /// The noise that the value `from` needs.
    pub fn named(
        &mut self,
        library: &mut Library<'_>,
        name: &str,
        from: &At<'_>,
    ) -> Result<NoiseId> {
        let document = library.get("worldgen/noise", name, from)?;
        let list = document.root().get("amplitudes")?;
        let amplitudes: Vec<_> = list.list()?.iter().map(At::number).collect::<Result<_>>()?;
        if amplitudes.len() > MAX_OCTAVES {
            return Err(list.error(format_args!("it is over the limit of {MAX_OCTAVES} octaves")));
        }
        let first_octave = document.root().get("firstOctave")?.int(-256..=64)?;
        Ok(self.add(NoiseSpec::Named { name: full_name(name), first_octave, amplitudes }))
    }
}
