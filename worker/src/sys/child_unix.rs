//! A worker process, as its parent sees it. Its standard input is a socket to the parent. Until it
//! has answered, its standard error is relayed, so that the parent can say why it did not start.

use std::ffi::{CString, OsStr, OsString};
use std::io::{self, PipeReader, Read, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use chunkboard_board::Key;
use nix::spawn::{PosixSpawnAttr, PosixSpawnFileActions, PosixSpawnFlags, posix_spawnp};
use nix::sys::signal::{self, SigSet};
use rustix::io::retry_on_intr;
use rustix::process::{self, Pid, Signal, WaitId, WaitIdOptions, WaitOptions};

use super::{cpu, socket};
use crate::Ending;

/// How long a killed worker's own children get to be gone, should one be stuck in the kernel.
const PATIENCE: Duration = Duration::from_secs(5);
/// The signals that a process brings on itself.
const FAULTS: [Signal; 7] =
    [Signal::SEGV, Signal::BUS, Signal::ILL, Signal::FPE, Signal::ABORT, Signal::TRAP, Signal::SYS];

/// How much of what a worker has printed is kept, from the end.
const LAST_WORDS: usize = 2048;

pub struct Process {
    pid: Pid,
    socket: UnixStream,
    relay: Arc<Relay>,
}

/// The end of what a starting worker has written to its standard error.
#[derive(Default)]
struct Relay {
    heard: Mutex<Heard>,
    ended: Condvar,
}

#[derive(Default)]
struct Heard {
    tail: Vec<u8>,
    is_all: bool,
}

impl Relay {
    /// Copies to this process's standard error until the last writer has gone.
    fn start(from: PipeReader) -> io::Result<Arc<Self>> {
        let relay = Arc::new(Self::default());
        let this = relay.clone();
        let copy = move || {
            let mut buffer = [0; 4096];
            let heard = || this.heard.lock().unwrap_or_else(PoisonError::into_inner);
            while let Ok(len @ 1..) = retry_on_intr(|| rustix::io::read(&from, &mut buffer)) {
                let _ = io::stderr().write_all(&buffer[..len]);
                let tail = &mut heard().tail;
                tail.extend(&buffer[..len]);
                tail.drain(..tail.len().saturating_sub(LAST_WORDS));
            }
            heard().is_all = true;
            this.ended.notify_all();
        };
        std::thread::Builder::new()
            .name("chunkboard-relay".into())
            .stack_size(128 << 10)
            .spawn(copy)?;
        Ok(relay)
    }
}

/// The numbers that a folder's entries are named by.
fn numbers_in(folder: &str) -> impl Iterator<Item = i32> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|it| it.file_name().to_str()?.parse().ok())
}

impl Process {
    /// It gets standard output and error, and no other descriptor of this process. The standard
    /// library could only see to that with a `fork`, which stalls every thread of a large server.
    pub fn spawn(program: &Path, args: &[OsString]) -> io::Result<Self> {
        let (socket, theirs) = UnixStream::pair()?;
        let mut actions = PosixSpawnFileActions::init()?;
        let (errors, their_errors) = io::pipe()?;
        let relay = Relay::start(errors)?;
        // A copy, because Node has its own streams closed on `exec`.
        let output = io::stdout().as_fd().try_clone_to_owned().ok();
        actions.add_dup2(theirs.as_raw_fd(), 0)?;
        output.iter().try_for_each(|output| actions.add_dup2(output.as_raw_fd(), 1))?;
        actions.add_dup2(their_errors.as_raw_fd(), 2)?;
        // macOS has a flag for it, and refuses more actions than a process may have descriptors.
        #[cfg(target_os = "macos")]
        let closes_all = PosixSpawnFlags::from_bits_retain(libc::POSIX_SPAWN_CLOEXEC_DEFAULT);
        #[cfg(not(target_os = "macos"))]
        let closes_all = {
            let listing = if cfg!(target_os = "linux") { "/proc/self/fd" } else { "/dev/fd" };
            // One above a limit that has been lowered since is refused.
            numbers_in(listing).filter(|&fd| fd > 2).for_each(|fd| _ = actions.add_close(fd));
            PosixSpawnFlags::empty()
        };
        // In a group of its own, a terminal's Ctrl+C does not reach it, and its children can be found.
        let mut attributes = PosixSpawnAttr::init()?;
        attributes.set_flags(
            PosixSpawnFlags::POSIX_SPAWN_SETPGROUP
                | PosixSpawnFlags::POSIX_SPAWN_SETSIGDEF
                | closes_all,
        )?;
        attributes.set_sigdefault(&SigSet::from(signal::SIGPIPE))?;

        let text = |it: &OsStr| CString::new(it.as_bytes());
        let words = [program.as_os_str()].into_iter().chain(args.iter().map(|it| &**it));
        let words = words.map(text).collect::<Result<Vec<_>, _>>()?;
        let variables =
            std::env::vars_os().map(|(name, value)| text(&[name, value].join(OsStr::new("="))));
        let variables = variables.collect::<Result<Vec<_>, _>>()?;
        let pid = posix_spawnp(&words[0], &actions, &attributes, &words, &variables)?;
        Ok(Self { pid: Pid::from_raw(pid.as_raw()).ok_or(io::ErrorKind::NotFound)?, socket, relay })
    }

