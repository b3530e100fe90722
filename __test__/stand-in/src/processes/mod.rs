//! Finds everything that a process has started, however it was detached.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;

use std::thread;
use std::time::Duration;

pub use platform::{Family, become_program, detach, join_family};
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

/// Names the family in the environment of its members.
const VARIABLE: &str = "UUYC_STAND_IN_FAMILY";

fn unique_name() -> String {
    format!("uuyc-stand-in-{}-{:x}", std::process::id(), fastrand::u64(..))
}

pub fn running() -> System {
    let mut system = System::new().expect("this system lists its processes");
    // Windows has no need of environments, and Wine can hang on that of a process that is dying.
    let environ = if cfg!(unix) { UpdateKind::Always } else { UpdateKind::Never };
    let details = ProcessRefreshKind::nothing().without_tasks().with_environ(environ);
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, details);
    system
}

impl Family {
    /// The variable to give its first process.
    pub fn mark(&self) -> (&'static str, &str) {
        (VARIABLE, &self.name)
    }

    /// Goes round again, since a member may be starting another as it dies.
    pub fn kill(&self) {
        for _ in 0..500 {
            let running = running();
            let members = self.members(&running);
            if members.is_empty() {
                return;
            }
            self.strike(&members);
            thread::sleep(Duration::from_millis(20));
        }
    }
}
