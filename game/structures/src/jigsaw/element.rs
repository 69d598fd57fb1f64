//! Elements: what a pool offers.

use std::cmp::Reverse;
use std::sync::{Arc, LazyLock};

use chunkboard_features::Footprint;
use chunkboard_features::internal::Placed;
use chunkboard_features::internal::template::Pose;
use chunkboard_pack::random::Legacy;
use chunkboard_pack::{At, Result};
use chunkboard_voxel::nbt::{Tag, Writer};
use chunkboard_voxel::{Direction, Rotation};

use super::single::Single;
use crate::Bounds;
use crate::name::{Name, one_of};
use crate::placing::Placing;
use crate::random::Draws;
use crate::reader::Reader;
use crate::tags::Tags;
use crate::template::Jigsaw;

const TYPES: &str = "single_pool_element legacy_single_pool_element list_pool_element \
    feature_pool_element empty_pool_element";
/// Of one element, with those of the lists within it.
const MAX_MEMBERS: usize = 64;

/// By which a feature stands on the piece below it.
static UNDER_A_FEATURE: LazyLock<[Jigsaw; 1]> = LazyLock::new(|| {
    [Jigsaw {
        at: [0; 3],
        front: Direction::Down,
        top: Direction::South,
        is_fixed: true,
        name: Name::new("bottom"),
        target: Name::new(Name::EMPTY),
        pool: Name::new(Name::EMPTY),
        is_rollable: true,
        placement_priority: 0,
        selection_priority: 0,
    }]
});

enum Content {
    Single(Single),
    /// All at the same place. Only the first one's jigsaws count.
    List(Vec<Element>),
    Feature(Arc<Placed>),
    Empty,
}

pub(crate) struct Element {
    content: Content,
    /// Otherwise it follows the ground, as a street does.
    pub is_rigid: bool,
    /// The payload of the compound that the game saves for it.
    pub tag: Vec<u8>,
}

pub(super) fn projection(is_rigid: bool) -> &'static str {
    if is_rigid { "rigid" } else { "terrain_matching" }
}

impl Element {
    pub(super) fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Self> {
        Self::read_within(reader, at, None, &mut 0)
    }

    /// A list gives its members its own projection.
    fn read_within(
        reader: &mut Reader<'_>,
        at: At<'_>,
        is_list_rigid: Option<bool>,
        members: &mut usize,
    ) -> Result<Self> {
        let kind = at.get("element_type")?;
        let (name, mut tag) = (kind.name()?, Writer::default());
        tag.string("element_type", &name);
        let short =
            name.strip_prefix("minecraft:").filter(|it| TYPES.split(' ').any(|known| known == *it));
        let short = short.ok_or_else(|| kind.unknown("pool element", TYPES.split(' ')))?;
        if short == "empty_pool_element" {
            tag.end();
            return Ok(Self { content: Content::Empty, is_rigid: false, tag: tag.0 });
        }
        let own = one_of(at.get("projection")?, &[true, false].map(|it| (projection(it), it)))?;
        let is_rigid = is_list_rigid.unwrap_or(own);
        tag.string("projection", projection(is_rigid));
        let content = match short {
            "list_pool_element" => {
                let all = Self::read_members(reader, at.get("elements")?, is_rigid, members)?;
                tag.list("elements", Tag::Compound, all.len());
                all.iter().for_each(|it| _ = tag.raw(&it.tag));
                Content::List(all)
            }
            "feature_pool_element" => {
                let feature = at.get("feature")?;
                let placed = Placed::read(&mut reader.features, feature)?;
                refer("feature", feature, &mut tag)?;
                Content::Feature(placed)
            }
            _ => {
                let single = Single::read(reader, at, short == "legacy_single_pool_element")?;
                save_single(&single, at, &mut tag)?;
                Content::Single(single)
            }
        };
        tag.end();
        Ok(Self { content, is_rigid, tag: tag.0 })
    }

    fn read_members(
        reader: &mut Reader<'_>,
        list: At<'_>,
        is_rigid: bool,
        members: &mut usize,
    ) -> Result<Vec<Self>> {
        *members += list.list()?.len();
        if *members > MAX_MEMBERS {
            return Err(list.unsupported("the element is over the limit of 64 members"));
        }
        let all = list.list()?.map(|it| Self::read_within(reader, it, Some(is_rigid), members));
        let all = all.collect::<Result<Vec<_>>>()?;
        match all.iter().all(Self::is_empty) {
            true => Err(list.expected("an element that is not empty")),
            false => Ok(all),
        }
    }

    pub fn is_empty(&self) -> bool {
        matches!(self.content, Content::Empty)
    }

    /// At the origin. An empty element has none.
    pub fn bounds(&self, rotation: Rotation) -> Option<Bounds> {
        match &self.content {
            Content::Single(Single { template, .. }) => {
                let Bounds { min, max } = template.bounds();
                Some(Bounds::between(rotation.apply(min), rotation.apply(max)))
            }
            Content::List(all) => {
                all.iter().filter_map(|it| it.bounds(rotation)).reduce(Bounds::union)
            }
            Content::Feature(_) => Some(Bounds::of_block([0; 3])),
            Content::Empty => None,
        }
    }

    pub fn jigsaws(&self, position: [i32; 3]) -> &[Jigsaw] {
        match &self.content {
            Content::Single(Single { template, .. }) => template.jigsaws(position),
            Content::List(all) => all[0].jigsaws(position),
            Content::Feature(_) => &*UNDER_A_FEATURE,
            Content::Empty => &[],
        }
    }

    /// That of its features. Templates keep within the clip.
    pub fn footprint(&self) -> Footprint {
        match &self.content {
            Content::List(all) => {
                all.iter().map(Self::footprint).fold(Footprint::default(), Footprint::and)
            }
            Content::Feature(feature) => feature.footprint(),
            Content::Single(_) | Content::Empty => Footprint::default(),
        }
    }

    /// Whether it succeeded. A list stops at its first member that does not.
    pub fn place(
        &self,
        placing: &mut Placing<'_, '_>,
        pose: Pose,
        ignores_waterlogging: bool,
    ) -> bool {
        match &self.content {
            Content::Single(single) => {
                single.place(placing, pose, self.is_rigid, ignores_waterlogging)
            }
            Content::List(all) => {
                all.iter().all(|member| member.place(placing, pose, ignores_waterlogging))
            }
            Content::Feature(feature) => {
                feature.place(placing.level, placing.random, pose.position)
            }
            Content::Empty => true,
        }
    }
}

fn save_single(single: &Single, at: At<'_>, tag: &mut Writer) -> Result<()> {
    tag.string("location", &single.template.name);
    match at.get("processors")? {
        list if list.is_list() => _ = tag.compound("processors").json("processors", list).end(),
        other => refer("processors", other, tag)?,
    }
    if let Some(settings) = at.maybe("override_liquid_settings") {
        tag.json("override_liquid_settings", settings);
    }
    Ok(())
}

/// Saves the name of a file, or what the pack has written out in its place.
fn refer(key: &str, at: At<'_>, tag: &mut Writer) -> Result<()> {
    match at.is_object() {
        true => tag.json(key, at),
        false => tag.string(key, &at.name()?),
    };
    Ok(())
}

/// Puts jigsaws in the order in which they are tried: by their priority, and otherwise by chance.
pub(super) fn list<'a>(jigsaws: &'a [Jigsaw], random: &mut Legacy, into: &mut Vec<&'a Jigsaw>) {
    into.clear();
    into.extend(jigsaws);
    random.shuffle(into);
    into.sort_by_key(|it| Reverse(it.selection_priority));
}
