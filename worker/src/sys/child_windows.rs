//! A worker process, as its parent sees it. It lies in a job of its own, which ends it and its
//! children when the parent's handle closes, for whatever reason.
#![allow(unsafe_code)]

use std::ffi::{OsStr, OsString};
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{AsHandle, AsRawHandle, BorrowedHandle, FromRawHandle, OwnedHandle};
use std::path::Path;
use std::ptr::{null, null_mut};
use std::time::{Duration, Instant};

use chunkboard_board::Key;
use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
use windows_sys::Win32::System::JobObjects::*;
use windows_sys::Win32::System::Threading::*;

use crate::Ending;

/// How long a killed worker's own children get to be gone.
const PATIENCE: Duration = Duration::from_secs(5);
/// The exit codes that mean a kill: ours, PowerShell's, and Ctrl+C's. The Task Manager's is 1, but so
/// is that of a stage that exits, which must not be tried without end.
const KILLS: [u32; 3] = [137, u32::MAX, 0xC000_013A];

pub struct Process {
    pid: u32,
    process: OwnedHandle,
    job: OwnedHandle,
    greeting: PipeWriter,
    answer: PipeReader,
    /// The other end of `answer`, by its number in the child.
    their_answer: usize,
}

fn checked(result: i32) -> io::Result<()> {
    if result == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

fn inheritable(handle: BorrowedHandle<'_>) -> io::Result<OwnedHandle> {
    let copy = handle.try_clone_to_owned()?;
    // SAFETY: the handle is open or null, which is an error, no more.
    checked(unsafe {
        SetHandleInformation(copy.as_raw_handle(), HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT)
    })?;
    Ok(copy)
}

/// Each word in quotation marks, as the C runtime splits them again.
fn command_line<'a>(words: impl Iterator<Item = &'a OsStr>) -> Vec<u16> {
    let ([quote, slash, space], mut line) = ([b'"', b'\\', b' '].map(u16::from), Vec::new());
    let double_slashes = |line: &mut Vec<u16>| {
        let count = line.iter().rev().take_while(|&&it| it == slash).count();
        line.resize(line.len() + count, slash);
    };
    for word in words {
        line.push(quote);
        for unit in word.encode_wide() {
            if unit == quote {
                double_slashes(&mut line);
                line.push(slash);
            }
            line.push(unit);
        }
        double_slashes(&mut line);
        line.extend([quote, space]);
    }
    line.push(0);
    line
}

fn new_job() -> io::Result<OwnedHandle> {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags =
        JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
    // SAFETY: null is valid for both pointers, the handle is new, and `limits` has the size given.
    unsafe {
        let job = CreateJobObjectW(null(), null());
        checked((!job.is_null()).into())?;
        let job = OwnedHandle::from_raw_handle(job);
        checked(SetInformationJobObject(
            job.as_raw_handle(),
            JobObjectExtendedLimitInformation,
            (&raw const limits).cast(),
            size_of_val(&limits) as u32,
        ))?;
        Ok(job)
    }
}

