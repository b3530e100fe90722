//! A program under a Unix pseudo-terminal.

use std::error::Error;
use std::io::{Read, Write};

use portable_pty::{Child, CommandBuilder, PtySize, native_pty_system};

use crate::process::Spec;
use crate::uuyc::screen::{COLUMNS, ROWS};

pub struct Program(Box<dyn Child + Send + Sync>);

impl Program {
    pub fn start(
        spec: &Spec,
    ) -> Result<(Self, impl Read + Send + use<>, impl Write + Send + use<>), Box<dyn Error>> {
        let size = PtySize { rows: ROWS, cols: COLUMNS, ..PtySize::default() };
        let pair = native_pty_system().openpty(size)?;
        let (reader, writer) = (pair.master.try_clone_reader()?, pair.master.take_writer()?);
        let mut command = CommandBuilder::from_argv(spec.argv.iter().map(Into::into).collect());
        command.cwd(&spec.cwd);
        command.env_clear();
        spec.environment().for_each(|(name, value)| command.env(name, value));
        Ok((Self(pair.slave.spawn_command(command)?), reader, writer))
    }

    pub fn is_running(&mut self) -> bool {
        matches!(self.0.try_wait(), Ok(None))
    }

    pub fn kill(&mut self) {
        let _ = self.0.kill();
    }

    /// Returns the exit code.
    pub fn close(mut self) -> Option<i64> {
        let status = self.0.wait().ok().filter(|status| status.signal().is_none());
        status.map(|status| status.exit_code().into())
    }
}
