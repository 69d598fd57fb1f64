//! Block entities: what a chest holds, what a sign says.

use rustc_hash::FxHashMap;

/// A block entity. Its data is kept byte for byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlockEntity<'a> {
    /// Its block. A [`Column`](crate::Column) gives x and z from its own corner, and takes any x
    /// and z modulo 16.
    pub at: [i32; 3],
    /// Its type, such as `minecraft:chest`.
    pub id: &'a str,
    /// The payload of an NBT compound, closing zero included, without `id`, `x`, `y` and `z`.
    pub data: &'a [u8],
}

impl<'a> BlockEntity<'a> {
    /// The `data` of an entity that has none.
    pub const NO_DATA: &'static [u8] = &[0];

    pub(crate) fn encoded_len(&self) -> usize {
        16 + self.id.len() + self.data.len()
    }

    pub(crate) fn encode(&self, out: &mut Vec<u8>) {
        let [x, y, z] = self.at;
        for word in [x & 15 | (z & 15) << 4, y, self.id.len() as i32, self.data.len() as i32] {
            out.extend(word.to_le_bytes());
        }
        out.extend(self.id.as_bytes());
        out.extend(self.data);
    }

    pub(crate) fn decode_all(mut bytes: &'a [u8]) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            let [place, y, id, data]: [i32; 4] =
                bytemuck::pod_read_unaligned(bytes.split_off(..16)?);
            let id = str::from_utf8(bytes.split_off(..id as usize)?).ok()?;
            Some(Self {
                at: [place & 15, y, place >> 4],
                id,
                data: bytes.split_off(..data as usize)?,
            })
        })
    }
}

/// Sorts `items` into their chunks in one pass, by the block that `at` gives for each. Chunks come
/// in order of first mention, as `[x, z]`; within one, the order is kept, duplicates included.
pub fn group_by_chunk<T>(
    items: impl IntoIterator<Item = T>,
    at: impl Fn(&T) -> [i32; 3],
) -> Vec<([i32; 2], Vec<T>)> {
    let (mut groups, mut places) = (Vec::<([i32; 2], Vec<T>)>::new(), FxHashMap::default());
    for item in items {
        let [x, _, z] = at(&item);
        let place = *places.entry([x >> 4, z >> 4]).or_insert_with(|| {
            groups.push(([x >> 4, z >> 4], Vec::new()));
            groups.len() - 1
        });
        groups[place].1.push(item);
    }
    groups
}
