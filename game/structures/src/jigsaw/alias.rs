//! Aliases: names of pools that each start replaces with others, so that all its spawners, say, have
//! the same mob.

use chunkboard_pack::random::Random;
use chunkboard_pack::{At, Result};
use rustc_hash::{FxHashMap, FxHashSet};

use super::pool::PoolsReader;
use crate::name::Name;
use crate::random::weighted;
use crate::reader::Reader;

/// Of one structure, with those in groups.
const MAX_ALIASES: usize = 1024;

enum Alias {
    Direct(Name, Name),
    Random(Name, Weighted<Name>),
    Group(Weighted<Vec<Alias>>),
}

struct Weighted<T> {
    items: Vec<(i32, T)>,
    total: i32,
}

impl<T> Weighted<T> {
    fn read(list: At<'_>, mut read: impl FnMut(At<'_>) -> Result<T>) -> Result<Self> {
        let (mut items, mut total) = (Vec::new(), 0);
        for entry in list.list()? {
            let weight = entry.get("weight")?.int_in(0..=i32::MAX - total)?;
            total += weight;
            items.push((weight, read(entry.get("data")?)?));
        }
        if total > 0 { Ok(Self { items, total }) } else { Err(list.expected("some weight")) }
    }

    fn draw(&self, random: &mut Random) -> &T {
        let weights = self.items.iter().map(|(weight, _)| *weight);
        &self.items[weighted(weights, random.below(self.total))].1
    }
}

pub(super) struct Aliases(Vec<Alias>);

/// The choices of one start.
pub(super) struct Resolved(FxHashMap<Name, Name>);

impl Resolved {
    /// One step only. A name that is no alias stands for itself.
    pub fn target<'a>(&'a self, name: &'a Name) -> &'a Name {
        self.0.get(name).unwrap_or(name)
    }
}

impl Aliases {
    pub fn read(
        reader: &mut Reader<'_>,
        pools: &mut PoolsReader,
        list: Option<At<'_>>,
    ) -> Result<Self> {
        let Some(list) = list else { return Ok(Self(Vec::new())) };
        Ok(Self(read_list(reader, pools, list, &mut FxHashSet::default(), &mut 0)?))
    }

    pub fn resolve(&self, random: &mut Random) -> Resolved {
        let mut resolved = Resolved(FxHashMap::default());
        resolve(&self.0, random, &mut resolved);
        resolved
    }
}

fn resolve(aliases: &[Alias], random: &mut Random, into: &mut Resolved) {
    for alias in aliases {
        match alias {
            Alias::Direct(name, target) => _ = into.0.insert(name.clone(), target.clone()),
            Alias::Random(name, all) => _ = into.0.insert(name.clone(), all.draw(random).clone()),
            Alias::Group(groups) => resolve(groups.draw(random), random, into),
        }
    }
}

/// `given` has the aliases that a start may already have resolved when it comes to this list.
fn read_list(
    reader: &mut Reader<'_>,
    pools: &mut PoolsReader,
    list: At<'_>,
    given: &mut FxHashSet<Name>,
    count: &mut usize,
) -> Result<Vec<Alias>> {
    let mut aliases = Vec::new();
    for at in list.list()? {
        *count += 1;
        if *count > MAX_ALIASES {
            return Err(at.unsupported("with it, the structure is over the limit of 1,024 aliases"));
        }
        aliases.push(match at.kind()? {
            "direct" => {
                Alias::Direct(name(pools, at, given)?, target(reader, pools, at.get("target")?)?)
            }
            "random" => {
                let name = name(pools, at, given)?;
                Alias::Random(
                    name,
                    Weighted::read(at.get("targets")?, |it| target(reader, pools, it))?,
                )
            }
            "random_group" => {
                let mut in_any = FxHashSet::default();
                let groups = Weighted::read(at.get("groups")?, |group| {
                    let aliases = read_list(reader, pools, group, given, count)?;
                    // Only one group is chosen, so the next may give the same names.
                    forget(&aliases, given, &mut in_any);
                    Ok(aliases)
                })?;
                given.extend(in_any);
                Alias::Group(groups)
            }
            _ => return Err(at.unknown_kind("pool alias", "direct random random_group")),
        });
    }
    Ok(aliases)
}

fn forget(aliases: &[Alias], given: &mut FxHashSet<Name>, forgotten: &mut FxHashSet<Name>) {
    for alias in aliases {
        match alias {
            Alias::Direct(name, _) | Alias::Random(name, _) => forgotten.extend(given.take(name)),
            Alias::Group(groups) => {
                groups.items.iter().for_each(|(_, group)| forget(group, given, forgotten));
            }
        }
    }
}

fn name(pools: &mut PoolsReader, alias: At<'_>, given: &mut FxHashSet<Name>) -> Result<Name> {
    let at = alias.get("alias")?;
    let name = Name::read(at)?;
    pools.aliases.insert(name.clone());
    if given.insert(name.clone()) { Ok(name) } else { Err(at.invalid("this alias is given twice")) }
}

fn target(reader: &mut Reader<'_>, pools: &mut PoolsReader, at: At<'_>) -> Result<Name> {
    let name = Name::read(at)?;
    if !pools.wish(reader, &name) {
        reader
            .features
            .library
            .warn(at, "no pack has this pool; as in the game, nothing comes from it");
    }
    Ok(name)
}
