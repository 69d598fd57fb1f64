//! A configured feature: one type, with its settings.

use std::sync::Arc;

use chunkboard_pack::{At, Result};

use crate::feature::Feature;
use crate::reader::{CONFIGURED, Reader};
use crate::{Footprint, Level, Pos, Random};

pub struct Configured {
    kind: &'static str,
    feature: Box<dyn Feature>,
    footprint: Footprint,
}

impl Configured {
    /// From its name, or written out.
    pub fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Arc<Self>> {
        reader.shared(CONFIGURED, at, Self::written_out)
    }

    /// The one of this full name, which the value `from` needs.
    pub fn named(reader: &mut Reader<'_>, name: &str, from: At<'_>) -> Result<Arc<Self>> {
        reader.file(CONFIGURED, name, from, Self::written_out)
    }

    fn written_out(reader: &mut Reader<'_>, at: At<'_>) -> Result<Self> {
        let name = at.kind()?;
        let known = reader.families.iter().copied().flatten();
        let Some(&(kind, read)) = known.clone().find(|(kind, _)| *kind == name) else {
            return Err(at.get("type")?.unknown("feature", known.map(|(kind, _)| *kind)));
        };
        let feature = read(reader, at.get("config")?)?;
        Ok(Self::new(kind, feature))
    }

    pub(crate) fn new(kind: &'static str, feature: Box<dyn Feature>) -> Self {
        // Even one that does nothing takes time, or sequences of sequences of it would be free.
        Self { kind, footprint: feature.footprint().times(1), feature }
    }

    pub fn footprint(&self) -> Footprint {
        self.footprint
    }

    /// Whether it succeeded.
    pub fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        if !level.reaches(origin) || !level.allowance.admits_try(self.footprint.work) {
            return false;
        }
        let before = level.journal.as_mut().map(|journal| journal.begin());
        let succeeded = self.feature.place(level, random, origin);
        if let Some((journal, before)) = level.journal.as_mut().zip(before) {
            journal.end(before, self.kind, origin, self.footprint);
        }
        succeeded
    }
}
