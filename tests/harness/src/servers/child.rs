//! Starts a server's process, and waits for it.

use std::ffi::OsStr;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// This is longer than the 30 s for which a sentinel refuses to act after it was starved of CPU.
const TIMEOUT: Duration = Duration::from_secs(60);
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// The shell starts a watchdog and then becomes the server. The watchdog kills their process group
/// when its input closes, which happens however the test's process ends.
const WATCHDOG: &str = r#"exec 3<&0; (trap '' HUP; read -r _ <&3; kill -9 0) & exec "$@""#;

/// Returns a command for a server that cannot outlive the test.
pub fn with_watchdog(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", WATCHDOG, "sh"]).arg(program).process_group(0).stdin(Stdio::piped());
    command
}

/// Blocks until the condition holds, and panics if that takes too long.
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + TIMEOUT;
    while !holds() {
        assert!(Instant::now() < deadline, "waited in vain until {what}");
        std::thread::sleep(POLL_INTERVAL);
    }
}
