//! The compiler.
//!
//! [`lower`] turns functions into a [`graph::Graph`] of few kinds of node, in which coordinates are
//! nodes too and caches are gone. It folds constants, shares what is equal, and gives each node its
//! [`range`]. A [`machine::Run`] then computes a node for up to 128 points at once, and each of its
//! parts only for the points that need it.

pub(crate) mod graph;
pub(crate) mod lanes;
mod lower;
pub(crate) mod machine;
pub(crate) mod op;
pub(crate) mod range;

use chunkboard_pack::{Error, Result};

use self::graph::Graph;
use self::lower::Lowering;
use self::op::NodeId;
use crate::interpreter::Context;
use crate::model::{Model, Route};
use crate::tuning::Tuning;

pub(crate) const CLIMATE: [Route; 6] = [
    Route::Temperature,
    Route::Humidity,
    Route::Continents,
    Route::Erosion,
    Route::Depth,
    Route::Weirdness,
];
const AT_POINTS: [Route; 6] =
    [Route::Barrier, Route::Floodedness, Route::Spread, Route::Lava, Route::Erosion, Route::Depth];
const AT_BLOCKS: [Route; 4] =
    [Route::Density, Route::VeinToggle, Route::VeinRidged, Route::VeinGap];

/// Of interpolated functions times the corners of a chunk's cells. Each takes 32 bytes in every worker.
const MAX_CORNERS: usize = 1 << 21;

pub(crate) struct Program {
    pub graph: Graph,
    roots: Vec<(Route, Context, NodeId)>,
}

impl Program {
    pub fn root(&self, route: Route, context: Context) -> NodeId {
        let found = self.roots.iter().find(|it| (it.0, it.1) == (route, context));
        found.expect("stages ask for what was compiled").2
    }
}

/// A dimension's functions, once for each way in which they are sampled.
pub(crate) struct Programs {
    /// These three are for columns whose x and z are multiples of 4.
    pub climate: Program,
    pub levels: Program,
    pub survey: Program,
    /// For anywhere, near the chunk and far from it.
    pub points: Program,
    /// For the blocks of a cell. Its inputs are interpolated between values of `corners`.
    pub blocks: Program,
    pub corners: Graph,
}

impl Route {
    /// In which it is asked for at a block.
    pub fn block_context(self) -> Context {
        if self == Route::Density { Context::Cell } else { Context::Block }
    }
}

impl Programs {
    pub fn new(model: &Model, tuning: Tuning) -> Result<Self> {
        Self::with_climate_in(model, tuning, Context::Near)
    }

    /// The climate's roots are still found under [`Context::Near`].
    pub fn with_climate_in(model: &Model, tuning: Tuning, context: Context) -> Result<Self> {
        let program = |mut lowering: Lowering<'_>, wanted: Vec<(Route, Context)>| {
            let roots = wanted.into_iter().map(|(route, context)| {
                Ok((route, context, lowering.root(model.route(route), context)?))
            });
            let roots: Vec<_> = roots.collect::<Result<_>>()?;
            let (graph, corners) = lowering.finish(roots.iter().map(|it| it.2));
            Ok((Program { graph, roots }, corners))
        };
        let near = |routes: &[Route]| routes.iter().map(|it| (*it, Context::Near)).collect();
        let columns = |routes| Ok(program(Lowering::new(model, tuning, true), near(routes))?.0);
        let anywhere = |wanted| program(Lowering::new(model, tuning, false), wanted);
        let both = AT_POINTS.into_iter().flat_map(|it| [(it, Context::Near), (it, Context::Far)]);
        let (blocks, corners) = anywhere(AT_BLOCKS.map(|it| (it, it.block_context())).into())?;
        let [width, height] = model.cell;
        let in_chunk = (16 / width + 1).pow(2) * (model.span.blocks / height + 2);
        let most = MAX_CORNERS / in_chunk as usize;
        if blocks.graph.inputs.len() > most {
            let cause =
                format!("at its height it is over the limit of {most} interpolated functions");
            return Err(Error::unsupported(&model.origin, cause));
        }
        let wanted = CLIMATE.map(|it| (it, context)).into();
        let (mut climate, _) = program(Lowering::new(model, tuning, true), wanted)?;
        climate.roots.iter_mut().for_each(|(_, context, _)| *context = Context::Near);
        Ok(Self {
            climate,
            levels: columns(&[Route::SurfaceLevel])?,
            survey: columns(&[Route::Density])?,
            points: anywhere(both.collect())?.0,
            blocks,
            corners,
        })
    }
}
