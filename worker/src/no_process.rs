//! Stands in for worker processes where they are not implemented: pools fall back to threads.

use std::fmt::Display;
use std::io;
use std::path::PathBuf;

use chunkboard_board::{Mapping, WorkerId};
use chunkboard_stepper::Pipeline;

use crate::crew::News;
use crate::{Ending, Invitation, Site};

pub(crate) enum Spawner {}
pub(crate) enum Child {}

impl Spawner {
    pub fn new(
        _: Option<PathBuf>,
        _: Vec<std::ffi::OsString>,
        _: usize,
    ) -> io::Result<(Mapping, Self)> {
        Err(io::Error::new(io::ErrorKind::Unsupported, "worker processes need Linux"))
    }

    pub fn program(&self) -> PathBuf {
        match *self {}
    }

    pub fn spawn(&self, _: &Site, _: WorkerId, _: impl Fn(News)) -> io::Result<Child> {
        match *self {}
    }
}

impl Child {
    pub fn pid(&self) -> u32 {
        match *self {}
    }

    pub fn kill(&mut self) {
        match *self {}
    }

    pub fn reap(self) -> Ending {
        match self {}
    }
}

/// Never, on this platform.
pub fn is_worker_process() -> bool {
    false
}

/// Returns at once: this platform has no worker processes.
pub fn worker_main<E: Display>(_build: impl FnOnce(&[u8]) -> Result<Pipeline, E>) {}

/// # Panics
/// Always: no process is a worker on this platform.
pub fn join_as_guest(_build: impl FnOnce(&[u8]) -> Result<Pipeline, String>) -> Invitation {
    panic!("this platform has no worker processes")
}
