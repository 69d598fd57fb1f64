//! A template that a feature names, checked and measured.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crate::prelude::*;
use crate::template::{Survey, Template};

/// Of all that a dimension's features use.
const MAX_UNPACKED_IN_ALL: usize = 512 << 20;

pub(super) struct Surveyed {
    pub template: Template,
    survey: Survey,
}

impl Surveyed {
    /// From its name.
    pub fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Arc<Self>> {
        let name = at.name()?;
        reader.once("structure", &name, |reader| {
            let template = Template::find(&mut reader.library, &name, at);
            let survey = template.survey(|_, _, _, _| Ok(()))?;
            let total = reader.once("bytes of templates", "", |_| Ok(AtomicUsize::new(0)))?;
            if total.fetch_add(survey.unpacked_bytes, Relaxed) + survey.unpacked_bytes
                > MAX_UNPACKED_IN_ALL
            {
                return Err(at.unsupported(
                    "with it, the templates in use are over the limit of 512 MiB unpacked",
                ));
            }
            Ok(Self { template, survey })
        })
    }

    pub fn size(&self) -> [i32; 3] {
        self.survey.size
    }

    /// When it is turned any way about the middle of a box of this size, which is at the origin.
    pub fn footprint(&self, size: [i32; 3]) -> Footprint {
        let corners = self.survey.extent.corners().into_iter();
        let reach = corners
            .map(|[x, z]| (x - size[0] / 2).abs().max((z - size[2] / 2).abs()))
            .fold(0, i32::max);
        // The blocks beside it follow its shapes, and look at their own neighbours.
        Footprint::new(reach + 1, reach + 2, self.survey.blocks as u64)
    }
}
