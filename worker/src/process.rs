//! Worker processes, from both sides.
//!
//! The parent starts `program [args] --chunkboard-worker`, and sends it the board and a [`Hello`] on
//! its standard input. The child answers with one line: empty, or why it refuses.

use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, BufRead, BufReader, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::thread::JoinHandle;

use base64::prelude::{BASE64_STANDARD, Engine};
use chunkboard_board::{Board, Key, LAYOUT_VERSION, Layout, Mapping, WorkerId};
use chunkboard_stepper::Pipeline;
use serde::{Deserialize, Serialize};

use crate::crew::News;
use crate::sys::child::Process;
use crate::sys::parent;
use crate::{Ending, Invitation, Roster, Setup, Site};

const WORKER_FLAG: &str = "--chunkboard-worker";

/// What parent and child must agree on, most general first, each with its name.
fn identity(pipeline: &Pipeline) -> Vec<(String, String)> {
    let settings = xxhash_rust::xxh3::xxh3_64(pipeline.settings());
    let parts = [
        ("pipeline", pipeline.name().into()),
        ("pipeline version", pipeline.version().into()),
        ("settings", format!("hash {settings:016x}")),
        ("stages", pipeline.graph().describe()),
    ];
    parts.map(|(what, value)| (what.into(), value)).into()
}

/// Sent on a line of its own, so that any other build can read it.
fn build() -> String {
    format!("{} (layout {LAYOUT_VERSION})", env!("CARGO_PKG_VERSION"))
}

#[derive(Serialize, Deserialize)]
struct Hello {
    worker: usize,
    setup: Setup,
    /// In Base64. They may hold whole data packs.
    settings: String,
    identity: Vec<(String, String)>,
}

impl Hello {
    fn greeting(self) -> String {
        format!("{}\n{}\n", build(), serde_json::to_string(&self).unwrap_or_default())
    }
}

/// Starts workers from one program.
pub(crate) struct Spawner {
    program: Option<PathBuf>,
    args: Vec<OsString>,
    board: Arc<Key>,
}

/// A running worker process.
pub(crate) struct Child {
    process: Arc<Process>,
    /// It returns what the process has said, if that never joined.
    watcher: JoinHandle<String>,
}

impl Spawner {
    /// A mapping that children can share, and their spawner. `None` is this very executable.
    pub fn new(
        program: Option<PathBuf>,
        mut args: Vec<OsString>,
        layout: &Layout,
    ) -> io::Result<(Mapping, Self)> {
        let (mapping, board) = Mapping::shared(layout)?;
        args.push(WORKER_FLAG.into());
        Ok((mapping, Self { program, args, board: Arc::new(board) }))
    }

    /// The program, for messages.
    pub fn program(&self) -> PathBuf {
        self.program.clone().or_else(|| std::env::current_exe().ok()).unwrap_or_default()
    }

    /// Starts a worker, and a thread that calls `tell` when it answers and when it ends.
    pub fn spawn(
        &self,
        site: &Site,
        id: WorkerId,
        tell: impl Fn(News) + Send + 'static,
    ) -> io::Result<Child> {
        // An upgrade may have replaced or removed the file; the link still leads to this build.
        let replaced =
            cfg!(target_os = "linux") && self.program.is_none() && !self.program().exists();
        let program = if replaced { "/proc/self/exe".into() } else { self.program() };
        let process = Arc::new(Process::spawn(&program, &self.args)?);
        let hello = Hello {
            worker: id.index(),
            setup: site.setup.clone(),
            settings: BASE64_STANDARD.encode(site.pipeline.settings()),
            identity: identity(&site.pipeline),
        };
        let (board, watched) = (self.board.clone(), process.clone());
        let watch = move || {
            let answer = read_line(&mut BufReader::new(watched.greet(&board, &hello.greeting())));
            match &answer {
                Ok(answer) if answer.is_empty() => tell(News::Joined),
                Ok(refusal) => tell(News::Refused(refusal.clone())),
                Err(_) => {}
            }
            watched.wait();
            let excuse = answer.unwrap_or_else(|_| watched.last_words());
            tell(News::Ended);
            excuse
        };
        let builder = std::thread::Builder::new().name("chunkboard-watch".into());
        match builder.stack_size(128 << 10).spawn(watch) {
            Ok(watcher) => Ok(Child { process, watcher }),
            Err(error) => {
                process.kill();
                process.wait();
                process.reap();
                Err(error)
            }
        }
    }
}

