//! Templates: the structure files that pieces are made from.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use chunkboard_features::Pos;
use chunkboard_features::internal::template::{self, Pose, Processor, Settings};
use chunkboard_pack::random::Fork;
use chunkboard_pack::{At, Error, Library, Result, full_name};
use chunkboard_voxel::nbt::{Value, Writer};
use chunkboard_voxel::structure_file::StructureFile;
use chunkboard_voxel::{Axis, Direction, Mirror, Rotation, property};

use crate::Bounds;
use crate::bounds::minus;
use crate::name::Name;
use crate::placing::Placing;

/// Of one template, in all its palettes together.
const MAX_JIGSAWS: usize = 4096;
/// Of all that a dimension uses. The game's overworld has about 30 MiB.
const MAX_UNPACKED_IN_ALL: usize = 512 << 20;
const MAX_JIGSAWS_IN_ALL: usize = 500_000;

/// A block at which another piece may be attached.
pub(crate) struct Jigsaw {
    pub at: [i32; 3],
    pub front: Direction,
    pub top: Direction,
    /// A feature's does not turn with its piece.
    pub is_fixed: bool,
    pub name: Name,
    pub target: Name,
    pub pool: Name,
    /// Whether what is attached may have its top any way round.
    pub is_rollable: bool,
    pub placement_priority: i32,
    pub selection_priority: i32,
}

impl Jigsaw {
    fn read(at: [i32; 3], [front, top]: [Direction; 2], data: Value<'_>) -> Self {
        let keys = ["name", "target", "pool", "joint", "placement_priority", "selection_priority"];
        let [name, target, pool, joint, placement, selection] = data.get_all(keys);
        let name_in = |value: Option<Value<'_>>| {
            let text = value.and_then(Value::text).filter(|it| is_name(it));
            Name::new(text.as_deref().unwrap_or(Name::EMPTY))
        };
        let number = |value: Option<Value<'_>>| value.and_then(Value::int).unwrap_or(0) as i32;
        Self {
            at,
            front,
            top,
            is_fixed: false,
            name: name_in(name),
            target: name_in(target),
            pool: name_in(pool),
            is_rollable: match joint.and_then(Value::text).as_deref() {
                Some("rollable") => true,
                Some("aligned") => false,
                _ => front.axis() == Axis::Y,
            },
            placement_priority: number(placement),
            selection_priority: number(selection),
        }
    }

    /// Its front and its top, in a piece that is turned.
    #[inline]
    pub fn sides(&self, rotation: Rotation) -> [Direction; 2] {
        let rotation = if self.is_fixed { Rotation::None } else { rotation };
        [self.front.turned(rotation), self.top.turned(rotation)]
    }
}

fn is_name(text: &str) -> bool {
    let is_plain = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-' | b'.');
    let (namespace, path) = text.split_once(':').unwrap_or(("", text));
    namespace.bytes().all(is_plain) && path.bytes().all(|it| is_plain(it) || it == b'/')
}

/// What laying out needs of a file.
#[derive(Default)]
struct Outline {
    size: [i32; 3],
    /// By palette, in order of y, x and z.
    jigsaws: Vec<Vec<Jigsaw>>,
    unpacked_bytes: usize,
}

impl Outline {
    fn read(template: &template::Template) -> Result<Self> {
        let mut jigsaws: Vec<Vec<Jigsaw>> = Vec::new();
        let mut sides_by_state = BTreeMap::new();
        let mut count = 0;
        let survey = template.survey(|file, at, state, data| {
            jigsaws.resize_with(file.palettes().len(), Vec::new);
            let sides = sides_by_state.entry(state).or_insert_with(|| jigsaw_sides(file, state));
            for &(palette, sides) in &*sides {
                count += 1;
                if count > MAX_JIGSAWS {
                    return Err(template.over("4,096 jigsaws"));
                }
                jigsaws[palette].push(Jigsaw::read(at, sides, data));
            }
            Ok(())
        })?;
        for of_palette in &mut jigsaws {
            of_palette.sort_by_key(|&Jigsaw { at: [x, y, z], .. }| (y, x, z));
        }
        Ok(Self { size: survey.size, jigsaws, unpacked_bytes: survey.unpacked_bytes })
    }
}

/// The palettes in which this entry is a jigsaw, each with its front and top.
fn jigsaw_sides(file: &StructureFile<'_>, entry: usize) -> Vec<(usize, [Direction; 2])> {
    let states = (0..file.palettes().len()).map(|palette| (palette, file.state(palette, entry)));
    let jigsaws = states.filter(|(_, state)| state.name() == "jigsaw");
    jigsaws.filter_map(|(palette, it)| Some((palette, it.get(property::ORIENTATION)?))).collect()
}

/// A structure file. It is unpacked when it is first needed, so a worker reads only what it meets.
pub(crate) struct Template {
    pub name: String,
    pub blocks: template::Template,
    outline: OnceLock<Outline>,
}

