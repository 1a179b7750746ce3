//! The socket between a run and its ranks, which a launcher stands between.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::AsFd;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener};
use std::time::{SystemTime, UNIX_EPOCH};

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags,
};

use super::Socket;

/// Its name is in no folder, so nothing is left behind.
pub struct Gate {
    listener: UnixListener,
    pub name: String,
}

/// Any user can reach a socket of such a name.
fn ensure_own(socket: &Socket) -> io::Result<()> {
    let is_own = rustix::net::sockopt::socket_peercred(socket)?.uid == rustix::process::geteuid();
    if is_own { Ok(()) } else { Err(io::ErrorKind::PermissionDenied.into()) }
}

impl Gate {
    pub fn open() -> io::Result<Self> {
        let moment = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
        let name = format!("mlir-analyzer-{}-{moment}", std::process::id());
        Ok(Self { listener: UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name)?)?, name })
    }

    /// Waits for a rank, and hands it our three standard streams.
    pub fn admit(&self) -> io::Result<Socket> {
        let socket = self.listener.incoming().flatten().find(|socket| ensure_own(socket).is_ok());
        let (socket, streams) = (socket.ok_or(io::ErrorKind::NotConnected)?, (io::stdin(), io::stdout(), io::stderr()));
        let (streams, mut space) =
            ([streams.0.as_fd(), streams.1.as_fd(), streams.2.as_fd()], [MaybeUninit::uninit(); 64]);
        let mut control = SendAncillaryBuffer::new(&mut space);
        control.push(SendAncillaryMessage::ScmRights(&streams));
        rustix::net::sendmsg(&socket, &[IoSlice::new(&[0])], &mut control, SendFlags::empty())?;
        Ok(socket)
    }
}

/// From now on, this process reads and writes the standard streams of the run.
pub fn enter_gate(name: &str) -> io::Result<Socket> {
    let (socket, mut space) =
        (Socket::connect_addr(&SocketAddr::from_abstract_name(name)?)?, [MaybeUninit::uninit(); 64]);
    ensure_own(&socket)?;
    let mut control = RecvAncillaryBuffer::new(&mut space);
    rustix::net::recvmsg(&socket, &mut [IoSliceMut::new(&mut [0])], &mut control, RecvFlags::CMSG_CLOEXEC)?;
    let Some(RecvAncillaryMessage::ScmRights(streams)) = control.drain().next() else {
        return Err(io::ErrorKind::UnexpectedEof.into());
    };
    let replace = [rustix::stdio::dup2_stdin, rustix::stdio::dup2_stdout, rustix::stdio::dup2_stderr];
    replace.into_iter().zip(streams).try_for_each(|(replace, stream)| replace(stream))?;
    Ok(socket)
}
