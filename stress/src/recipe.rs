//! Every pipeline that a worker process of this program can be asked for.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use chunkboard::{Pipeline, PipelineBuilder, Stage};
use chunkboard_voxel::Digest;
use chunkboard_worldgen::{Generator, Settings};
use serde::{Deserialize, Serialize};

use crate::counts::Counts;
use crate::{bulky, features, patches, sums, tiny};

/// A pipeline whose last stage is a number.
#[derive(Clone, Serialize, Deserialize)]
pub enum Recipe {
    /// See [`tiny`].
    Tiny {
        /// The file of its counters.
        counts: Option<PathBuf>,
        /// Whether some tasks panic once.
        panics: bool,
    },
    /// The default world, lit.
    World,
    /// See [`features`].
    Ordered,
    /// See [`patches`], with the number of a sight.
    Patched(usize),
    /// See [`bulky`].
    Bulky,
    /// See [`sums`].
    Sums {
        /// Whether it has stages of values too.
        unshared: bool,
    },
    /// In row 0, `risky` crashes at x = 1, spins at 2, sleeps at 3, panics at 4, exits at 5, and at
    /// 6 writes its process id to `gate` and waits until that file is gone. `after` reads it.
    Faulty {
        /// A file.
        gate: PathBuf,
    },
}

/// The size of an output of `risky`.
pub const RISKY_BYTES: usize = 64 << 10;

impl Recipe {
    /// For `worker_main`.
    pub fn from_settings(settings: &[u8]) -> anyhow::Result<Pipeline> {
        Ok(serde_json::from_slice::<Self>(settings)?.build()?.0)
    }

    /// The pipeline and its last stage.
    pub fn build(&self) -> anyhow::Result<(Pipeline, Stage<u64>)> {
        let mut pipeline = Pipeline::builder("stress");
        pipeline.settings(serde_json::to_vec(self)?);
        let last = match self {
            Recipe::Tiny { counts, panics } => {
                let counts =
                    counts.as_ref().map(|path| Counts::open(path, tiny::COUNTERS)).transpose()?;
                tiny::add_stages(&mut pipeline, counts.map(Arc::new), *panics)
            }
            Recipe::World => {
                let stages = Generator::new(Settings::default_preset())?.add_stages(&mut pipeline);
                pipeline.stage("hash").reads(stages.merge, 0).reads(stages.light, 0).plain(
                    move |task, hash| {
                        let digest = Digest::of(
                            [task.pos().x, task.pos().z],
                            task.input(stages.merge, (0, 0))?,
                            task.input(stages.light, (0, 0))?,
                        );
                        *hash = bytemuck::cast::<_, [u64; 2]>(digest)[0];
                        Ok(())
                    },
                )
            }
            Recipe::Ordered => features::add_stages(&mut pipeline),
            Recipe::Patched(sight) => patches::add_stages(&mut pipeline, patches::SIGHTS[*sight]),
            Recipe::Bulky => bulky::add_stages(&mut pipeline),
            Recipe::Sums { unshared } => sums::add_stages(&mut pipeline, *unshared),
            Recipe::Faulty { gate } => faulty(&mut pipeline, gate.clone()),
        };
        Ok((pipeline.build()?, last))
    }
}

/// With this variable set, the program only sleeps.
pub const IS_OFFSPRING: &str = "CHUNKBOARD_STRESS_OFFSPRING";

fn faulty(pipeline: &mut PipelineBuilder, gate: PathBuf) -> Stage<u64> {
    let risky = pipeline.stage("risky").bytes(RISKY_BYTES, move |task, out| {
        match (task.pos().x, task.pos().z) {
            (1, 0) => std::process::abort(),
            (2, 0) => loop {
                std::hint::spin_loop();
            },
            (3, 0) => std::thread::sleep(Duration::MAX),
            (4, 0) => panic!("no ore at this depth"),
            (5, 0) => std::process::exit(3),
            // The first run leaves a child behind, and says which.
            (7, 0) if !gate.exists() => {
                let mut child = std::process::Command::new(std::env::current_exe()?);
                let child = child.env(IS_OFFSPRING, "1").spawn()?.id();
                std::fs::write(&gate, child.to_string())?;
                std::process::exit(3);
            }
            // A signal cuts both reads short. One then starts its timeout anew, and one fails.
            #[cfg(unix)]
            (x @ (8 | 9), 0) => {
                use std::io::{ErrorKind, Read};
                let (mut silent, _peer) = std::os::unix::net::UnixStream::pair()?;
                silent.set_read_timeout(Some(Duration::from_millis(50)))?;
                let read = match x {
                    8 => silent.read_exact(&mut [0]),
                    _ => silent.read(&mut [0]).map(drop),
                };
                read.or_else(
                    |it| if it.kind() == ErrorKind::WouldBlock { Ok(()) } else { Err(it) },
                )?;
            }
            (6, 0) => {
                std::fs::write(&gate, std::process::id().to_string())?;
                while gate.exists() {
                    std::thread::sleep(Duration::from_millis(1));
                }
            }
            _ => {}
        }
        out.extend_zeroed(RISKY_BYTES)?.fill(task.pos().z as u8);
        Ok(())
    });
    pipeline.stage("after").reads(risky, 0).plain(move |task, last| {
        *last = task.input(risky, (0, 0))?[RISKY_BYTES - 1].into();
        Ok(())
    })
}
