//! Templates: the structure files that pieces are made from.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use chunkboard_pack::random::Fork;
use chunkboard_pack::{At, Blob, Error, Library, Result, full_name};
use chunkboard_voxel::nbt::{Value, Writer};
use chunkboard_voxel::structure_file::{self, StructureFile};
use chunkboard_voxel::{Axis, Direction, Mirror, Rotation, property};

use crate::Bounds;
use crate::bounds::{minus, plus};
use crate::name::Name;

pub(crate) const FOLDER: &str = "structure";
/// In blocks. A structure block saves up to 48.
const MAX_SIDE: i32 = 512;
/// Of one template, in all its palettes together.
const MAX_JIGSAWS: usize = 4096;
const MAX_PALETTES: usize = 64;
const MAX_UNPACKED: u64 = 32 << 20;
/// Of all that a dimension uses. The game's overworld has about 30 MiB.
const MAX_UNPACKED_IN_ALL: usize = 512 << 20;
const MAX_JIGSAWS_IN_ALL: usize = 500_000;
/// A pool of the game's own pack names this, and the pack lacks it.
const NEVER_SHIPPED: &str = "minecraft:ancient_city/walls/intact_horizontal_wall_stairs_5";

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
    fn read(blob: &Blob) -> Result<Self> {
        let broken = |cause: structure_file::Error| {
            Error::unsupported(&blob.origin, format_args!("the template {cause}"))
        };
        let over = |what: &str| {
            Error::unsupported(
                &blob.origin,
                format_args!("the template is over the limit of {what}"),
            )
        };
        let nbt = structure_file::unpack(&blob.bytes, MAX_UNPACKED).map_err(broken)?;
        let file = StructureFile::read(&nbt).map_err(broken)?;
        let size = file.size().filter(|size| size.iter().all(|it| *it >= 0));
        let size = size.ok_or_else(|| broken(structure_file::Error::lacking("a size")))?;
        if size.iter().any(|it| *it > MAX_SIDE) {
            return Err(over("512 blocks on a side"));
        }
        if file.palettes().len() > MAX_PALETTES {
            return Err(over("64 palettes"));
        }
        let with_data = file.blocks().into_iter().flatten().filter_map(|block| {
            Some((block.at.unwrap_or_default(), block.state.unwrap_or(0), block.data?))
        });
        let mut jigsaws: Vec<Vec<Jigsaw>> = file.palettes().iter().map(|_| Vec::new()).collect();
        let (mut sides_by_state, mut count) = (BTreeMap::new(), 0);
        for (at, state, data) in with_data {
            let sides = sides_by_state.entry(state).or_insert_with(|| jigsaw_sides(&file, state));
            for &(palette, sides) in &*sides {
                if at.iter().any(|it| it.unsigned_abs() > MAX_SIDE as u32) {
                    return Err(over("512 blocks on a side"));
                }
                count += 1;
                if count > MAX_JIGSAWS {
                    return Err(over("4,096 jigsaws"));
                }
                jigsaws[palette].push(Jigsaw::read(at, sides, data));
            }
        }
        for of_palette in &mut jigsaws {
            of_palette.sort_by_key(|&Jigsaw { at: [x, y, z], .. }| (y, x, z));
        }
        Ok(Self { size, jigsaws, unpacked_bytes: nbt.len() })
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
    /// As in the game, a template that no pack has is empty.
    file: Option<Blob>,
    outline: OnceLock<Outline>,
}

impl Template {
    fn outline(&self) -> &Outline {
        // Files that cannot be read were refused when the packs were opened.
        let read = || self.file.as_ref().and_then(|it| Outline::read(it).ok()).unwrap_or_default();
        self.outline.get_or_init(read)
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
            let file = library.blob(FOLDER, name, "nbt").cloned();
            if file.is_none() && name != NEVER_SHIPPED {
                let path = name.replacen(':', "/structure/", 1);
                let words = format!("no pack has data/{path}.nbt; as in the game, it is empty");
                library.warn(from, words);
            }
            let template =
                Arc::new(Template { name: name.clone(), file, outline: OnceLock::new() });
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
            let Some(file) = &template.file else { continue };
            let outline = Outline::read(file)?;
            let mut named: Vec<_> = outline.jigsaws.iter().flatten().map(|it| &it.pool).collect();
            self.jigsaws += named.len();
            self.unpacked_bytes += outline.unpacked_bytes;
            if self.unpacked_bytes > MAX_UNPACKED_IN_ALL || self.jigsaws > MAX_JIGSAWS_IN_ALL {
                let cause = "with it, the templates in use are over the limit of 512 MiB unpacked, or of 500,000 jigsaws";
                return Err(Error::unsupported(&file.origin, cause));
            }
            named.sort_unstable_by_key(|it| it.as_str());
            named.dedup();
            pools.extend(named.into_iter().map(|it| (it.clone(), file.origin.clone())));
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

    pub fn bounds(&self) -> Bounds {
        let pivot = [self.pivot[0], 0, self.pivot[1]];
        let turned = |at| plus(pivot, self.rotation.apply(minus(self.mirror.apply(at), pivot)));
        let Bounds { min, max } = self.template.bounds();
        Bounds::between(turned(min), turned(max)).moved(self.position)
    }

    pub fn write_position<'a>(&self, out: &'a mut Writer) -> &'a mut Writer {
        let [x, y, z] = self.position;
        out.int("TPX", x).int("TPY", y).int("TPZ", z)
    }

    pub fn write<'a>(&self, out: &'a mut Writer) -> &'a mut Writer {
        self.write_position(out).string("Template", &self.template.name)
    }
}