impl Template {
    fn outline(&self) -> &Outline {
        // Files that cannot be read were refused when the packs were opened.
        self.outline.get_or_init(|| Outline::read(&self.blocks).unwrap_or_default())
    }

    pub fn size(&self) -> [i32; 3] {
        self.outline().size
    }

    /// Before it is moved or turned.
    pub fn bounds(&self) -> Bounds {
        Bounds::between([0; 3], minus(self.size(), [1; 3]))
    }

    /// Its position chooses the palette.
    pub fn jigsaws(&self, position: [i32; 3]) -> &[Jigsaw] {
        match &self.outline().jigsaws[..] {
            [] => &[],
            [only] => only,
            all => &all[Fork::Legacy(0).at(position).below(all.len() as i32) as usize],
        }
    }
}

/// The templates that a dimension has named so far.
#[derive(Default)]
pub(crate) struct Templates {
    by_name: BTreeMap<String, Arc<Template>>,
    unchecked: Vec<Arc<Template>>,
    unpacked_bytes: usize,
    jigsaws: usize,
}

impl Templates {
    pub fn get(&mut self, library: &mut Library<'_>, name: &str, from: At<'_>) -> Arc<Template> {
        let template = self.by_name.entry(full_name(name)).or_insert_with_key(|name| {
            let blocks = template::Template::find(library, name, from);
            let template =
                Arc::new(Template { name: name.clone(), blocks, outline: OnceLock::new() });
            self.unchecked.push(template.clone());
            template
        });
        template.clone()
    }

    /// Reads those that were named since the last call. Returns the pools that their jigsaws name, each
    /// with the template's file.
    pub fn check(&mut self) -> Result<Vec<(Name, String)>> {
        let mut pools = Vec::new();
        for template in self.unchecked.drain(..) {
            let Some(file) = template.blocks.origin() else { continue };
            let outline = Outline::read(&template.blocks)?;
            let mut named: Vec<_> = outline.jigsaws.iter().flatten().map(|it| &it.pool).collect();
            self.jigsaws += named.len();
            self.unpacked_bytes += outline.unpacked_bytes;
            if self.unpacked_bytes > MAX_UNPACKED_IN_ALL || self.jigsaws > MAX_JIGSAWS_IN_ALL {
                let cause = "with it, the templates in use are over the limit of 512 MiB unpacked, or of 500,000 jigsaws";
                return Err(Error::unsupported(file, cause));
            }
            named.sort_unstable_by_key(|it| it.as_str());
            named.dedup();
            pools.extend(named.into_iter().map(|it| (it.clone(), file.to_owned())));
            template.outline.get_or_init(|| outline);
        }
        Ok(pools)
    }
}

/// A template at a place in the world. It is mirrored, turned about its pivot, and then moved.
#[derive(Clone)]
pub(crate) struct Stamp {
    pub template: Arc<Template>,
    pub position: [i32; 3],
    pub rotation: Rotation,
    pub mirror: Mirror,
    /// Its x and z within the template.
    pub pivot: [i32; 2],
}

impl Stamp {
    pub fn new(template: &Arc<Template>, position: [i32; 3], rotation: Rotation) -> Self {
        Self { template: template.clone(), position, rotation, mirror: Mirror::None, pivot: [0; 2] }
    }

    fn pose(&self) -> Pose {
        let Self { rotation, mirror, pivot, .. } = *self;
        Pose { position: self.position.into(), rotation, mirror, pivot }
    }

    pub fn bounds(&self) -> Bounds {
        self.pose().bounds(self.template.bounds())
    }

    /// Where a block of the template comes to lie.
    pub fn locate(&self, within: impl Into<Pos>) -> Pos {
        self.pose().locate(within.into())
    }

    /// Places what lies within the clip, as the game does for pieces that are not from pools. Then it
    /// calls `on_marker` with the text and the place of each data marker there, and last it replaces
    /// the jigsaws with their final states.
    pub fn place(
        &self,
        placing: &mut Placing<'_, '_>,
        processors: &[&dyn Processor],
        ignores_waterlogging: bool,
        mut on_marker: impl FnMut(&mut Placing<'_, '_>, &str, Pos),
    ) {
        let settings = Settings {
            processors,
            ignores_waterlogging,
            ..Settings::new(placing.clip, placing.reference)
        };
        let blocks = &self.template.blocks;
        if blocks.place(placing.level, placing.random, self.pose(), &settings) {
            for (at, text) in blocks.markers(self.pose(), settings.clip) {
                on_marker(placing, &text, at);
            }
            for (at, state) in blocks.final_states(self.pose(), settings.clip) {
                placing.level.set(at, state);
            }
        }
    }

    pub fn write_position<'a>(&self, out: &'a mut Writer) -> &'a mut Writer {
        let [x, y, z] = self.position;
        out.int("TPX", x).int("TPY", y).int("TPZ", z)
    }

    pub fn write<'a>(&self, out: &'a mut Writer) -> &'a mut Writer {
        self.write_position(out).string("Template", &self.template.name)
    }
}
