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

#[cfg(not(target_os = "macos"))]
const QUIETLY: SendFlags = SendFlags::NOSIGNAL;
#[cfg(target_os = "macos")]
const QUIETLY: SendFlags = SendFlags::empty();

/// Sends `fd` and then `bytes`. A dead peer is an error, never a SIGPIPE.
pub fn send_with_fd(socket: &UnixStream, fd: BorrowedFd<'_>, mut bytes: &[u8]) -> io::Result<()> {
    #[cfg(target_os = "macos")]
    rustix::net::sockopt::set_socket_nosigpipe(socket, true)?;
    let (fds, mut space) = ([fd], [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))]);
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(&fds));
    retry_on_intr(|| sendmsg(socket, &[IoSlice::new(&[0])], &mut control, QUIETLY))?;
    while !bytes.is_empty() {
        bytes = &bytes[retry_on_intr(|| send(socket, bytes, QUIETLY))?..];
    }
    Ok(())
}

/// Receives the descriptor; the bytes follow on the socket.
pub fn receive_fd(socket: &UnixStream) -> io::Result<OwnedFd> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let flags = RecvFlags::empty();
    retry_on_intr(|| recvmsg(socket, &mut [IoSliceMut::new(&mut [0])], &mut control, flags))?;
    let fd = control.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut fds) => fds.next(),
        _ => None,
    });
    let fd = fd.ok_or_else(|| io::Error::other("no board arrived"))?;
    rustix::io::fcntl_setfd(&fd, rustix::io::FdFlags::CLOEXEC)?;
    Ok(fd)
}
