//! The releases of Java Edition, and what each calls and numbers things.

use std::fmt;
use std::str::FromStr;
use std::sync::{LazyLock, OnceLock};

use serde::{Deserialize, Serialize};

use crate::names::rows;
use crate::{Biome, Block, Column, NameError, SectionView};

struct Row {
    names: Vec<&'static str>,
    protocol: i32,
    data_version: i32,
    chunk_packet: u8,
    biomes: u8,
    /// Our name for a block, and its.
    renamed: Vec<(&'static str, &'static str)>,
    entity_types: Vec<&'static str>,
    defaults: Vec<Block>,
    runs: &'static str,
    numbers: OnceLock<Numbers>,
}

struct Numbers {
    states: Vec<Block>,
    /// By our id.
    state_ids: Vec<Option<u16>>,
    biome_ids: Vec<u8>,
}

fn number<T: FromStr>(text: &str) -> T {
    text.parse().ok().expect("the table is valid")
}

static ROWS: LazyLock<Vec<Row>> = LazyLock::new(|| {
    let row = |line: &'static str| {
        let fields: Vec<_> = line.split('\t').collect();
        let words = |at: usize| fields[at].split_whitespace();
        Row {
            names: words(0).collect(),
            protocol: number(fields[1]),
            data_version: number(fields[2]),
            chunk_packet: number(fields[3]),
            biomes: number(fields[4]),
            renamed: words(5).filter_map(|it| it.split_once('=')).collect(),
            entity_types: words(6).collect(),
            defaults: words(7).filter_map(|it| Block::from_any_id(number(it))).collect(),
            runs: fields[8],
            numbers: OnceLock::new(),
        }
    };
    rows(include_str!("../data/releases.tsv")).map(row).collect()
});

/// A release of Java Edition from 1.21.1 on, which is the default. Those that share a protocol are
/// one.
///
/// ```
/// use chunkboard_voxel::{Block, Release};
///
/// let (old, new): (Release, Release) = ("1.21.1".parse()?, "26.3".parse()?);
/// assert_eq!((old.state_id(Block::SAND)?, new.state_id(Block::SAND)?), (112, 121));
/// assert!(old.state_id("pale_oak_log".parse()?).is_err());
/// # Ok::<(), chunkboard_voxel::NameError>(())
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Release(u8);

impl Release {
    /// All of them, the oldest first.
    pub fn all() -> impl DoubleEndedIterator<Item = Self> {
        (0..ROWS.len() as u8).map(Self)
    }

    /// The newest that is no newer than a file's `DataVersion`, or else the oldest.
    pub fn at(data_version: i32) -> Self {
        Self::all().rfind(|it| it.data_version() <= data_version).unwrap_or_default()
    }

    /// The `DataVersion` in its files.
    pub fn data_version(self) -> i32 {
        self.row().data_version
    }

    /// The number that its clients give in their handshake.
    pub fn protocol(self) -> i32 {
        self.row().protocol
    }

    /// The id of its "chunk data and update light" packet.
    pub fn chunk_packet_id(self) -> u8 {
        self.row().chunk_packet
    }

    /// Its block states, in the order of its ids.
    pub fn states(self) -> &'static [Block] {
        &self.numbers().states
    }

    /// Its id for a state.
    ///
    /// # Errors
    /// Here and below: if it lacks that, by name.
    pub fn state_id(self, block: Block) -> Result<u16, NameError> {
        let id = self.numbers().state_ids.get(usize::from(block.id())).copied().flatten();
        id.ok_or_else(|| NameError(format!("Java Edition {self} lacks the block {block}")))
    }

    /// How many biomes it has.
    pub fn biomes(self) -> usize {
        self.row().biomes.into()
    }

    /// A biome's place in its registry, which is in alphabetical order. A pack's own counts as plains.
    pub fn biome_id(self, biome: Biome) -> Result<u8, NameError> {
        let id = self.numbers().biome_ids.get(usize::from(biome.or_plains().id())).copied();
        id.ok_or_else(|| NameError(format!("Java Edition {self} lacks the biome {biome:?}")))
    }

    /// Whether it has every block and biome of a chunk.
    pub fn check(self, column: &Column) -> Result<(), NameError> {
        // Every release has all that the first has.
        let (states, biomes) = (Self::default().states().len() as u16, ROWS[0].biomes);
        for index in 0..column.height().sections() {
            let section = column.section(index);
            let blocks = match &section {
                SectionView::Uniform(block) => std::slice::from_ref(block),
                SectionView::Mixed(blocks) => &blocks[..],
            };
            if blocks.iter().fold(0, |most, it| it.id().max(most)) >= states {
                blocks.iter().try_for_each(|&it| self.state_id(it).map(drop))?;
            }
            let mut newer = column.biomes(index).iter().filter(|it| it.id() >= biomes);
            newer.try_for_each(|&it| self.biome_id(it).map(drop))?;
        }
        Ok(())
    }

    /// What it calls a block, without `minecraft:`.
    pub fn block_name(self, block: Block) -> &'static str {
        let name = block.name();
        self.row().renamed.iter().find(|it| it.0 == name).map_or(name, |it| it.1)
    }

    /// Its id for a type of block entity, such as `minecraft:chest`.
    pub fn entity_type_id(self, name: &str) -> Option<u8> {
        let name = name.trim_start_matches("minecraft:");
        self.row().entity_types.iter().position(|it| *it == name).map(|it| it as u8)
    }

    /// Its default state of the block whose first default is `block`.
    pub(crate) fn default_state(self, block: Block) -> Block {
        let mut defaults =
            self.row().defaults.iter().filter(|it| it.id().abs_diff(block.id()) < 256);
        defaults.find(|it| it.name() == block.name()).copied().unwrap_or(block)
    }

    fn row(self) -> &'static Row {
        &ROWS[usize::from(self.0)]
    }

    fn numbers(self) -> &'static Numbers {
        let row = self.row();
        row.numbers.get_or_init(|| {
            let runs = row.runs.split(' ').filter_map(|it| it.split_once('-'));
            let ours: Vec<u16> = runs.flat_map(|(from, to)| number(from)..=number(to)).collect();
            let mut state_ids = vec![None; ours.iter().max().map_or(0, |&it| usize::from(it) + 1)];
            (0..).zip(&ours).for_each(|(id, &own)| state_ids[usize::from(own)] = Some(id));
            let names = || (0..row.biomes).filter_map(Biome::from_id).map(Biome::name);
            let biome_ids =
                names().map(|name| names().filter(|it| *it < name).count() as u8).collect();
            Numbers { states: bytemuck::cast_vec(ours), state_ids, biome_ids }
        })
    }
}

impl FromStr for Release {
    type Err = NameError;

    fn from_str(text: &str) -> Result<Self, NameError> {
        Self::all().find(|it| it.row().names.contains(&text.trim())).ok_or_else(|| {
            let known: Vec<_> = Self::all().map(String::from).collect();
            NameError(format!("{text:?} is not one of the releases {}", known.join(", ")))
        })
    }
}

impl TryFrom<String> for Release {
    type Error = NameError;

    fn try_from(text: String) -> Result<Self, NameError> {
        text.parse()
    }
}

impl From<Release> for String {
    fn from(release: Release) -> Self {
        release.to_string()
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.row().names[0])
    }
}

impl fmt::Debug for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