impl Child {
    pub fn pid(&self) -> u32 {
        self.process.pid()
    }

    pub fn kill(&mut self) {
        self.process.kill();
    }

    /// Waits for the end, after which the process can write nothing more.
    pub fn reap(self) -> Ending {
        let excuse = self.watcher.join().unwrap_or_default();
        match self.process.reap() {
            Ending::Crashed(how) if !excuse.is_empty() => {
                Ending::Crashed(format!("{how} ({excuse})"))
            }
            ending => ending,
        }
    }
}

fn read_line(reader: &mut impl BufRead) -> io::Result<String> {
    let mut line = String::new();
    reader.read_line(&mut line)?;
    line.pop().filter(|&end| end == '\n').ok_or(io::ErrorKind::UnexpectedEof)?;
    Ok(line)
}

/// Whether this process was started to be a worker.
pub fn is_worker_process() -> bool {
    [std::env::args_os().nth(1), std::env::args_os().next_back()]
        .contains(&Some(WORKER_FLAG.into()))
}

/// If this process was started as a worker, works until the pool ends, and exits. Otherwise
/// returns at once. Put it first in `main`.
///
/// `build` gets the pipeline's `settings` and must build the same pipeline as the parent did.
pub fn worker_main<E: Display>(build: impl FnOnce(&[u8]) -> Result<Pipeline, E>) {
    if !is_worker_process() {
        return;
    }
    let (site, id) = join_or_exit(|settings| build(settings).map_err(|error| error.to_string()));
    crate::work::work(&site, id);
    exit(0)
}

/// Like [`worker_main`] in a process that is known to be a worker, but leaves the loop to the caller.
pub fn join_as_guest(build: impl FnOnce(&[u8]) -> Result<Pipeline, String>) -> Invitation {
    let (site, id) = join_or_exit(build);
    Invitation { roster: Arc::new(Roster::new(site.setup.workers)), site: Arc::new(site), id }
}

fn exit(code: i32) -> ! {
    let _ = io::stdout().flush();
    parent::exit_now(code)
}

fn join_or_exit(build: impl FnOnce(&[u8]) -> Result<Pipeline, String>) -> (Site, WorkerId) {
    join(build).unwrap_or_else(|error| {
        // A parent that has gone needs no explanation; a person who typed the flag does.
        if parent::is_missing(&error) {
            eprintln!("{WORKER_FLAG} is for processes that a chunkboard pool starts");
        }
        exit(2)
    })
}

fn join(
    build_pipeline: impl FnOnce(&[u8]) -> Result<Pipeline, String>,
) -> io::Result<(Site, WorkerId)> {
    let (board, [parent_build, hello], answer) = parent::accept()?;
    let joined = agree("chunkboard build", &build(), &parent_build).and_then(|()| {
        let hello: Hello = serde_json::from_str(&hello).map_err(|error| error.to_string())?;
        let settings = BASE64_STANDARD.decode(hello.settings).map_err(|error| error.to_string())?;
        let pipeline = build_pipeline(&settings)
            .map_err(|error| format!("it could not build the pipeline: {error}"))?;
        for ((what, ours), (_, theirs)) in identity(&pipeline).iter().zip(&hello.identity) {
            agree(what, ours, theirs)?;
        }
        let layout = hello.setup.layout(pipeline.graph());
        let mapping = Mapping::attach(&board, &layout).map_err(|error| error.to_string())?;
        let board = Board::open(mapping, layout, Setup::fingerprint(pipeline.graph()))
            .ok_or("the board's header is of another build")?;
        Ok((Site::new(pipeline, hello.setup, board), WorkerId::new(hello.worker)))
    });
    let refusal = joined.as_ref().err().map(|why| why.replace('\n', "; ")).unwrap_or_default();
    answer.send(&(refusal + "\n"))?;
    joined.map_err(io::Error::other)
}

fn agree(what: &str, ours: &str, theirs: &str) -> Result<(), String> {
    match ours == theirs {
        true => Ok(()),
        false => Err(format!("it has {what} \"{ours}\" where the pool has \"{theirs}\"")),
    }
}
