//! A chunk being built or edited.

use bytemuck::Zeroable;
use bytemuck::allocation::TransparentWrapperAlloc;
use rustc_hash::FxHashSet;

use crate::column::{Entry, Header, Mixed, packed, place};
use crate::{Biome, Block, BlockEntity, Column, Height, Mask, SectionView};

/// A [`Column`] that can be changed. Reusing one allocates nothing. Methods take any x and z modulo
/// 16, and ignore what lies above or below the world.
#[derive(Clone)]
pub struct ColumnBuf {
    height: Height,
    /// `mixed` is only 0 or 1 here: every section has its own place below.
    entries: Vec<Entry>,
    sections: Vec<Mixed>,
    marks: Vec<i32>,
    /// As in [`Column::custom_biomes`].
    custom_biomes: String,
    ticks: Vec<u64>,
    entities: Vec<u8>,
    data_version: i32,
}

const EMPTY: Entry =
    Entry { mixed: 0, uniform: Block::AIR, unused: 0, biomes: [Biome::PLAINS; 64] };

impl ColumnBuf {
    /// All air, in the plains.
    pub fn new(height: Height) -> Self {
        let (entries, sections) =
            (vec![EMPTY; height.sections()], bytemuck::zeroed_vec(height.sections()));
        Self {
            height,
            entries,
            sections,
            marks: Vec::new(),
            custom_biomes: String::new(),
            ticks: Vec::new(),
            entities: Vec::new(),
            data_version: 0,
        }
    }

    /// Starts again as [`new`](Self::new) does.
    pub fn reset(&mut self, height: Height) {
        self.height = height;
        self.entries.clear();
        self.entries.resize(height.sections(), EMPTY);
        self.sections.resize_with(height.sections(), Mixed::zeroed);
        self.marks.clear();
        self.custom_biomes.clear();
        self.ticks.clear();
        self.entities.clear();
        self.data_version = 0;
    }

    /// Becomes a copy of `column`.
    pub fn copy_from(&mut self, column: &Column) {
        self.reset(column.height());
        self.data_version = column.data_version().unwrap_or(0);
        for (index, entry) in column.entries().iter().enumerate() {
            self.entries[index] = Entry { mixed: entry.mixed.min(1), ..*entry };
            if let Ok(mixed) = column.mixed(index) {
                self.sections[index] = *mixed;
            }
        }
        self.marks.extend(column.marks().map(packed));
        self.custom_biomes.push_str(column.custom_biomes());
        column.fluid_ticks().for_each(|at| self.add_fluid_tick(at));
        column.block_entities().for_each(|entity| entity.encode(&mut self.entities));
    }

    /// Its vertical extent.
    pub fn height(&self) -> Height {
        self.height
    }

    /// One block; air above and below the world.
    #[inline]
    pub fn block(&self, [x, y, z]: [i32; 3]) -> Block {
        self.height.layer(y).map_or(Block::AIR, |layer| match self.entries[layer / 16] {
            Entry { mixed: 0, uniform, .. } => uniform,
            _ => self.sections[layer / 16].blocks[place(x, layer, z)],
        })
    }

