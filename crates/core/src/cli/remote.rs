//! The commands that reach other PCs.

use clap::{Args, Subcommand};
use serde::Serialize;
use serde_json::json;

use super::arguments::joined;
use super::{Report, Runner};
use crate::tools::{Result, Tool};

/// A variant serialises to the arguments of its `uuyc_terminal` action.
#[derive(Subcommand, Serialize)]
#[serde(untagged)]
pub enum Command {
    /// List the devices of the UU Remote account
    Devices {},
    /// Run a command on a device
    Exec {
        /// A device's name or id, or a unique part of one
        target: String,
        #[arg(required = true)]
        #[serde(serialize_with = "joined")]
        command: Vec<String>,
        /// powershell or cmd [default: powershell]
        #[arg(long)]
        shell: Option<String>,
        /// The directory on the device to run it in
        #[arg(long)]
        workdir: Option<String>,
        /// Stop it after this long [default: 120000]
        #[arg(long)]
        timeout_ms: Option<String>,
    },
    /// Copy a file to a device
    Upload {
        target: String,
        local_path: String,
        remote_path: String,
        #[command(flatten)]
        #[serde(flatten)]
        options: Transfer,
    },
    /// Copy a file from a device
    Download {
        target: String,
        remote_path: String,
        local_path: String,
        #[command(flatten)]
        #[serde(flatten)]
        options: Transfer,
    },
}

#[derive(Args, Serialize)]
pub struct Transfer {
    /// Replace an existing file
    #[arg(long)]
    overwrite: bool,
    /// Stop after this long; the same command resumes
    #[arg(long, default_value = "86400000")]
    timeout_ms: String,
}

pub(super) async fn run(command: &Command, runner: &Runner<'_>) -> Result<Report> {
    let mut arguments = json!(command);
    arguments["action"] = json!(match command {
        Command::Devices {} => "list_devices",
        Command::Exec { .. } => "exec",
        Command::Upload { .. } => "upload",
        Command::Download { .. } => "download",
    });
    runner.call(Tool::UuycTerminal, arguments).await
}
