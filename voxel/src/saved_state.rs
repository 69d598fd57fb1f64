//! Block states as chunks and structure files spell them, from 1.13 on.

use std::borrow::Cow;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::names::rows;
use crate::nbt::Value;
use crate::{Block, Release};

type Pairs<'a> = Vec<(&'a str, Cow<'a, str>)>;

/// In files before a data version, what takes the place of a block, or of one of its properties.
struct Rename {
    until: i32,
    property: Option<(&'static str, &'static str)>,
    name: &'static str,
    added: &'static str,
}

/// By the old name, the oldest first.
static RENAMES: LazyLock<FxHashMap<&str, Vec<Rename>>> = LazyLock::new(|| {
    let mut all = FxHashMap::<_, Vec<_>>::default();
    for row in rows(include_str!("../data/renames.tsv")) {
        let it: Vec<_> = row.split('\t').collect();
        let until = it[0].parse().expect("the table is valid");
        let rename = Rename { until, property: it[2].split_once('='), name: it[3], added: it[4] };
        all.entry(it[1]).or_default().push(rename);
    }
    all
});

fn state<'a>(mut name: &'a str, mut pairs: Pairs<'a>, data_version: i32) -> Option<Block> {
    for rename in RENAMES.get(name).into_iter().flatten().filter(|it| it.until > data_version) {
        if let Some((key, value)) = rename.property {
            let Some(at) = pairs.iter().position(|it| it.0 == key && it.1 == value) else {
                continue;
            };
            pairs.remove(at);
        }
        let added = rename.added.split(',').filter_map(|it| it.split_once('='));
        pairs.extend(added.map(|(key, value)| (key, value.into())));
        name = rename.name;
    }
    let default = Release::at(data_version).default_state(Block::named(name)?);
    pairs.iter().try_fold(default, |block, (key, value)| block.with(key, value))
}

impl Block {
    /// An entry of a palette in a file of this `DataVersion`. A state that no release has is the
    /// `Err`, as text; `None` is for what is no such entry.
    pub fn from_palette(entry: Value<'_>, data_version: i32) -> Option<Result<Self, String>> {
        let [name, id, bare, old, new] =
            entry.get_all(["Name", "id", "", "Properties", "properties"]);
        let name = name.or(id).or(bare).unwrap_or(entry).text()?;
        let name = name.strip_prefix("minecraft:").unwrap_or(&name);
        let pairs = || -> Pairs<'_> {
            let entries = old.or(new).into_iter().flat_map(Value::entries).take(32);
            entries
                .filter_map(|(key, value)| Some((str::from_utf8(key).ok()?, value.text()?)))
                .collect()
        };
        // Editors leave old names in files that they give a new number.
        let block = [data_version, 0].into_iter().find_map(|it| state(name, pairs(), it));
        Some(block.ok_or_else(|| {
            let mut pairs: Vec<_> =
                pairs().iter().map(|(key, value)| format!("{key}={value}")).collect();
            pairs.sort_unstable();
            format!("{name}[{}]", pairs.join(","))
        }))
    }
}
