//! Which optimisations are on. None of them changes a block.

use pulp::Arch;

/// One thing that can be turned off, to measure or to test it. Not part of the stable API.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Optimisation {
    /// Without it, the interpreter and the plain surface rules make every block.
    Compiling,
    /// Of constants.
    Folding,
    /// Of equal subexpressions.
    Sharing,
    /// Of what does not depend on y.
    Hoisting,
    /// Skipping the branches and octaves that cannot matter.
    Branches,
    /// Skipping the cells that cannot matter.
    Cells,
    /// Vector instructions.
    Vectors,
    /// One search for biomes in each column, not in each cell.
    BiomeColumns,
    /// Skipping aquifers where all around agree.
    CalmAquifers,
    /// Surface rules for a whole layer at once.
    SurfaceLayers,
    /// Remembering the tunnels that start in a chunk.
    KeptTunnels,
    /// A planted fault: without it, one sum in splines is reordered.
    OrderOfSums,
}

/// Those that are off.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tuning(u32);

impl Tuning {
    pub fn without(self, it: Optimisation) -> Self {
        Self(self.0 | 1 << it as u32)
    }

    #[inline(always)]
    pub fn has(self, it: Optimisation) -> bool {
        self.0 >> it as u32 & 1 == 0
    }

    pub fn arch(self) -> Option<Arch> {
        self.has(Optimisation::Vectors).then(Arch::new)
    }
}

/// The bound makes `work` a closure that is called once. Any other is called through a shim that is not
/// inlined, and so lacks the vectors.
#[inline(always)]
pub(crate) fn dispatch<T>(arch: Option<Arch>, work: impl FnOnce() -> T) -> T {
    arch.unwrap_or(Arch::Scalar).dispatch(work)
}

/// Evaluates `$body` with the processor's widest vectors. They reach only what is inlined into it.
macro_rules! vectorised {
    ($arch:expr, $body:expr) => {
        $crate::tuning::dispatch(
            $arch,
            #[inline(always)]
            || $body,
        )
    };
}
pub(crate) use vectorised;
