//! The pool's process, as a worker process sees it.
#![allow(unsafe_code)]

use std::io::{self, BufRead, BufReader, Write};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;

use chunkboard_board::Key;
use rustix::process::{self, Signal};

use super::socket;

/// Where a worker says whether it joins.
pub struct Answer {
    stream: UnixStream,
    /// The parent's standard error, which until the answer the parent only relays to.
    errors: Option<OwnedFd>,
}

impl Answer {
    pub fn send(mut self, line: &str) -> io::Result<()> {
        self.errors.iter().try_for_each(|errors| replace_stream(libc::STDERR_FILENO, errors))?;
        self.stream.write_all(line.as_bytes())
    }
}

fn replace_stream(number: i32, with: &impl AsRawFd) -> io::Result<()> {
    // SAFETY: a standard stream is nobody's own, and stays open throughout.
    match unsafe { libc::dup2(with.as_raw_fd(), number) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// Returns the board, the two lines of the greeting, and where to answer. From then on this process
/// ends when the socket closes, for whatever reason. (`PR_SET_PDEATHSIG` would fire when the
/// spawning *thread* ends.)
pub fn accept() -> io::Result<(Key, [String; 2], Answer)> {
    // SAFETY: ignoring a signal installs no handler code. Ctrl+C is the parent's to handle.
    unsafe { libc::signal(libc::SIGINT, libc::SIG_IGN) };
    // Short of memory, Linux kills the process with the highest score, and losing this one is cheap.
    let _ = std::fs::write("/proc/self/oom_score_adj", "1000");

    let stream = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    // Node makes its standard input non-blocking as soon as anything looks at it.
    stream.set_nonblocking(false)?;
    let mut received = socket::receive_fds(&stream)?.into_iter();
    let board = received.next().ok_or_else(|| io::Error::other("no board arrived"))?;
    // The generator's code finds an empty input. Unlike `/dev/null`, a socket can still be polled
    // by an event loop that has taken it for one.
    replace_stream(libc::STDIN_FILENO, &UnixStream::pair()?.0)?;
    let mut lines = BufReader::new(stream.try_clone()?).lines();
    let mut next = || lines.next().unwrap_or(Err(io::ErrorKind::UnexpectedEof.into()));
    let greeting = [next()?, next()?];
    std::thread::Builder::new().name("chunkboard-lifeline".into()).spawn(move || {
        lines.map_while(Result::ok).for_each(drop);
        // Nobody else is left to end its children.
        if process::getpgrp() == process::getpid() {
            let _ = process::kill_current_process_group(Signal::KILL);
        }
        exit_now(0)
    })?;
    Ok((board, greeting, Answer { stream, errors: received.next() }))
}

/// Whether [`accept`] failed because no pool started this process.
pub fn is_missing(error: &io::Error) -> bool {
    error.raw_os_error() == Some(libc::ENOTSOCK)
}

/// Ends this process without running exit handlers, which a thread still inside a stage could trip.
pub fn exit_now(code: i32) -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(code) }
}
