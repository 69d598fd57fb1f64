//! Marks: the fluids that the game sets moving when a chunk first ticks.

use chunkboard_voxel::{ColumnBuf, SectionView};

use super::aquifer::Aquifers;
use super::plane::{Plane, QUARTERS, place};
use super::site::Site;

/// Marks the fluids that lie where two aquifers meet, in a chunk fresh from the noise.
#[inline(always)]
pub(super) fn mark_aquifers(site: &Site<'_>, aquifers: &Aquifers<'_>, chunk: &mut ColumnBuf) {
    let model = site.model;
    for y in model.span.bottom..=model.span.top() {
        let mut uneasy = Plane::NONE;
        for (quarter, columns) in QUARTERS.into_iter().enumerate() {
            uneasy |= columns & Plane::all_if(aquifers.may_be_restless(y, quarter));
        }
        if uneasy == Plane::NONE {
            continue;
        }
        let layer = (y - model.height.min_y()) as usize;
        let is_wet = |block| aquifers.is_fluid(block);
        let wet = match chunk.section(layer / 16) {
            SectionView::Uniform(block) => Plane::all_if(is_wet(block)),
            SectionView::Mixed(blocks) => {
                let blocks = &blocks.as_chunks::<256>().0[layer % 16];
                Plane::of(|column| is_wet(blocks[column]))
            }
        };
        for column in (uneasy & wet).columns() {
            if aquifers.is_restless(place(column, y)) {
                chunk.add_mark(place(column, y));
            }
        }
    }
}
