//! The code pages of a Windows host.

/// The two legacy pages of a Windows host. Detection takes them as a prior, never as a verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CodePages {
    /// The page of files and of most programs that are not console-aware.
    pub ansi: u16,
    /// The page of the console and of cmd's own commands.
    pub oem: u16,
}
