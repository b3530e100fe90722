//! The command line, as `bin/dsh-winshell.js` sees it.

use napi_derive::napi;
use tokio_util::sync::CancellationToken;

use winshell_core::cli;

#[napi]
#[derive(Default)]
pub struct CommandLine(CancellationToken);

#[napi]
impl CommandLine {
    #[napi(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives the exit code.
    #[napi]
    pub async fn run(&self, arguments: Vec<String>) -> i64 {
        Box::pin(cli::run(arguments, &self.0)).await
    }

    #[napi]
    pub fn interrupt(&self) {
        self.0.cancel();
    }
}
