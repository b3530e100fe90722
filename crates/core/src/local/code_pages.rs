//! The code pages of this PC.

use winshell_text::CodePages;

/// Only Windows has any.
#[cfg(windows)]
pub fn host_code_pages() -> Option<CodePages> {
    use windows_sys::Win32::Globalization::{GetACP, GetOEMCP};

    // SAFETY: both functions take no arguments and only read process state.
    let (ansi, oem) = unsafe { (GetACP(), GetOEMCP()) };
    Some(CodePages { ansi: ansi.try_into().ok()?, oem: oem.try_into().ok()? })
}

/// Only Windows has any.
#[cfg(not(windows))]
pub fn host_code_pages() -> Option<CodePages> {
    None
}
