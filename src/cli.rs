//! The command line, as `bin/dsh-winshell.js` sees it.

use napi_derive::napi;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::values::Outgoing;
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

    /// Node does the printing, since it knows how to write Unicode to a Windows console.
    #[napi]
    pub async fn run(&self, arguments: Vec<String>) -> Outgoing {
        let cli::Printed { stdout, stderr, code } = cli::run(arguments, &self.0).await;
        json!({ "stdout": stdout, "stderr": stderr, "code": code }).into()
    }

    #[napi]
    pub fn interrupt(&self) {
        self.0.cancel();
    }
}