    /// A section's blocks, counted from the bottom. Those of a mixed one may happen to be all alike.
    ///
    /// # Panics
    /// If there is no such section.
    #[inline]
    pub fn section(&self, index: usize) -> SectionView<'_> {
        match self.entries[index] {
            Entry { mixed: 0, uniform, .. } => SectionView::Uniform(uniform),
            _ => SectionView::Mixed(&self.sections[index].blocks),
        }
    }

    /// The y of the highest block at `x`, `z` that is not plain air.
    pub fn top(&self, x: i32, z: i32) -> Option<i32> {
        let filled =
            self.entries.iter().rposition(|it| it.mixed != 0 || it.uniform != Block::AIR)?;
        let min_y = self.height.min_y();
        (min_y..min_y + 16 * (filled as i32 + 1)).rfind(|&y| self.block([x, y, z]) != Block::AIR)
    }

    /// Sets one block. A block entity there stays: see [`remove_entities`](Self::remove_entities).
    #[inline]
    pub fn set(&mut self, [x, y, z]: [i32; 3], block: Block) {
        let Some(layer) = self.height.layer(y) else { return };
        let section = self.mixed(layer / 16);
        let old = std::mem::replace(&mut section.blocks[place(x, layer, z)], block);
        let changed = (old.traits() ^ block.traits()) & 15;
        if changed != 0 {
            for (index, mask) in section.masks.iter_mut().enumerate() {
                mask[layer & 15][z as usize & 15] ^= (changed >> index & 1) << (x & 15);
            }
        }
    }

    /// Sets the blocks at `y` whose bit x is set in `rows[z]`.
    #[inline(always)]
    pub fn paint(&mut self, y: i32, rows: &[u16; 16], block: Block) {
        let Some(layer) = self.height.layer(y).filter(|_| *rows != [0; 16]) else { return };
        let (section, traits) = (self.mixed(layer / 16), block.traits());
        let blocks: &mut [[[u16; 16]; 16]; 16] = bytemuck::cast_mut(&mut section.blocks);
        for (ids, &row) in blocks[layer & 15].iter_mut().zip(rows) {
            for (x, id) in ids.iter_mut().enumerate() {
                *id ^= (*id ^ block.id()) & if row & 1 << x != 0 { u16::MAX } else { 0 };
            }
        }
        for (index, mask) in section.masks.iter_mut().enumerate() {
            let on = (traits >> index & 1).wrapping_neg();
            for (bits, row) in mask[layer & 15].iter_mut().zip(rows) {
                *bits = *bits & !row | row & on;
            }
        }
    }

    /// Fills a section, counted from the bottom, with one block.
    ///
    /// # Panics
    /// Here and below: if there is no such section.
    pub fn fill_section(&mut self, index: usize, block: Block) {
        (self.entries[index].mixed, self.entries[index].uniform) = (0, block);
    }

    /// Sets a section's blocks: y slowest, then z, then x.
    pub fn set_section(&mut self, index: usize, blocks: &[Block; 4096]) {
        self.entries[index].mixed = 1;
        let section = &mut self.sections[index];
        section.blocks = *blocks;
        for (row, blocks) in blocks.as_chunks::<16>().0.iter().enumerate() {
            let traits = blocks.map(Block::traits);
            for mask in [Mask::Opaque, Mask::Shade, Mask::Bright, Mask::Dim] {
                let bits = (0..16).fold(0, |bits, x| bits | (traits[x] >> mask as u16 & 1) << x);
                section.masks[mask as usize][row / 16][row % 16] = bits;
            }
        }
    }

    /// Sets a section's 4×4×4 biomes: y slowest, then z, then x.
    pub fn set_biomes(&mut self, section: usize, biomes: &[Biome; 64]) {
        self.entries[section].biomes = *biomes;
    }

    /// The biome of this name, which without a namespace is one of `minecraft`. One that the game lacks
    /// gets a number that holds in this column alone. Past 128 of those, or 4 KiB of their names, it is
    /// plains.
    pub fn biome_named(&mut self, name: &str) -> Biome {
        if let Some(known) = Biome::named(name.strip_prefix("minecraft:").unwrap_or(name)) {
            return known;
        } else if !name.contains(':') {
            return self.biome_named(&format!("minecraft:{name}"));
        }
        let names = || self.custom_biomes.split_terminator('\n');
        if let Some(biome) = names().position(|it| it == name).and_then(Biome::custom) {
            return biome;
        }
        let fits = self.custom_biomes.len() + name.len() < Column::MAX_NAME_BYTES;
        let new = Biome::custom(names().count()).filter(|_| fits && !name.contains('\n'));
        new.inspect(|_| self.custom_biomes.extend([name, "\n"])).unwrap_or(Biome::PLAINS)
    }

    /// Adds one of the [`Column::marks`]. Those past [`Column::MAX_MARKS`] are dropped.
    #[inline]
    pub fn add_mark(&mut self, at: [i32; 3]) {
        if self.marks.len() < Column::MAX_MARKS && self.height.layer(at[1]).is_some() {
            self.marks.push(packed(at));
        }
    }

    /// Has the game move the fluid at a block when it loads the chunk. Those past
    /// [`Column::MAX_TICKS`] are dropped, and stay still until something beside them changes.
    pub fn add_fluid_tick(&mut self, [x, y, z]: [i32; 3]) {
        if self.ticks.len() < Column::MAX_TICKS && self.height.layer(y).is_some() {
            self.ticks.push(packed([x, y, z]) as u32 as u64);
        }
    }

    /// Appends a block entity. Returns false, and adds nothing, if the chunk's would pass
    /// [`Column::MAX_ENTITY_BYTES`].
    #[must_use]
    pub fn add_entity(&mut self, entity: BlockEntity<'_>) -> bool {
        let fits = self.entities.len() + entity.encoded_len() <= Column::MAX_ENTITY_BYTES;
        if fits {
            entity.encode(&mut self.entities);
        }
        fits
    }

    /// Gives each block at `places` that needs a block entity and has none an empty one, as far as
    /// they fit.
    pub fn complete_entities(&mut self, places: impl IntoIterator<Item = [i32; 3]>) {
        let mut taken: FxHashSet<_> =
            BlockEntity::decode_all(&self.entities).map(|it| it.at).collect();
        for [x, y, z] in places {
            let at = [x & 15, y, z & 15];
            if let Some(kind) = self.block(at).entity_type().filter(|_| taken.insert(at)) {
                let _ = self.add_entity(BlockEntity {
                    at,
                    id: &format!("minecraft:{kind}"),
                    data: BlockEntity::NO_DATA,
                });
            }
        }
    }

    /// Sets its [`Column::data_version`].
    pub fn set_data_version(&mut self, data_version: i32) {
        self.data_version = data_version;
    }

    /// Removes the block entities at one block.
    #[inline]
    pub fn remove_entities(&mut self, [x, y, z]: [i32; 3]) {
        let mut start = 0;
        while let Some((at, len)) = self.entity_from(start) {
            match at == [x & 15, y, z & 15] {
                true => drop(self.entities.drain(start..start + len)),
                false => start += len,
            }
        }
    }

    #[inline]
    fn entity_from(&self, start: usize) -> Option<([i32; 3], usize)> {
        BlockEntity::decode_all(&self.entities[start..]).next().map(|it| (it.at, it.encoded_len()))
    }

    /// Hands the words of its [`Column`] to `write`, piece by piece. Equal contents give equal words.
    ///
    /// # Errors
    /// Those of `write`.
    pub fn pack<E>(&mut self, mut write: impl FnMut(&[u64]) -> Result<(), E>) -> Result<(), E> {
        for (entry, section) in
            self.entries.iter_mut().zip(&self.sections).filter(|it| it.0.mixed != 0)
        {
            let ids: &[u16] = bytemuck::cast_slice(&section.blocks);
            let alike = ids[1..] == ids[..4095];
            (entry.mixed, entry.uniform) =
                if alike { (0, section.blocks[0]) } else { (1, Block::AIR) };
        }
        self.marks.sort_unstable();
        self.marks.dedup();
        let header = Header {
            height: self.height,
            mixed: self.entries.iter().map(|entry| entry.mixed).sum(),
            ticks: self.ticks.len() as u16,
            entity_bytes: self.entities.len() as u32,
            marks: self.marks.len() as u16,
            name_bytes: self.custom_biomes.len() as u16,
            data_version: self.data_version,
        };
        write(&bytemuck::cast::<_, [u64; 3]>(header))?;
        let mut count = 0;
        for entry in &self.entries {
            count += entry.mixed;
            write(bytemuck::cast_slice(&[Entry { mixed: entry.mixed * count, ..*entry }]))?;
        }
        for (_, section) in self.entries.iter().zip(&self.sections).filter(|it| it.0.mixed != 0) {
            write(bytemuck::cast_slice(std::slice::from_ref(section)))?;
        }
        write_padded(bytemuck::cast_slice(&self.marks), &mut write)?;
        write_padded(self.custom_biomes.as_bytes(), &mut write)?;
        write(&self.ticks)?;
        write_padded(&self.entities, &mut write)
    }

    /// Its [`Column`], on the heap.
    pub fn to_column(&mut self) -> Box<Column> {
        let mut words = Vec::new();
        let Ok(()) = self.pack(|piece| {
            words.extend(piece);
            Ok::<_, std::convert::Infallible>(())
        });
        Column::wrap_box(words.into_boxed_slice())
    }

    #[inline(always)]
    fn mixed(&mut self, index: usize) -> &mut Mixed {
        let (entry, section) = (&mut self.entries[index], &mut self.sections[index]);
        if std::mem::replace(&mut entry.mixed, 1) == 0 {
            section.blocks.fill(entry.uniform);
            for (index, mask) in section.masks.iter_mut().enumerate() {
                *mask = [[(entry.uniform.traits() >> index & 1).wrapping_neg(); 16]; 16];
            }
        }
        section
    }
}

fn write_padded<E>(bytes: &[u8], mut write: impl FnMut(&[u64]) -> Result<(), E>) -> Result<(), E> {
    bytes.chunks(8).try_for_each(|bytes| {
        write(&[bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte))])
    })
}

impl From<&Column> for ColumnBuf {
    fn from(column: &Column) -> Self {
        let mut copy = Self::new(column.height());
        copy.copy_from(column);
        copy
    }
}
