//! A program under a Windows pseudoconsole.
//!
//! No crate does this without harm to the process that hosts us: they load a `conpty.dll` from the
//! search path, or change its standard handles or its console's mode.

use std::collections::BTreeMap;
use std::error::Error;
use std::ffi::{OsStr, OsString, c_void};
use std::io::{self, Read, Write};
use std::mem::transmute;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::ptr::{null, null_mut, without_provenance};

use windows_sys::Win32::Foundation::{HANDLE, WAIT_OBJECT_0};
use windows_sys::Win32::System::Console::COORD;
use windows_sys::Win32::System::LibraryLoader::{GetModuleHandleA, GetProcAddress};
use windows_sys::Win32::System::Threading::{
    CREATE_UNICODE_ENVIRONMENT, CreateProcessW, DeleteProcThreadAttributeList,
    EXTENDED_STARTUPINFO_PRESENT, GetExitCodeProcess, InitializeProcThreadAttributeList,
    PROC_THREAD_ATTRIBUTE_PSEUDOCONSOLE, PROCESS_INFORMATION, STARTF_USESTDHANDLES, STARTUPINFOEXW,
    TerminateProcess, UpdateProcThreadAttribute, WaitForSingleObject,
};
use windows_sys::s;

use crate::process::Spec;
use crate::uuyc::screen::{COLUMNS, ROWS};

const EXIT_WAIT_MS: u32 = 2000;

pub struct Program {
    process: OwnedHandle,
    _console: Pseudoconsole,
}

impl Program {
    pub fn start(
        spec: &Spec,
    ) -> Result<(Self, impl Read + Send + use<>, impl Write + Send + use<>), Box<dyn Error>> {
        let ((keys, writer), (reader, screen)) = (io::pipe()?, io::pipe()?);
        let console = Pseudoconsole::open(&keys, &screen)?;
        // Closing a console waits for its output to be taken, unless that pipe is broken.
        drop((keys, screen));
        match spawn(spec, &console) {
            Ok(process) => Ok((Self { process, _console: console }, reader, writer)),
            Err(error) => {
                drop(reader);
                Err(error)
            }
        }
    }

    pub fn is_running(&mut self) -> bool {
        !self.ends_within(0)
    }

    pub fn kill(&mut self) {
        // SAFETY: the handle is open.
        unsafe { TerminateProcess(self.process.as_raw_handle(), 1) };
    }

    /// Closes the console, and returns the exit code.
    pub fn close(self) -> Option<i64> {
        let mut code = 0;
        let is_known = self.ends_within(EXIT_WAIT_MS)
            // SAFETY: the handle is open, and the code is ours to fill.
            && unsafe { GetExitCodeProcess(self.process.as_raw_handle(), &raw mut code) } != 0;
        is_known.then_some(code.into())
    }

    fn ends_within(&self, ms: u32) -> bool {
        // SAFETY: the handle is open.
        unsafe { WaitForSingleObject(self.process.as_raw_handle(), ms) == WAIT_OBJECT_0 }
    }
}

type Function = unsafe extern "system" fn() -> isize;
type Create = unsafe extern "system" fn(COORD, HANDLE, HANDLE, u32, *mut usize) -> i32;
type Close = unsafe extern "system" fn(usize);

struct Pseudoconsole {
    handle: usize,
    close: Close,
}

impl Pseudoconsole {
    /// Its functions are looked up, since importing them would keep the whole addon from loading on
    /// Windows Server 2016.
    fn open(keys: &io::PipeReader, screen: &io::PipeWriter) -> Result<Self, Box<dyn Error>> {
        let find = |name| {
            // SAFETY: both names end in NUL, and kernel32 is always loaded.
            unsafe { GetProcAddress(GetModuleHandleA(s!("kernel32")), name) }
                .ok_or("a terminal needs Windows 10 1809, Windows Server 2019 or later")
        };
        let (create, close) = (find(s!("CreatePseudoConsole"))?, find(s!("ClosePseudoConsole"))?);
        // SAFETY: these are the functions' documented types.
        let (create, close) =
            unsafe { (transmute::<Function, Create>(create), transmute::<Function, Close>(close)) };
        let size = COORD { X: COLUMNS.cast_signed(), Y: ROWS.cast_signed() };
        let mut handle = 0;
        // SAFETY: the pipes are open, and the console takes copies of them.
        match unsafe {
            create(size, keys.as_raw_handle(), screen.as_raw_handle(), 0, &raw mut handle)
        } {
            0 => Ok(Self { handle, close }),
            failure => Err(io::Error::from_raw_os_error(failure).into()),
        }
    }
}

