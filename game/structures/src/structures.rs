//! A dimension's structures, shared.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use chunkboard_density::ground::Ground;
use chunkboard_density::{Generator, PackError, Packs};
use chunkboard_features::internal as features;
use chunkboard_pack::Library;

use crate::cache::Cache;
use crate::catalogue::Catalogue;
use crate::planner::Shared;
use crate::reader::Reader;
use crate::{Planner, jigsaw, placement, structure};

/// Those under `data/<namespace>/` that structures need, beside the terrain's and the features'.
const FOLDERS: [&str; 4] =
    [jigsaw::POOLS, placement::FOLDER, structure::FOLDER, "tags/worldgen/structure_set"];

/// Like [`Packs::open`], but it also reads the files of structures and features.
///
/// # Errors
/// The same.
pub fn open_packs(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Packs, PackError> {
    Packs::open_with(paths, &[&FOLDERS[..], &features::FOLDERS].concat())
}

struct Files {
    packs: Packs,
    hash: u128,
    warnings: Vec<String>,
}

/// The structures of one dimension of some packs, for any seed. Cheap to clone.
#[derive(Clone)]
pub struct Structures {
    pub(crate) shared: Arc<Shared>,
    files: Arc<Files>,
    pub(crate) terrain: Generator,
    pub(crate) ground: Ground,
}

impl Structures {
    /// Reads those that can be in the dimension of `terrain`. `packs` must come from [`open_packs`] or
    /// from [`packs`](Self::packs). Show the [`warnings`](Self::warnings) to your user: nothing is logged.
    ///
    /// # Errors
    /// For the first thing that is wrong in a set, structure, pool or template of that dimension.
    pub fn new(packs: &Packs, terrain: &Generator) -> Result<Self, PackError> {
        let ground = Ground::new(terrain)?;
        let reader = Reader::new(Library::new(packs.stack()), terrain, &ground)?;
        // Packs with no sources are the files that an earlier call has checked and kept.
        let checks = !packs.sources().is_empty();
        let (catalogue, library) = Catalogue::read(reader, &terrain.dimension().name, checks)?;
        let mut used = library.close();
        used.warnings.retain(|it| !terrain.warnings().contains(it));
        used.warnings.extend(ground.warning());
        let shared = Shared { catalogue, cache: Cache::default(), assemblies: AtomicU64::new(0) };
        let files =
            Files { packs: Packs::of_stack(used.stack), hash: used.hash, warnings: used.warnings };
        Ok(Self { shared: shared.into(), files: files.into(), terrain: terrain.clone(), ground })
    }

    /// See [`Generator::without_simd`].
    pub fn without_simd(self) -> Self {
        Self { terrain: self.terrain.without_simd(), ground: self.ground.without_simd(), ..self }
    }

    /// The terrain that they stand on.
    pub fn terrain(&self) -> &Generator {
        &self.terrain
    }

    /// Only the files that they are made from. With those and the terrain, a worker process makes the
    /// same structures.
    pub fn packs(&self) -> &Packs {
        &self.files.packs
    }

    /// Of those files. That of the terrain's is [its own](Generator::hash).
    pub fn hash(&self) -> u128 {
        self.files.hash
    }

    /// What loaded, but may not be what the packs' authors meant, such as a template or a pool that no
    /// pack has. Each names its file.
    pub fn warnings(&self) -> &[String] {
        &self.files.warnings
    }

    /// The names of those that the dimension can have, with their namespace.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.shared.catalogue.structures.iter().map(|it| &*it.name)
    }

    /// What finds them in the world with this seed.
    pub fn planner(&self, seed: i64) -> Planner {
        Planner::new(&self.shared, &self.ground, seed)
    }

    /// How many jigsaw structures this process has assembled. Not part of the stable API.
    #[doc(hidden)]
    pub fn assemblies(&self) -> u64 {
        self.shared.assemblies.load(Relaxed)
    }
}

impl std::fmt::Debug for Structures {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Structures({})", self.names().len())
    }
}
