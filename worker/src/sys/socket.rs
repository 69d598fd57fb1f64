//! Handing descriptors to a child.
//!
//! Passing them over a socket, not by inheritance, gives them to that child alone, and lets the child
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

/// Sends one or two `fds` and then `bytes`. A dead peer is an error, never a SIGPIPE.
pub fn send_with_fds(
    socket: &UnixStream,
    fds: &[BorrowedFd<'_>],
    mut bytes: &[u8],
) -> io::Result<()> {
    #[cfg(target_os = "macos")]
    rustix::net::sockopt::set_socket_nosigpipe(socket, true)?;
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(2))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(fds));
    retry_on_intr(|| sendmsg(socket, &[IoSlice::new(&[0])], &mut control, QUIETLY))?;
    while !bytes.is_empty() {
        bytes = &bytes[retry_on_intr(|| send(socket, bytes, QUIETLY))?..];
    }
    Ok(())
}

/// Receives the descriptors; the bytes follow on the socket.
pub fn receive_fds(socket: &UnixStream) -> io::Result<Vec<OwnedFd>> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(2))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let flags = RecvFlags::empty();
    retry_on_intr(|| recvmsg(socket, &mut [IoSliceMut::new(&mut [0])], &mut control, flags))?;
    let mut received = Vec::new();
    for message in control.drain() {
        if let RecvAncillaryMessage::ScmRights(fds) = message {
            received.extend(fds);
        }
    }
    for fd in &received {
        rustix::io::fcntl_setfd(fd, rustix::io::FdFlags::CLOEXEC)?;
    }
    Ok(received)
}
