//! The transport to other PCs: finding `uuyc-cli`, its dialects, its devices and its screen.

pub mod cli;
pub mod devices;
pub mod discovery;
mod failure;
pub mod pty;
pub mod screen;
mod unlock;

pub use devices::Device;
pub use failure::{Cause, Failure};
pub use unlock::{Refusals, Unlock};

/// A shell of a remote PC: the language of a command, or the way into a terminal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Shell {
    #[default]
    PowerShell,
    Cmd,
}

impl Shell {
    pub const ALL: [Self; 2] = [Self::PowerShell, Self::Cmd];

    pub fn name(self) -> &'static str {
        match self {
            Self::PowerShell => "powershell",
            Self::Cmd => "cmd",
        }
    }

    #[must_use]
    pub fn other(self) -> Self {
        match self {
            Self::PowerShell => Self::Cmd,
            Self::Cmd => Self::PowerShell,
        }
    }
}
