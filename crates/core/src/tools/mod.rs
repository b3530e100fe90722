//! The tools: their arguments, schemas, results and rendered text.

pub mod builtin;
pub mod builtin_files;
pub mod cards;
pub mod config;
mod encoding_convert;
mod encoding_decode;
mod encoding_run;
pub mod fields;
mod guidance;
pub mod host;
pub mod jobs;
pub mod markers;
mod plugin;
mod transcript;
mod uuyc_terminal;
mod winshell_input;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use plugin::Plugin;
pub use uuyc_terminal::UuycTerminal;

use crate::local::ShellError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    EncodingRun,
    EncodingDecode,
    EncodingConvert,
    WinshellInput,
    UuycTerminal,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Invalid(#[from] fields::Invalid),
    #[error(transparent)]
    Shell(#[from] ShellError),
    #[error(transparent)]
    Uuyc(#[from] crate::uuyc::Failure),
    /// By the user, the sandbox or the state of things. The text says what to do.
    #[error("{0}")]
    Refused(String),
    /// One of the host's services failed, in these words.
    #[error("{0}")]
    Host(String),
    #[error("the call was cancelled")]
    Cancelled,
    #[error(
        "dsh-winshell was unloaded, which stopped this call. Check what it did before repeating it."
    )]
    Unloaded,
    /// As `head` does once it has seen enough.
    #[error("the reader of the output has gone")]
    ReaderGone,
    #[error("internal error in dsh-winshell: {0}. Please report it.")]
    Bug(String),
}

pub type Result<T> = std::result::Result<T, Error>;

/// A piece of a result's text. Each one starts on a new line.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Block {
    Line(String),
    /// One of the result's strings, by name, so that megabytes need not be copied to be rendered.
    Field(&'static str),
}

impl From<&str> for Block {
    fn from(line: &str) -> Self {
        Self::Line(line.to_owned())
    }
}

impl Tool {
    pub const ALL: [Self; 5] = [
        Self::EncodingRun,
        Self::EncodingDecode,
        Self::EncodingConvert,
        Self::WinshellInput,
        Self::UuycTerminal,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::EncodingRun => "encoding_run",
            Self::EncodingDecode => "encoding_decode",
            Self::EncodingConvert => "encoding_convert",
            Self::WinshellInput => "winshell_input",
            Self::UuycTerminal => "uuyc_terminal",
        }
    }

    /// The plugin that most likely has a tool of the same name.
    fn rival(self) -> &'static str {
        match self {
            Self::EncodingRun | Self::EncodingDecode => {
                "dsh-encoding, which dsh-winshell replaces,"
            }
            Self::UuycTerminal => "dsh-uuyc, which dsh-winshell replaces,",
            Self::EncodingConvert | Self::WinshellInput => "that plugin,",
        }
    }

    fn definition(self) -> Value {
        let mut definition = match self {
            Self::EncodingRun => encoding_run::definition(),
            Self::EncodingDecode => encoding_decode::definition(),
            Self::EncodingConvert => encoding_convert::definition(),
            Self::WinshellInput => winshell_input::definition(),
            Self::UuycTerminal => uuyc_terminal::definition(),
        };
        definition["name"] = self.name().into();
        definition["whenTaken"] = format!(
            "another plugin already provides {}. Remove {} and restart dsh.",
            self.name(),
            self.rival()
        )
        .into();
        definition
    }

    /// Whether dsh may run the call beside others of the same turn. A local command may depend on
    /// the one before it, as with dsh's own shell.
    pub fn is_concurrency_safe(self, arguments: &Value) -> bool {
        match self {
            Self::EncodingRun | Self::EncodingConvert | Self::WinshellInput => false,
            Self::EncodingDecode => true,
            Self::UuycTerminal => uuyc_terminal::is_concurrency_safe(arguments),
        }
    }

    pub fn render(self, value: &Value) -> Result<Vec<Block>> {
        let blocks = match self {
            Self::EncodingRun => {
                encoding_run::RunResult::deserialize(value).map(|result| result.render())
            }
            Self::EncodingDecode => {
                encoding_decode::Report::deserialize(value).map(|report| report.render())
            }
            Self::EncodingConvert => {
                encoding_convert::Report::deserialize(value).map(|report| report.render())
            }
            Self::WinshellInput => {
                winshell_input::InputResult::deserialize(value).map(|result| result.render())
            }
            Self::UuycTerminal => return uuyc_terminal::render(value),
        };
        blocks.map_err(Error::bug)
    }

    /// A result as the model reads it.
    pub fn text(self, value: &Value) -> Result<String> {
        let blocks = self.render(value)?;
        Ok(blocks.iter().map(|block| block.text(value)).fold(String::new(), markers::on_new_line))
    }
}

impl Block {
    pub fn text<'a>(&'a self, result: &'a Value) -> &'a str {
        match self {
            Self::Line(line) => line,
            Self::Field(name) => result[name].as_str().unwrap_or_default(),
        }
    }
}

impl Error {
    pub fn bug(error: impl std::fmt::Display) -> Self {
        Self::Bug(error.to_string())
    }
}

/// Does work on `size` bytes without holding up other calls. Small work costs less than the move
/// to another thread.
async fn off_runtime<T: Send + 'static>(
    size: usize,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T> {
    const SMALL: usize = 16 * 1024;
    if size <= SMALL {
        Ok(work())
    } else {
        tokio::task::spawn_blocking(work).await.map_err(Error::bug)
    }
}
