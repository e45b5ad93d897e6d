//! Recognises errors that the tester's own setup caused, and which so say nothing about the server.

use nix::errno::Errno;
use picas_client::Error;
use picas_protocol::ErrorCode;

const RATE_LIMITED: &str =
    "the server limits this address: start it with --unlimited-from and this machine's address";
pub const OUT_OF_FILES: &str = "this process is short of file descriptors: raise `ulimit -n`, or split the load over more processes";
const OUT_OF_PORTS: &str = "this machine ran out of ports, or --from names an address that it lacks: give --from more of its own";

/// What the user must change, if the error was caused on this side.
pub fn advice(error: &Error) -> Option<&'static str> {
    if error.code() == Some(ErrorCode::RateLimited) {
        return Some(RATE_LIMITED);
    }
    let errno =
        chain(error).find_map(|cause| cause.downcast_ref::<std::io::Error>()?.raw_os_error());
    match Errno::from_raw(errno?) {
        Errno::EMFILE | Errno::ENFILE => Some(OUT_OF_FILES),
        Errno::EADDRNOTAVAIL | Errno::EADDRINUSE => Some(OUT_OF_PORTS),
        _ => None,
    }
}

/// An error and all its sources.
pub fn chain(error: &Error) -> impl Iterator<Item = &(dyn std::error::Error + 'static)> {
    std::iter::successors(Some(error as &dyn std::error::Error), |cause| cause.source())
}
