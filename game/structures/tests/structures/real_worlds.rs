//! Our starts and references against those that the game has stored in real worlds.
//! `scripts/check-game` runs this.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::File;
use std::path::Path;

use chunkboard::{ChunkPos, Evaluator};
use chunkboard_structures::{Bounds, Extent, Structures};
use chunkboard_voxel::nbt::Value;
use chunkboard_voxel::structure_file::unpack;
use fastnbt::Value as Nbt;

use crate::common::*;

const DATA_VERSION: i64 = 4903;

/// What the game has stored for one chunk.
struct Stored {
    pos: ChunkPos,
    starts: HashMap<String, Nbt>,
    /// `None` until the game has looked for them.
    references: Option<HashMap<String, Nbt>>,
}

#[derive(Debug, Default)]
struct Counts {
    starts: usize,
    pieces: usize,
    references: usize,
    /// Of chunks with several references to one structure: all, and those in the same order as ours.
    orders: [usize; 2],
}

#[derive(Default)]
struct Findings {
    chunks: usize,
    by_structure: BTreeMap<String, Counts>,
    faults: Vec<String>,
}

fn seed_of(world: &Path) -> i64 {
    let file = std::fs::read(world.join("data/minecraft/world_gen_settings.dat")).unwrap();
    let nbt = unpack(&file, 1 << 20).unwrap();
    Value::root(&nbt).unwrap().get("data").unwrap().get("seed").unwrap().int().unwrap()
}

fn stored(nbt: &[u8]) -> Option<Stored> {
    let names = ["DataVersion", "blending_data", "Status", "xPos", "zPos", "structures"];
    let [version, blending, status, x, z, structures] = Value::root(nbt).unwrap().get_all(names);
    let status = status?.text()?;
    if version?.int()? != DATA_VERSION || blending.is_some() || status == "minecraft:empty" {
        return None;
    }
    let [starts, references] = structures?.get_all(["starts", "References"]);
    Some(Stored {
        pos: ChunkPos::new(x?.int()? as i32, z?.int()? as i32),
        starts: compound(starts?.raw()),
        references: (status != "minecraft:structure_starts").then_some(compound(references?.raw())),
    })
}

fn chunks(world: &Path, dimension: &str) -> Vec<Stored> {
    let folder = world.join("dimensions/minecraft").join(dimension).join("region");
    let mut all = Vec::new();
    for entry in folder.read_dir().into_iter().flatten() {
        let file = File::open(entry.unwrap().path()).unwrap();
        let Ok(mut region) = fastanvil::Region::from_stream(file) else { continue };
        all.extend(region.iter().flatten().filter_map(|chunk| stored(&chunk.data)));
    }
    all
}

fn box_of(piece: &Nbt) -> Bounds {
    let Nbt::IntArray(numbers) = field(piece, "BB") else { panic!("{piece:?} has no box") };
    Bounds { min: numbers[..3].try_into().unwrap(), max: numbers[3..].try_into().unwrap() }
}

/// A piece without what placing it changes.
fn unplaced(piece: &Nbt) -> Nbt {
    let (Nbt::Compound(mut tags), mut bounds) = (piece.clone(), box_of(piece)) else {
        unreachable!()
    };
    let (keys, settles): (&[&str], bool) = match field(piece, "id").as_str().unwrap() {
        "minecraft:mscorridor" => (&["hps"], false),
        "minecraft:shipwreck" => (&["TPY", "height_adjusted"], true),
        "minecraft:orp" => (&["TPY"], true),
        "minecraft:iglu" | "minecraft:btp" => (&[], true),
        _ => (&[], false),
    };
    keys.iter().for_each(|key| assert!(tags.insert((*key).into(), Nbt::Byte(0)).is_some()));
    if settles {
        bounds = Bounds {
            min: [bounds.min[0], 0, bounds.min[2]],
            max: [bounds.max[0], bounds.max[1] - bounds.min[1], bounds.max[2]],
        };
    }
    with_box(Nbt::Compound(tags), bounds)
}

