//! Memory for edited outputs that goes back to the system when they have been saved.
//!
//! The cache shrinks for unsaved edits, and grows again afterwards. An allocator would keep what
//! they had on the heap, once for each storage thread, and so take the process past its budget.

use chunkboard_board::page_size;
use chunkboard_stepper::StageOutput;
use memmap2::MmapMut;

use crate::types::accounts::{Account, Charge};
use crate::types::probe;

/// Smaller outputs would waste too much of their last page.
const LEAST_PAGES: usize = 4;
/// A quarter of the mappings that Linux allows a process by default.
const MOST_MAPPINGS: usize = 16_384;

struct Pages {
    map: MmapMut,
    _counted: Charge,
}

impl AsRef<[u8]> for Pages {
    fn as_ref(&self) -> &[u8] {
        &self.map
    }
}

/// Moves a large output to a mapping of its own, if one can be had. `mappings` counts those.
pub fn off_the_heap(output: StageOutput, mappings: &Account) -> StageOutput {
    let bytes = output.payload().bytes().unwrap_or_default();
    if bytes.len() < probe::limit(LEAST_PAGES * page_size(), 1)
        || mappings.get() >= probe::limit(MOST_MAPPINGS, 2)
    {
        return output;
    }
    let Ok(mut map) = MmapMut::map_anon(bytes.len()) else { return output };
    probe::reached("an edit gets a mapping of its own");
    map.copy_from_slice(bytes);
    output.moved_to(Pages { map, _counted: mappings.charge(1) })
}

#[cfg(test)]
mod tests {
    use chunkboard_stepper::Pipeline;

    use super::*;

    #[test]
    fn large_outputs_leave_the_heap_whole_while_mappings_last() {
        let stage = Pipeline::builder("any").stage("any").bytes(1 << 20, |_, _| Ok(()));
        let mappings = Account::default();
        let leaves_heap = |len| {
            let bytes = Vec::from_iter((0..len).map(|it| (it % 251) as u8));
            let mut output = Some(StageOutput::new(stage, bytes.clone().into()));
            let heap = allocation_counter::measure(|| {
                output = output.take().map(|it| off_the_heap(it, &mappings));
            });
            assert_eq!(output.unwrap().payload().bytes(), Some(&bytes[..]));
            heap.bytes_current < -(len as i64) / 2
        };
        assert_eq!([100, 256 << 10, 300_001].map(leaves_heap), [false, true, true]);
        assert_eq!(mappings.get(), 0);
        let _all = mappings.charge(MOST_MAPPINGS);
        assert!(!leaves_heap(300_001));
    }
}
