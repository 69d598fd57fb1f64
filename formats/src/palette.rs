//! Palettes, and indices packed so that none spans two words.

/// The distinct values of a section, and each block's place among them.
pub(crate) struct Palette {
    pub values: Vec<u16>,
    pub indices: Vec<u16>,
    /// By value, one more than its place.
    places: Box<[u16; 1 << 16]>,
}

impl Default for Palette {
    fn default() -> Self {
        let places = vec![0; 1 << 16].try_into().expect("it has that length");
        Self { values: Vec::new(), indices: Vec::new(), places }
    }
}

impl Palette {
    /// `items` come in rows of 16.
    pub fn build(&mut self, items: &[u16]) {
        self.values.drain(..).for_each(|value| self.places[usize::from(value)] = 0);
        self.indices.resize(items.len(), 0);
        let mut last: Option<(&[u16; 16], [u16; 16])> = None;
        for (row, indices) in items.as_chunks().0.iter().zip(self.indices.as_chunks_mut().0) {
            // Most rows repeat the one before.
            *indices = last.filter(|last| last.0 == row).map(|last| last.1).unwrap_or_else(|| {
                row.map(|value| {
                    let place = &mut self.places[usize::from(value)];
                    if *place == 0 {
                        self.values.push(value);
                        *place = self.values.len() as u16;
                    }
                    *place - 1
                })
            });
            last = Some((row, *indices));
        }
    }

    pub fn bits(&self) -> u32 {
        bits_for(self.values.len())
    }
}

/// The bits that tell `count` things apart.
pub(crate) fn bits_for(count: usize) -> u32 {
    count.next_power_of_two().ilog2()
}

/// Replaces `words` with `items` of `bits` each, first item lowest, in the low `width` bits of each.
pub(crate) fn pack(items: &[u16], bits: u32, width: u32, words: &mut Vec<u64>) {
    words.clear();
    if (bits, width, items.len() % 16) == (4, 64, 0) {
        let squeeze = |four: &[u16; 4]| {
            bytemuck::cast::<_, u64>(*four).wrapping_mul(0x0001_0010_0100_1000) >> 48
        };
        let rows = items.as_chunks().0.as_chunks::<4>().0;
        return words.extend(
            rows.iter().map(|row| row.iter().rfold(0, |word, four| word << 16 | squeeze(four))),
        );
    }
    let word = |items: &[u16]| items.iter().rfold(0, |word, &item| word << bits | u64::from(item));
    words.extend(items.chunks((width / bits) as usize).map(word));
}

/// Fills `items` from big-endian longs of indices into `palette`. `None` if the number of longs is
/// wrong or an index is too high.
pub(crate) fn unpack<T: Copy>(
    longs: &[[u8; 8]],
    bits: u32,
    palette: &[T],
    items: &mut [T],
) -> Option<()> {
    let groups = items.chunks_mut(64 / bits as usize);
    (groups.len() == longs.len()).then_some(())?;
    for (items, long) in groups.zip(longs) {
        let mut word = u64::from_be_bytes(*long);
        for item in items {
            *item = *palette.get((word & ((1 << bits) - 1)) as usize)?;
            word >>= bits;
        }
    }
    Some(())
}
