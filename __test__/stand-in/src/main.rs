//! A stand-in for UU Remote's `uuyc-cli`. README.md says what it reproduces and what it invents.
//!
//! One binary plays every part. The CLI is a thin front for a server, which stands for the desktop
//! client, the network and the remote devices, so that sessions outlive the CLI.

mod call;
mod cli;
mod commands;
mod console;
mod device;
mod downlink;
mod failure;
mod keyboard;
mod link;
mod painter;
mod powershell;
mod processes;
mod server;
mod session;
mod settings;
mod shells;
mod term;
#[cfg(windows)]
mod wine;
mod wire;
mod wmi;
mod world;

use std::{env, process};

use anyhow::{Context, Result};

fn main() -> Result<()> {
    #[cfg(windows)]
    wine::bind_console();
    let exe = env::current_exe()?;
    let home = exe.parent().context("the binary has no folder")?;
    let args: Vec<String> = env::args().skip(1).collect();
    let name = exe.file_stem().and_then(|name| name.to_str());
    if matches!(name, Some("powershell" | "cmd")) {
        shells::enter();
    }
    let code = match (name, args.first().map(String::as_str)) {
        (Some("powershell"), _) => powershell::run(&args)?,
        (Some("cmd"), _) => shells::cmd()?,
        (_, Some(server::FLAG)) => server::run(home, args[1..] == ["--remove-folder"])?,
        (_, Some(console::FLAG)) => console::host(&args[1..])?,
        _ => cli::run(home, args)?,
    };
    process::exit(code)
}
