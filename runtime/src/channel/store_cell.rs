//! A world's store, which can be let go at a known moment.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use chunkboard_stepper::{StageId, Store};

use crate::channel::sync::lock;

pub struct StoreCell {
    store: Mutex<Option<Arc<dyn Store>>>,
    pub saved_stage: Option<StageId>,
}

impl StoreCell {
    pub fn new(store: impl Store) -> Self {
        Self { saved_stage: store.saved_stage(), store: Mutex::new(Some(Arc::new(store))) }
    }

    /// The store, for the length of a call; `None` once it has been let go.
    pub fn get(&self) -> Option<Arc<dyn Store>> {
        lock(&self.store).clone()
    }

    /// Waits for the calls in progress, and drops the store.
    pub fn let_go(&self) {
        let store = lock(&self.store).take();
        while store.as_ref().is_some_and(|store| Arc::strong_count(store) > 1) {
            std::thread::sleep(Duration::from_micros(100));
        }
    }
}
