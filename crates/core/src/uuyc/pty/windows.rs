//! A program under a Windows pseudoconsole. The `conpty` crate gives it null standard handles,
//! without which it would inherit dsh's redirected ones (microsoft/terminal#11276).

use std::error::Error;
use std::io::{Read, Write};
use std::process::Command;

use conpty::{Process, ProcessOptions};

use crate::process::Spec;
use crate::uuyc::screen::{COLUMNS, ROWS};

const EXIT_WAIT_MS: u32 = 2000;

pub struct Program(Process);

impl Program {
    pub fn start(
        spec: &Spec,
    ) -> Result<(Self, impl Read + Send + use<>, impl Write + Send + use<>), Box<dyn Error>> {
        // The crate joins the words with spaces, and quotes none.
        let (program, arguments) = spec.argv.split_first().ok_or("no program")?;
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
        if let Some(odd) =
            arguments.iter().find(|word| word.is_empty() || !word.chars().all(is_plain))
        {
            return Err(format!("{odd:?} is not a plain word").into());
        }
        let mut command = Command::new(format!("\"{program}\""));
        command.args(arguments).current_dir(&spec.cwd).env_clear().envs(spec.environment());
        let size = (COLUMNS.cast_signed(), ROWS.cast_signed());
        let mut process = ProcessOptions::default().set_console_size(Some(size)).spawn(command)?;
        let (reader, writer) = (process.output()?, process.input()?);
        Ok((Self(process), reader, writer))
    }

    pub fn is_running(&mut self) -> bool {
        self.0.is_alive()
    }

    pub fn kill(&mut self) {
        let _ = self.0.exit(1);
    }

    /// Closes the console, and returns the exit code.
    pub fn close(self) -> Option<i64> {
        self.0.wait(Some(EXIT_WAIT_MS)).ok().map(Into::into)
    }
}
