//! The console in which a command runs. Under dsh it is dsh's own, so its page may differ from the
//! system's, and a command's `chcp` would outlive the command.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::host_code_pages;

/// The input page and the output page.
type Pages = (u16, u16);

/// How many commands are running in this process's console, and its pages before the first.
static SHARED: Mutex<(usize, Option<Pages>)> = Mutex::new((0, None));

/// Held while a command runs. The last one to be dropped puts the pages back.
pub struct Console {
    is_shared: bool,
}

impl Console {
    pub fn enter(is_shared: bool) -> Self {
        if is_shared {
            let (users, before) = &mut *shared();
            if *users == 0 {
                *before = system::pages();
            }
            *users += 1;
        }
        Self { is_shared }
    }

    /// The page in which cmd reads a batch file, and PowerShell a program's output. `None` off
    /// Windows.
    pub fn page(&self) -> Option<u16> {
        let current = system::pages().filter(|_| self.is_shared).map(|(_, output)| output);
        current.or(host_code_pages().map(|pages| pages.oem))
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        if self.is_shared {
            let (users, before) = &mut *shared();
            *users -= 1;
            if let Some(pages) =
                before.filter(|&pages| *users == 0 && system::pages() != Some(pages))
            {
                system::set_pages(pages);
            }
        }
    }
}

fn shared() -> MutexGuard<'static, (usize, Option<Pages>)> {
    SHARED.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(windows)]
mod system {
    use windows_sys::Win32::System::Console::{
        GetConsoleCP, GetConsoleOutputCP, SetConsoleCP, SetConsoleOutputCP,
    };

    /// `None` without a console.
    pub fn pages() -> Option<super::Pages> {
        // SAFETY: these take nothing and return a number.
        let (input, output) = unsafe { (GetConsoleCP(), GetConsoleOutputCP()) };
        Some((input.try_into().ok()?, output.try_into().ok().filter(|&page| page != 0)?))
    }

    pub fn set_pages((input, output): super::Pages) {
        // SAFETY: these take a number, and refuse one that is no page.
        unsafe {
            SetConsoleCP(input.into());
            SetConsoleOutputCP(output.into());
        }
    }
}

#[cfg(not(windows))]
mod system {
    pub fn pages() -> Option<super::Pages> {
        None
    }

    pub fn set_pages(_: super::Pages) {}
}
