//! The transport to other PCs: finding `uuyc-cli`, its dialects, its devices and its screen.

pub mod cli;
pub mod devices;
pub mod discovery;
mod failure;
pub mod pty;
pub mod screen;
mod unlock;

pub use devices::{Device, System};
pub use failure::{Cause, Failure};
pub use unlock::{Refusals, Unlock};

/// The language of a command on a device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Shell {
    #[default]
    PowerShell,
    Cmd,
    /// On macOS and Linux.
    Bash,
}

impl Shell {
    pub const ALL: [Self; 3] = [Self::PowerShell, Self::Cmd, Self::Bash];

    pub fn name(self) -> &'static str {
        match self {
            Self::PowerShell => "powershell",
            Self::Cmd => "cmd",
            Self::Bash => "bash",
        }
    }
}

impl AsRef<str> for Shell {
    fn as_ref(&self) -> &str {
        self.name()
    }
}
