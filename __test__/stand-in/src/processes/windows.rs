use std::io;
use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::Command;
use std::ptr::null;

use anyhow::{Result, ensure};
use sysinfo::{Process, System};
use windows_sys::Win32::Foundation::HANDLE;
use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, IsProcessInJob, TerminateJobObject,
};
use windows_sys::Win32::System::Threading::{
    CREATE_NO_WINDOW, OpenProcess, PROCESS_QUERY_INFORMATION, PROCESS_SET_QUOTA, PROCESS_TERMINATE,
};

/// The processes in one job.
pub struct Family {
    pub(super) name: String,
    job: OwnedHandle,
}

impl Family {
    pub fn new() -> Result<Self> {
        Self::named(super::unique_name())
    }

    /// Opens the job, or makes it.
    fn named(name: String) -> Result<Self> {
        let wide: Vec<u16> = name.encode_utf16().chain([0]).collect();
        // SAFETY: the attributes are optional, and the name ends in NUL.
        Ok(Self { name, job: own(unsafe { CreateJobObjectW(null(), wide.as_ptr()) })? })
    }

    pub fn adopt(&self, first: u32) -> Result<()> {
        let first = open(first)?;
        // SAFETY: both handles are open.
        let done =
            unsafe { AssignProcessToJobObject(self.job.as_raw_handle(), first.as_raw_handle()) };
        ensure!(done != 0, io::Error::last_os_error());
        Ok(())
    }

    /// No member may live to see another die.
    pub(super) fn strike(&self, _members: &[&Process]) {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.job.as_raw_handle(), 1) };
    }

    pub fn members<'a>(&self, running: &'a System) -> Vec<&'a Process> {
        let is_member = |process: OwnedHandle| {
            let mut answer = 0;
            // SAFETY: both handles are open, and the answer is ours to fill.
            unsafe {
                IsProcessInJob(process.as_raw_handle(), self.job.as_raw_handle(), &raw mut answer)
            };
            answer != 0
        };
        running
            .processes()
            .values()
            .filter(|it| open(it.pid().as_u32()).is_ok_and(is_member))
            .collect()
    }
}

/// The server may not have adopted this process by the time that it starts a child.
pub fn join_family() {
    if let Ok(name) = std::env::var(super::VARIABLE) {
        // It fails if the server came first and the process has since joined another job.
        let _ = Family::named(name).and_then(|family| family.adopt(std::process::id()));
    }
}

/// Gives the program a hidden console of its own.
pub fn detach(command: &mut Command) {
    command.creation_flags(CREATE_NO_WINDOW);
}

fn open(pid: u32) -> io::Result<OwnedHandle> {
    let access = PROCESS_QUERY_INFORMATION | PROCESS_SET_QUOTA | PROCESS_TERMINATE;
    // SAFETY: no pointers are passed.
    own(unsafe { OpenProcess(access, 0, pid) })
}

fn own(fresh: HANDLE) -> io::Result<OwnedHandle> {
    // SAFETY: callers pass a handle that nothing else owns, or null.
    unsafe { HandleOrNull::from_raw_handle(fresh) }
        .try_into()
        .map_err(|_| io::Error::last_os_error())
}

/// Windows has no `exec`, so this process stays, and lets Ctrl-C pass it by.
pub fn become_program(mut command: Command) -> Result<i32> {
    extern "system" fn ignore_keys(event: u32) -> i32 {
        (event <= 1).into()
    }
    // SAFETY: the handler is a plain function that touches nothing.
    unsafe { SetConsoleCtrlHandler(Some(ignore_keys), 1) };
    Ok(command.env_remove(crate::console::MARK).status()?.code().unwrap_or(1))
}