fn with_box(mut piece: Nbt, Bounds { min, max }: Bounds) -> Nbt {
    let Nbt::Compound(tags) = &mut piece else { unreachable!() };
    tags.insert("BB".into(), Nbt::IntArray(fastnbt::IntArray::new([min, max].concat())));
    piece
}

/// Loading a start takes away the room that the expansion hack keeps above a piece. Then all its pieces
/// of the same element are as tall as each other, and none is taller than ours.
fn has_lost_headroom(theirs: &[Nbt], ours: &[Nbt]) -> bool {
    let height = |piece| box_of(piece).max[1] - box_of(piece).min[1];
    theirs.iter().zip(ours).all(|(their, our)| {
        let (mut bounds, top) = (box_of(our), box_of(their).max[1]);
        let is_lower = top <= std::mem::replace(&mut bounds.max[1], top);
        field(our, "id") == "minecraft:jigsaw"
            && is_lower
            && with_box(our.clone(), bounds) == *their
            && theirs.iter().all(|other| {
                field(other, "pool_element") != field(their, "pool_element")
                    || height(other) == height(their)
            })
    })
}

impl Findings {
    fn compare(&mut self, structures: &Structures, seed: i64, chunks: &[Stored]) {
        let (pipeline, stages) = pipeline(structures);
        let mut planner = structures.planner(seed);
        let names: Vec<_> = structures.names().collect();
        names.iter().for_each(|name| _ = self.by_structure.entry((*name).into()).or_default());
        for chunk in chunks {
            self.chunks += 1;
            let (pos, mut evaluator) = (chunk.pos, Evaluator::new(&pipeline, seed));
            let sites = planner.sites(chunkboard::Area::square(pos, 0), |_| true);
            let ours: BTreeSet<_> = sites.iter().map(|it| it.name()).collect();
            let theirs: BTreeSet<_> = chunk.starts.keys().map(|it| &**it).collect();
            if ours != theirs {
                self.faults
                    .push(format!("{seed} {pos}: the game starts {theirs:?}, and we {ours:?}"));
            }
            for site in sites.iter().filter(|it| theirs.contains(it.name())) {
                let (start, their) = (planner.start(site).unwrap(), &chunk.starts[site.name()]);
                let fault = match start.extent() {
                    Extent::Pieces => {
                        let saved = compound(evaluator.get(stages.starts, pos).unwrap());
                        pieces_differ(their, &saved[site.name()])
                    }
                    extent => lies_elsewhere(their, start.bounds(), extent),
                };
                self.faults.extend(fault.map(|it| format!("{seed} {pos} {}: {it}", site.name())));
                let counts = self.by_structure.get_mut(site.name()).unwrap();
                counts.starts += 1;
                counts.pieces += children(their).len();
            }
            let Some(theirs) = &chunk.references else { continue };
            let references = evaluator.get(stages.references, pos).unwrap();
            let reaching = planner.reaching(pos).unwrap();
            let mut ours = BTreeMap::<_, Vec<_>>::new();
            for (reference, start) in references.iter().zip(&reaching) {
                let ChunkPos { x, z, .. } = reference.chunk();
                let key = i64::from(x as u32) | i64::from(z) << 32;
                ours.entry(names[reference.structure()]).or_default().push((key, start.extent()));
            }
            for name in
                ours.keys().copied().chain(theirs.keys().map(|it| &**it)).collect::<BTreeSet<_>>()
            {
                let ours = ours.get(name).map_or(&[][..], |it| it);
                self.compare_references(name, theirs.get(name), ours, || format!("{seed} {pos}"));
            }
        }
    }

