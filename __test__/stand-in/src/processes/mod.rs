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
    let details = ProcessRefreshKind::nothing().without_tasks().with_environ(UpdateKind::Always);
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
        self.halt();
        for _ in 0..500 {
            let running = running();
            let members = self.members(&running);
            if members.is_empty() {
                return;
            }
            for process in members {
                let _ = process.kill();
            }
            thread::sleep(Duration::from_millis(20));
        }
    }
}
