//! `Win32_Process.Create`: the one way to start a process that outlives a Windows terminal.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::{env, fs, thread};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::device::{self, Environment};
use crate::processes::{self, Family};
use crate::settings::{Device, Wmi};
use crate::world::World;

const ACCESS_DENIED: u32 = 2;
const UNKNOWN_FAILURE: u32 = 8;
const PATH_NOT_FOUND: u32 = 9;

/// What powershell/CimCmdlets sends.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Creation {
    device: String,
    command_line: String,
    /// Empty if none was given.
    directory: String,
    show_window: Option<u16>,
}

/// A process that was created, with all that it starts.
pub struct Detached {
    pub device: String,
    pub family: Family,
}

pub fn install(home: &Path) -> Result<()> {
    let module = home.join("modules").join("CimCmdlets");
    fs::create_dir_all(&module)?;
    fs::write(
        module.join("CimCmdlets.psd1"),
        include_str!("../powershell/CimCmdlets/CimCmdlets.psd1"),
    )?;
    fs::write(
        module.join("CimCmdlets.psm1"),
        include_str!("../powershell/CimCmdlets/CimCmdlets.psm1"),
    )?;
    Ok(())
}

pub fn variables(home: &Path, pwsh: &Path, device: &Device) -> Result<Environment> {
    // PowerShell would put its own modules first if they weren't named.
    let modules = env::join_paths([home.join("modules"), pwsh.with_file_name("Modules")])?;
    Ok([("PSModulePath", modules), ("UUYC_STAND_IN_DEVICE", device.id.clone().into())].into())
}

/// Answers with a `code` and perhaps a `pid`, or with the `error` of a service that isn't running.
pub fn create(world: &World, creation: &Creation) -> Result<Value> {
    world.log("creation", serde_json::to_value(creation)?);
    let settings = world.settings();
    let device = settings.device(&creation.device).context("no such device")?;
    match device.wmi {
        Wmi::Allowed => {}
        Wmi::Denied => return Ok(json!({ "code": ACCESS_DENIED })),
        Wmi::Stopped => {
            return Ok(
                json!({ "error": "The service cannot be started, because it is disabled." }),
            );
        }
    }
    // The real service starts in System32, where a user can write nothing.
    let directory = match creation.directory.as_str() {
        "" => world.home.join("modules"),
        given => PathBuf::from(given),
    };
    if !directory.is_dir() {
        return Ok(json!({ "code": UNKNOWN_FAILURE }));
    }

    let family = Family::new()?;
    let mut command = command(&world.home, &creation.command_line);
    command.current_dir(directory).env_clear();
    command.envs(device::environment(&world.home, &settings.pwsh, device)?).envs([family.mark()]);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    processes::detach(&mut command);

    // Held throughout, so that a restart or the server's end can't miss the process.
    let mut state = world.state();
    let Ok(mut child) = command.spawn() else { return Ok(json!({ "code": PATH_NOT_FOUND })) };
    let pid = child.id();
    // This fails only if it has ended already.
    let _ = family.adopt(pid);
    state.detached.push(Arc::new(Detached { device: device.id.clone(), family }));
    thread::spawn(move || child.wait());
    Ok(json!({ "code": 0, "pid": pid }))
}

/// The program, which may be in quotes, and the rest of a command line.
fn split_program(line: &str) -> (&str, &str) {
    let line = line.trim_start();
    let split =
        line.strip_prefix('"').map_or(line.split_once(' '), |quoted| quoted.split_once('"'));
    split.unwrap_or((line, ""))
}

#[cfg(windows)]
fn command(_home: &Path, line: &str) -> Command {
    use std::os::windows::process::CommandExt;

    let (program, arguments) = split_program(line);
    let mut command = Command::new(program);
    command.raw_arg(arguments.trim_start());
    command
}

#[cfg(unix)]
fn command(home: &Path, line: &str) -> Command {
    let (program, arguments) = split_program(line);
    // Ours becomes the real one, with the same process id, once it has applied the device's rules.
    let is_powershell =
        matches!(program.rsplit('/').next(), Some("pwsh" | "powershell" | "powershell.exe"));
    let exists = !program.contains('/') || Path::new(program).exists();
    let mut command = if is_powershell && exists {
        Command::new(device::shell_program(home, "powershell"))
    } else {
        Command::new(program)
    };
    command.args(split_arguments(arguments));
    command
}

/// As Windows' C runtime does: backslashes are special only before a quote.
#[cfg(unix)]
fn split_arguments(line: &str) -> Vec<String> {
    let (mut words, mut word) = (Vec::new(), None::<String>);
    let (mut is_quoted, mut backslashes) = (false, 0);
    for character in line.chars() {
        match character {
            ' ' | '\t' if !is_quoted => words.extend(word.take()),
            '"' => {
                let word = word.get_or_insert_default();
                word.truncate(word.len() - backslashes + backslashes / 2);
                if backslashes % 2 == 1 { word.push('"') } else { is_quoted = !is_quoted }
            }
            _ => word.get_or_insert_default().push(character),
        }
        backslashes = if character == '\\' { backslashes + 1 } else { 0 };
    }
    words.extend(word);
    words
}