impl Drop for Pseudoconsole {
    fn drop(&mut self) {
        // SAFETY: the console is open, and is closed only here.
        unsafe { (self.close)(self.handle) };
    }
}

fn spawn(spec: &Spec, console: &Pseudoconsole) -> Result<OwnedHandle, Box<dyn Error>> {
    let mut command_line = wide(command_line(&spec.argv)?.as_ref());
    let (environment, cwd) = (environment_block(spec), wide(spec.cwd.as_ref()));
    let mut size = 0;
    // SAFETY: without a list, this only reports the size of one.
    unsafe { InitializeProcThreadAttributeList(null_mut(), 1, 0, &raw mut size) };
    let mut list = vec![0_usize; size.div_ceil(size_of::<usize>())];

    let mut startup =
        STARTUPINFOEXW { lpAttributeList: list.as_mut_ptr().cast(), ..Default::default() };
    startup.StartupInfo.cb = size_of::<STARTUPINFOEXW>().try_into()?;
    // Null handles, without which it would inherit dsh's redirected ones (microsoft/terminal#11276).
    startup.StartupInfo.dwFlags = STARTF_USESTDHANDLES;
    let mut started = PROCESS_INFORMATION::default();
    // SAFETY: the list has the size that was asked for, every string ends in NUL, and all of them
    // outlive the calls. The two handles that come back are ours alone.
    unsafe {
        let attributes = startup.lpAttributeList;
        check(InitializeProcThreadAttributeList(attributes, 1, 0, &raw mut size))?;
        let outcome = check(UpdateProcThreadAttribute(
            attributes,
            0,
            PROC_THREAD_ATTRIBUTE_PSEUDOCONSOLE as usize,
            without_provenance::<c_void>(console.handle),
            size_of::<usize>(),
            null_mut(),
            null(),
        ))
        .and_then(|()| {
            check(CreateProcessW(
                null(),
                command_line.as_mut_ptr(),
                null(),
                null(),
                0,
                EXTENDED_STARTUPINFO_PRESENT | CREATE_UNICODE_ENVIRONMENT,
                environment.as_ptr().cast(),
                cwd.as_ptr(),
                (&raw const startup).cast(),
                &raw mut started,
            ))
        });
        DeleteProcThreadAttributeList(attributes);
        outcome?;
        drop(OwnedHandle::from_raw_handle(started.hThread));
        Ok(OwnedHandle::from_raw_handle(started.hProcess))
    }
}

/// We pass only ids, names of our own and options, so an argument that would need quoting is refused.
fn command_line(argv: &[String]) -> Result<String, Box<dyn Error>> {
    let (program, arguments) = argv.split_first().ok_or("no program")?;
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
    match arguments.iter().find(|word| word.is_empty() || !word.chars().all(is_plain)) {
        Some(odd) => Err(format!("{odd:?} is not a plain word").into()),
        None => Ok(format!("\"{program}\" {}", arguments.join(" "))),
    }
}

/// Windows wants each name once, in order, whatever its case.
fn environment_block(spec: &Spec) -> Vec<u16> {
    let entry = |(name, value): (OsString, OsString)| {
        (name.to_ascii_uppercase(), wide(&[name, value].join(OsStr::new("="))))
    };
    let entries: BTreeMap<_, _> = spec.environment().map(entry).collect();
    entries.into_values().flatten().chain([0, 0]).collect()
}

fn wide(text: &OsStr) -> Vec<u16> {
    text.encode_wide().chain([0]).collect()
}

fn check(succeeded: i32) -> io::Result<()> {
    if succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
