//! The pool's process, as a worker process sees it.
#![allow(unsafe_code)]

use std::io::{self, ErrorKind, IsTerminal, PipeWriter, Write};
use std::os::windows::io::FromRawHandle;

use chunkboard_board::Key;
use windows_sys::Win32::System::Threading::{GetCurrentProcess, TerminateProcess};

/// Where a worker says whether it joins.
pub struct Answer(PipeWriter);

impl Answer {
    pub fn send(mut self, line: &str) -> io::Result<()> {
        self.0.write_all(line.as_bytes())
    }
}

/// Returns the board, the two lines of the greeting, and where to answer.
pub fn accept() -> io::Result<(Key, [String; 2], Answer)> {
    if io::stdin().is_terminal() {
        return Err(ErrorKind::InvalidInput.into());
    }
    let mut lines = io::stdin().lines();
    let mut next = || lines.next().unwrap_or(Err(ErrorKind::UnexpectedEof.into()));
    let first = next()?;
    let parts = first
        .split_once(' ')
        .and_then(|(handle, board)| Some((handle.parse::<usize>().ok()?, board)));
    let (handle, board) = parts.ok_or(ErrorKind::InvalidInput)?;
    let greeting = [next()?, next()?];
    // SAFETY: the parent has handed this handle on for nothing else.
    Ok((board.into(), greeting, Answer(unsafe { PipeWriter::from_raw_handle(handle as _) })))
}

/// Whether [`accept`] failed because no pool started this process.
pub fn is_missing(error: &io::Error) -> bool {
    error.kind() == ErrorKind::InvalidInput
}

/// Ends this process without running exit handlers, which a thread still inside a stage could trip.
pub fn exit_now(code: i32) -> ! {
    // SAFETY: this handle stands for the caller, and is always valid.
    unsafe { TerminateProcess(GetCurrentProcess(), code as u32) };
    std::process::abort()
}