impl Process {
    /// It gets standard output and error, and no other handle of this process. The standard library
    /// would hand on every inheritable one.
    pub fn spawn(program: &Path, args: &[OsString]) -> io::Result<Self> {
        let (job, (input, greeting), (answer, output)) = (new_job()?, io::pipe()?, io::pipe()?);
        let pipes = [inheritable(input.as_handle())?, inheritable(output.as_handle())?];
        let streams =
            [io::stdout().as_handle(), io::stderr().as_handle()].map(|it| inheritable(it).ok());
        let handles: Vec<_> =
            pipes.iter().chain(streams.iter().flatten()).map(|it| it.as_raw_handle()).collect();
        let mut line =
            command_line([program.as_os_str()].into_iter().chain(args.iter().map(|it| &**it)));

        let (mut start, mut list, mut child) =
            (STARTUPINFOEXW::default(), [0usize; 32], PROCESS_INFORMATION::default());
        let info = &mut start.StartupInfo;
        (info.cb, info.dwFlags, info.hStdInput) =
            (size_of::<STARTUPINFOEXW>() as u32, STARTF_USESTDHANDLES, handles[0]);
        [info.hStdOutput, info.hStdError] =
            streams.each_ref().map(|it| it.as_ref().map_or(null_mut(), AsRawHandle::as_raw_handle));
        let mut size = size_of_val(&list);
        start.lpAttributeList = list.as_mut_ptr().cast();
        // In a group of its own it ignores Ctrl+C. It does nothing before it is in its job.
        let flags = EXTENDED_STARTUPINFO_PRESENT
            | CREATE_NEW_PROCESS_GROUP
            | CREATE_SUSPENDED
            | if streams[1].is_none() { CREATE_NO_WINDOW } else { 0 };
        // SAFETY: every pointer is null or to a local of the size given, which outlives the calls;
        // the handles that come back are new.
        unsafe {
            checked(InitializeProcThreadAttributeList(start.lpAttributeList, 1, 0, &mut size))?;
            let kind = PROC_THREAD_ATTRIBUTE_HANDLE_LIST as usize;
            checked(UpdateProcThreadAttribute(
                start.lpAttributeList,
                0,
                kind,
                handles.as_ptr().cast(),
                size_of_val(&*handles),
                null_mut(),
                null(),
            ))?;
            let created = checked(CreateProcessW(
                null(),
                line.as_mut_ptr(),
                null(),
                null(),
                1,
                flags,
                null(),
                null(),
                (&raw const start).cast(),
                &mut child,
            ));
            DeleteProcThreadAttributeList(start.lpAttributeList);
            created?;
            let [process, thread] =
                [child.hProcess, child.hThread].map(|it| OwnedHandle::from_raw_handle(it));
            let this = Self {
                pid: child.dwProcessId,
                process,
                job,
                greeting,
                answer,
                their_answer: handles[1] as usize,
            };
            checked(AssignProcessToJobObject(this.job.as_raw_handle(), child.hProcess))
                .inspect_err(|_| this.kill())?;
            ResumeThread(thread.as_raw_handle());
            Ok(this)
        }
    }

    pub fn pid(&self) -> u32 {
        self.pid
    }

    /// Sends it the board and `greeting`, and returns where its answer comes.
    pub fn greet(&self, board: &Key, greeting: &str) -> impl Read {
        let _ = (&self.greeting)
            .write_all(format!("{} {board}\n{greeting}", self.their_answer).as_bytes());
        &self.answer
    }

    /// Nothing: here it prints straight to this process's streams.
    pub fn last_words(&self) -> String {
        String::new()
    }

    pub fn kill(&self) {
        // SAFETY: the handle is open.
        unsafe { TerminateProcess(self.process.as_raw_handle(), KILLS[0]) };
    }

    /// Blocks until it has ended, and its children too.
    pub fn wait(&self) {
        let (job, mut count) =
            (self.job.as_raw_handle(), JOBOBJECT_BASIC_ACCOUNTING_INFORMATION::default());
        // SAFETY: the handles are open, and `count` has the size given.
        unsafe {
            WaitForSingleObject(self.process.as_raw_handle(), INFINITE);
            TerminateJobObject(job, KILLS[0]);
            let (start, size) = (Instant::now(), size_of_val(&count) as u32);
            while QueryInformationJobObject(
                job,
                JobObjectBasicAccountingInformation,
                (&raw mut count).cast(),
                size,
                null_mut(),
            ) != 0
                && count.ActiveProcesses > 0
                && start.elapsed() < PATIENCE
            {
                std::thread::sleep(Duration::from_millis(1));
            }
        }
    }

    /// How it has ended.
    pub fn reap(&self) -> Ending {
        let mut code = KILLS[0];
        // SAFETY: the handle is open, and `code` is a valid place for the result.
        unsafe { GetExitCodeProcess(self.process.as_raw_handle(), &mut code) };
        match code {
            _ if KILLS.contains(&code) => Ending::Killed,
            0x8000_0000.. => Ending::Crashed(format!("crashed with status {code:#X}")),
            _ => Ending::Crashed(format!("exited with code {code}")),
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn quotation_marks_and_the_slashes_before_them_are_escaped() {
        let line = super::command_line([r"a b\c\", r#"\"x"#].into_iter().map(AsRef::as_ref));
        assert_eq!(String::from_utf16_lossy(&line), concat!(r#""a b\c\\" "\\\"x" "#, "\0"));
    }
}
