//! Handing a descriptor to a child.
//!
//! Passing it over a socket, not by inheritance, gives it to that child alone, and lets the child
//! be started without a `fork`, which would stall every thread of a large server.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;

use rustix::io::retry_on_intr;
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, recvmsg, send, sendmsg,
};

/// Sends `fd` and then `bytes`. A dead peer is an error, never a SIGPIPE.
pub fn send_with_fd(socket: &UnixStream, fd: BorrowedFd<'_>, mut bytes: &[u8]) -> io::Result<()> {
    let (fds, mut space) = ([fd], [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))]);
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(&fds));
    retry_on_intr(|| sendmsg(socket, &[IoSlice::new(&[0])], &mut control, SendFlags::NOSIGNAL))?;
    while !bytes.is_empty() {
        bytes = &bytes[retry_on_intr(|| send(socket, bytes, SendFlags::NOSIGNAL))?..];
    }
    Ok(())
}

/// Receives the descriptor; the bytes follow on the socket.
pub fn receive_fd(socket: &UnixStream) -> io::Result<OwnedFd> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let flags = RecvFlags::CMSG_CLOEXEC;
    retry_on_intr(|| recvmsg(socket, &mut [IoSliceMut::new(&mut [0])], &mut control, flags))?;
    let fd = control.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut fds) => fds.next(),
        _ => None,
    });
    fd.ok_or_else(|| io::Error::other("no board arrived"))
}
