use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::Result;
use sysinfo::{Process, Signal, System};

/// The processes that inherited one random mark in their environment.
pub struct Family {
    pub(super) name: String,
}

#[expect(clippy::unnecessary_wraps, clippy::unused_self, reason = "Windows has work to do here")]
impl Family {
    pub fn new() -> Result<Self> {
        Ok(Self { name: super::unique_name() })
    }

    pub fn adopt(&self, _first: u32) -> Result<()> {
        Ok(())
    }

    pub fn members<'a>(&self, running: &'a System) -> Vec<&'a Process> {
        let mark = OsString::from(format!("{}={}", super::VARIABLE, self.name));
        running.processes().values().filter(|it| it.environ().contains(&mark)).collect()
    }

    /// No member may live to see another die.
    pub(super) fn strike(&self, members: &[&Process]) {
        for signal in [Signal::Stop, Signal::Kill] {
            for process in members {
                let _ = process.kill_with(signal);
            }
        }
    }
}

/// The mark is inherited, so there is nothing to do.
pub fn join_family() {}

/// Gives the program a session of its own, with no terminal.
pub fn detach(command: &mut Command) {
    // SAFETY: `setsid` may be called between fork and exec.
    unsafe { command.pre_exec(|| Ok(nix::unistd::setsid().map(drop)?)) };
}

pub fn become_program(mut command: Command) -> Result<i32> {
    Err(command.exec().into())
}
