//! Commands on this machine: how each shell is started, and what the sandbox's answers mean.

mod code_pages;
mod console;
mod environment;
mod execution_policy;
pub mod sandbox;
mod shell;

pub use code_pages::host_code_pages;
pub use console::Console;
pub use shell::{Launch, Shell, ShellError};
