//! The commands that reach other PCs.

use clap::{Args, Subcommand};
use futures_util::future::join_all;
use serde::Serialize;
use serde_json::{Value, json};

use super::arguments::joined;
use super::standalone::Standalone;
use super::{Report, Runner, exit_code};
use crate::tools::host::{Call, Caller};
use crate::tools::{Error, Result, Tool};
use crate::uuyc::devices::{self, LIST_TTL};

/// A variant serialises to the arguments of its `uuyc_terminal` action.
#[derive(Subcommand, Serialize)]
#[serde(untagged)]
pub enum Command {
    /// List the devices of the UU Remote account
    Devices {},
    /// Run a command on devices
    Exec {
        /// A device's name or id, or a unique part of one; several with commas between
        target: String,
        #[arg(required = true)]
        #[serde(serialize_with = "joined")]
        command: Vec<String>,
        /// powershell, cmd, or on macOS and Linux bash [default: powershell]
        #[arg(long)]
        shell: Option<String>,
        /// The directory on the device to run it in
        #[arg(long)]
        workdir: Option<String>,
        /// Stop it after this long [default: 120000]
        #[arg(long)]
        timeout_ms: Option<String>,
        /// A label or code page [default: auto]
        #[arg(long)]
        encoding: Option<String>,
    },
    /// Copy a file or folder to devices
    Upload {
        /// As for exec
        target: String,
        local_path: String,
        remote_path: String,
        #[command(flatten)]
        #[serde(flatten)]
        options: Transfer,
    },
    /// Copy a file or folder from devices
    Download {
        /// As for exec. Each of several gets a subfolder of the local path
        target: String,
        remote_path: String,
        local_path: String,
        #[command(flatten)]
        #[serde(flatten)]
        options: Transfer,
    },
    /// Wait until devices are online
    #[command(name = "wait_online", alias = "wait-online")]
    WaitOnline {
        /// As for exec
        target: String,
        /// Give up after this long [default: 120000]
        #[arg(long)]
        timeout_ms: Option<String>,
    },
    /// Remove our helper scripts and ended jobs from devices
    Clean {
        /// As for exec
        #[arg(required = true, value_name = "TARGET")]
        targets: Vec<String>,
    },
}

#[derive(Args, Serialize)]
pub struct Transfer {
    /// Replace files that differ
    #[arg(long)]
    overwrite: bool,
    /// Stop after this long; the same command resumes
    #[arg(long, default_value = "86400000")]
    timeout_ms: String,
}

pub(super) async fn run(command: &Command, runner: &Runner<'_>) -> Result<Report> {
    let (action, target) = match command {
        Command::Devices {} => {
            return runner.call(Tool::UuycTerminal, json!({ "action": "list_devices" })).await;
        }
        Command::Clean { targets } => return clean(targets, runner).await,
        Command::Exec { target, .. } => ("exec", target),
        Command::Upload { target, .. } => ("upload", target),
        Command::Download { target, .. } => ("download", target),
        Command::WaitOnline { target, .. } => ("wait_online", target),
    };
    let mut arguments = json!(command);
    arguments["action"] = action.into();
    let names = names(target, runner).await?;
    if names.len() < 2 {
        return runner.call_as_filter(Tool::UuycTerminal, arguments).await;
    }
    (arguments["target"], arguments["targets"]) = (Value::Null, names.into());
    let report = runner.call(Tool::UuycTerminal, arguments).await?;
    Ok(Report { code: first_failure(&report.value), ..report })
}

async fn clean(targets: &[String], runner: &Runner<'_>) -> Result<Report> {
    let lists = join_all(targets.iter().map(|target| names(target, runner))).await;
    let names = lists.into_iter().collect::<Result<Vec<_>>>()?.concat();
    let Runner { plugin, .. } = runner;
    let (host, cancel) = (&Standalone::default(), runner.interrupt.clone());
    let call = Call { host, jobs: &plugin.jobs, caller: Caller::default(), cancel };
    let value = json!(plugin.uuyc.clean(&plugin.config, &call, &names).await?);
    let text = Tool::UuycTerminal.text(&value)? + "\n";
    Ok(Report { code: first_failure(&value), value, text })
}

/// The names in a list with commas, unless it is itself the name of a device.
async fn names(target: &str, runner: &Runner<'_>) -> Result<Vec<String>> {
    const COMMAS: [char; 2] = [',', '，'];
    if target.contains(COMMAS) {
        let listing =
            runner.interrupt.run_until_cancelled(runner.plugin.uuyc.directory().listing(LIST_TTL));
        if devices::matches(&listing.await.ok_or(Error::Cancelled)??.devices, target).is_empty() {
            return Ok(target.split(COMMAS).map(String::from).collect());
        }
    }
    Ok(vec![target.into()])
}

/// The exit code for the first device that gives another than 0.
fn first_failure(value: &Value) -> i64 {
    let results = value["results"].as_array().into_iter().flatten();
    results.map(exit_code).find(|&code| code != 0).unwrap_or_default()
}