    pub fn pid(&self) -> u32 {
        self.pid.as_raw_pid() as u32
    }

    /// Sends it the board and `greeting`, and returns where its answer comes.
    pub fn greet(&self, board: &Key, greeting: &str) -> impl Read {
        let errors = io::stderr().as_fd().try_clone_to_owned().ok();
        let fds: Vec<_> =
            [board.as_fd()].into_iter().chain(errors.iter().map(AsFd::as_fd)).collect();
        // A refusal can arrive before the greeting has all been sent: it is read either way.
        let _ = socket::send_with_fds(&self.socket, &fds, greeting.as_bytes());
        &self.socket
    }

    /// The end of what it printed as errors, once it has ended without an answer.
    pub fn last_words(&self) -> String {
        let heard = self.relay.heard.lock().unwrap_or_else(PoisonError::into_inner);
        // A child of its own that has left its group may hold the pipe for good.
        let waited = self
            .relay
            .ended
            .wait_timeout_while(heard, Duration::from_secs(1), |heard| !heard.is_all);
        let (heard, _) = waited.unwrap_or_else(PoisonError::into_inner);
        String::from_utf8_lossy(&heard.tail).trim().into()
    }

    pub fn kill(&self) {
        let _ = process::kill_process(self.pid, Signal::KILL);
    }

    /// Blocks until it has ended, and its children too. It is left unreaped, so that its pid stays
    /// its own.
    pub fn wait(&self) {
        let _ = retry_on_intr(|| {
            process::waitid(WaitId::Pid(self.pid), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT)
        });
        let _ = process::kill_process_group(self.pid, Signal::KILL);
        let is_left = |other: i32| {
            // A kernel thread's group is 0, which is no `Pid`.
            nix::unistd::getpgid(Some(nix::unistd::Pid::from_raw(other)))
                .is_ok_and(|it| it.as_raw() == self.pid.as_raw_pid())
                && cpu::state_of(other as u32).is_some_and(|it| !matches!(it, 'Z' | 'X'))
        };
        let start = Instant::now();
        while numbers_in("/proc").any(is_left) && start.elapsed() < PATIENCE {
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    /// How it has ended. Its pid is free afterwards.
    pub fn reap(&self) -> Ending {
        // A program that ignores SIGCHLD has its children reaped for it, and learns no cause.
        let Ok(Some((_, status))) =
            retry_on_intr(|| process::waitpid(Some(self.pid), WaitOptions::empty()))
        else {
            return Ending::Killed;
        };
        let fault =
            status.terminating_signal().filter(|&it| FAULTS.map(Signal::as_raw).contains(&it));
        match (fault.and_then(|it| signal::Signal::try_from(it).ok()), status.exit_status()) {
            (Some(signal), _) => Ending::Crashed(format!("crashed with {signal}")),
            (None, Some(code)) => Ending::Crashed(format!("exited with code {code}")),
            _ => Ending::Killed,
        }
    }
}