    /// Of a building with only a bound, we may have more than the game.
    fn compare_references(
        &mut self,
        name: &str,
        theirs: Option<&Nbt>,
        ours: &[(i64, Extent)],
        place: impl Fn() -> String,
    ) {
        let theirs: &[i64] = if let Some(Nbt::LongArray(keys)) = theirs { keys } else { &[] };
        let counts =
            |&&(key, extent): &&(i64, Extent)| extent != Extent::Bound || theirs.contains(&key);
        let ours: Vec<_> = ours.iter().filter(counts).map(|(key, _)| *key).collect();
        if BTreeSet::from_iter(&ours) != BTreeSet::from_iter(theirs) {
            self.faults.push(format!(
                "{} {name}: the game refers to {theirs:x?}, and we to {ours:x?}",
                place()
            ));
        }
        let counts = self.by_structure.entry(name.into()).or_default();
        counts.references += theirs.len();
        counts.orders[0] += usize::from(theirs.len() > 1);
        counts.orders[1] += usize::from(theirs.len() > 1 && ours == theirs);
    }
}

fn pieces_differ(their: &Nbt, our: &Nbt) -> Option<String> {
    if let Some(key) =
        ["id", "ChunkX", "ChunkZ"].iter().find(|key| field(their, key) != field(our, key))
    {
        return Some(format!("its {key} differs"));
    }
    let [theirs, ours] =
        [their, our].map(|it| children(it).iter().map(unplaced).collect::<Vec<_>>());
    if theirs == ours || theirs.len() == ours.len() && has_lost_headroom(&theirs, &ours) {
        return None;
    }
    let first = theirs.iter().zip(&ours).find(|(their, our)| their != our);
    Some(format!("the game has {} pieces, and we {}; first {first:?}", theirs.len(), ours.len()))
}

fn lies_elsewhere(their: &Nbt, bounds: Bounds, extent: Extent) -> Option<String> {
    let columns = |it: Bounds| [it.min[0], it.min[2], it.max[0], it.max[2]];
    let fits = |it: &Bounds| {
        bounds.holds(*it) && (extent == Extent::Bound || columns(*it) == columns(bounds))
    };
    let whole = children(their).iter().map(box_of).reduce(Bounds::union);
    whole
        .filter(|it| !fits(it))
        .map(|it| format!("the game has it in {it:?}, and we expect {bounds:?}"))
}

#[test]
#[ignore = "needs the game's data in GAME_PACK and GAME_HASHES, and real worlds in GAME_WORLDS"]
fn every_start_and_reference_is_the_games() {
    let (mut findings, mut planted) = (Findings::default(), Findings::default());
    for dimension in ["overworld", "the_nether", "the_end"] {
        let structures = game(dimension);
        for world in variable("GAME_WORLDS").read_dir().unwrap().map(|it| it.unwrap().path()) {
            let (seed, chunks) = (seed_of(&world), chunks(&world, dimension));
            findings.compare(&structures, seed, &chunks);
            if dimension == "overworld" {
                let files = serde_json::to_string(structures.packs()).unwrap();
                let files = files.replace(r#"size\":20"#, r#"size\":2"#);
                let stunted =
                    Structures::new(&serde_json::from_str(&files).unwrap(), structures.terrain());
                let with_chambers = chunks
                    .into_iter()
                    .filter(|it| it.starts.contains_key("minecraft:trial_chambers"));
                planted.compare(&stunted.unwrap(), seed, &with_chambers.collect::<Vec<_>>());
            }
        }
    }
    eprintln!(
        "{} chunks. Starts, pieces, references, and lists of those in our order:",
        findings.chunks
    );
    for (name, Counts { starts, pieces, references, orders: [lists, same] }) in
        &findings.by_structure
    {
        eprintln!("{name:36} {starts:6} {pieces:7} {references:7} {same:6} of {lists}");
    }
    findings.faults.iter().take(40).for_each(|fault| eprintln!("{fault:.1800}"));
    assert_eq!(findings.faults.len(), 0);
    assert!(findings.by_structure.values().any(|it| it.starts > 0), "there is nothing to compare");
    assert!(
        planted.faults.len() >= planted.chunks,
        "trial chambers of another size went unnoticed"
    );
}
