//! How far placing reaches beyond the chunk whose turn it is.

use std::sync::Arc;

use chunkboard_features::Footprint;

use crate::template::Template;

/// Of templates that are clipped to the chunk: the blocks just outside it follow their new neighbours,
/// and look at their own.
pub(crate) fn of_clipped() -> Footprint {
    Footprint::new(1, 2, 0)
}

/// How far apart two blocks of one of these templates can be, along x or z.
pub(crate) fn span<'a>(templates: impl IntoIterator<Item = &'a Arc<Template>>) -> i32 {
    let sizes = templates.into_iter().map(|template| template.size());
    sizes.map(|[width, _, depth]| width.max(depth) - 1).fold(1, i32::max)
}
