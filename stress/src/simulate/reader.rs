//! A stream of any stage's chunks, read as an executor would.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll, Wake, Waker};

use chunkboard::{AnyChunk, Area, Band, Error, Stream, World};

use crate::simulate::shape::Handle;

type Next = Option<Result<AnyChunk, Error>>;

trait AnyStream {
    fn poll(&mut self, context: &mut Context<'_>) -> Poll<Next>;
    fn block(&mut self) -> Next;
    fn set_band(&self, band: Band);
}

impl<T: ?Sized> AnyStream for Stream<T> {
    fn poll(&mut self, context: &mut Context<'_>) -> Poll<Next> {
        self.poll_next(context).map(|next| next.map(|it| it.map(Into::into)))
    }

    fn block(&mut self) -> Next {
        self.next().map(|it| it.map(Into::into))
    }

    fn set_band(&self, band: Band) {
        Stream::set_band(self, band);
    }
}

pub struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Relaxed);
    }
}

impl Woken {
    pub fn get(&self) -> bool {
        self.0.load(Relaxed)
    }
}

pub struct Reader {
    stream: Box<dyn AnyStream>,
    pub woken: Arc<Woken>,
}

impl Reader {
    pub fn new(world: &World, stage: Handle, area: Area, band: Band) -> Result<Self, Error> {
        let stream: Box<dyn AnyStream> = match stage {
            Handle::Word(stage) => Box::new(world.stream(stage, area, band)?),
            Handle::Words(stage) => Box::new(world.stream(stage, area, band)?),
            Handle::Writes(stage) => Box::new(world.stream(stage, area, band)?),
            Handle::Gift(stage) => Box::new(world.stream(stage, area, band)?),
            Handle::Encoded(stage) => Box::new(world.stream(stage, area, band)?),
            Handle::DecodedGift(stage) => Box::new(world.stream(stage, area, band)?),
            Handle::Inner => return Err(Error::Invalid("it has no handle".into())),
        };
        Ok(Self { stream, woken: Arc::new(Woken(true.into())) })
    }

    /// After `Pending`, it is polled again only once it has been woken.
    pub fn poll(&mut self) -> Poll<Next> {
        if !self.woken.0.swap(false, Relaxed) {
            return Poll::Pending;
        }
        let next = self.stream.poll(&mut Context::from_waker(&Waker::from(self.woken.clone())));
        self.woken.0.fetch_or(next.is_ready(), Relaxed);
        next
    }

    pub fn block(&mut self) -> Next {
        self.stream.block()
    }

    pub fn set_band(&self, band: Band) {
        self.stream.set_band(band);
    }
}
