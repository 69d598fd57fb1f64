//! A template's blocks and entities, ready to be placed.

use chunkboard_pack::random::{Bits, Draws};
use chunkboard_voxel::nbt::Tag;
use chunkboard_voxel::structure_file::StructureFile;
use chunkboard_voxel::{Block, BlockEntity};

use crate::Pos;
use crate::state::State;
use crate::unfinished::DATA_VERSION;

const NO_DATA: u32 = u32::MAX;

/// One block of one palette.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    at: [i16; 3],
    pub state: Block,
    /// Its place in [`Contents::data`].
    data: u32,
}

impl Entry {
    #[inline]
    pub fn at(self) -> Pos {
        self.at.map(i32::from).into()
    }

    /// Whole cubes are placed first, so that the others find what holds them; those with data last.
    fn rank(self) -> (u8, [i16; 3]) {
        let group = if self.data == NO_DATA { u8::from(!self.state.is_full_cube()) } else { 2 };
        let [x, y, z] = self.at;
        (group, [y, x, z])
    }
}

/// A mob, an item frame or the like.
pub(super) struct Resident {
    pub at: [f64; 3],
    /// Whether this lies in the clip decides if it is placed.
    pub block: Pos,
    pub data: Box<[u8]>,
}

#[derive(Default)]
pub(super) struct Contents {
    /// The blocks of each, in the order in which they are placed.
    palettes: Vec<Vec<Entry>>,
    /// Of block entities: payloads of compounds, without `id`, `x`, `y` and `z`.
    data: Vec<Box<[u8]>>,
    pub residents: Vec<Resident>,
    pub has_volume: bool,
}

/// The data of one of a file's block entities or entities, for the version that chunks are saved as.
/// As in the game, a file without a version is among the oldest.
fn converted(file: &StructureFile<'_>, data: Vec<u8>) -> Box<[u8]> {
    match file.data_version().unwrap_or(0) {
        DATA_VERSION => data.into(),
        from => {
            let entity = BlockEntity { at: [0; 3], id: "", data: &data };
            entity.converted(from, DATA_VERSION).data.into()
        }
    }
}

impl Contents {
    /// From a file that is within the limits.
    pub fn of(file: &StructureFile<'_>) -> Self {
        let mut data = Vec::new();
        let mut blocks = Vec::new();
        for block in file.blocks().into_iter().flatten() {
            let at = block.at.unwrap_or_default().map(|coordinate| coordinate as i16);
            let mut entry = Entry { at, state: Block::AIR, data: NO_DATA };
            if let Some(compound) = block.data.filter(|value| value.tag() == Tag::Compound) {
                entry.data = data.len() as u32;
                data.push(converted(file, compound.without(&["id", "x", "y", "z"])));
            }
            blocks.push((entry, block.state.unwrap_or(0)));
        }

        let in_palette = |palette: usize| {
            let count = file.palettes()[palette].len();
            let states: Vec<_> = (0..count).map(|nth| file.state(palette, nth)).collect();
            let state = |nth: usize| states.get(nth).copied().unwrap_or(Block::AIR);
            let mut entries: Vec<_> =
                blocks.iter().map(|&(entry, nth)| Entry { state: state(nth), ..entry }).collect();
            entries.sort_by_key(|entry| entry.rank());
            entries
        };
        let residents = file.entities().map(|entity| Resident {
            at: entity.at,
            block: entity.block.into(),
            data: converted(file, entity.data.without(&[])),
        });
        Self {
            palettes: (0..file.palettes().len()).map(in_palette).collect(),
            data,
            residents: residents.collect(),
            has_volume: file.size().is_some_and(|size| size.iter().all(|side| *side > 0)),
        }
    }

    /// It draws even if there is only one.
    pub fn palette(&self, random: &mut impl Bits) -> Option<&[Entry]> {
        (!self.palettes.is_empty()).then(|| &*self.palettes[random.index(self.palettes.len())])
    }

    #[inline]
    pub fn data(&self, entry: Entry) -> Option<&[u8]> {
        self.data.get(entry.data as usize).map(|data| &**data)
    }

    /// The place and the data of each of a palette's entries that is this block and has data.
    pub fn data_of<'a>(
        &'a self,
        palette: &'a [Entry],
        block: Block,
    ) -> impl Iterator<Item = (Pos, &'a [u8])> {
        let with_data = &palette[palette.partition_point(|entry| entry.data == NO_DATA)..];
        let matching = with_data.iter().filter(move |entry| entry.state.is(block));
        matching.filter_map(|entry| Some((entry.at(), self.data(*entry)?)))
    }
}
