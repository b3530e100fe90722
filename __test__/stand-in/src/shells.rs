//! The shell that a terminal starts, and a `cmd` where none exists.

use std::env;
use std::io::{self, Write};
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use portable_pty::CommandBuilder;

use crate::device;
use crate::settings::{Device, Platform};

const BANNER_VARIABLE: &str = "UUYC_STAND_IN_BANNER";

pub fn command(home: &Path, pwsh: &Path, device: &Device, shell: &str) -> Result<CommandBuilder> {
    let is_windows = device.platform == Platform::Windows;
    let program = if is_windows { device::shell_program(home, shell) } else { "bash".into() };
    let mut command = CommandBuilder::new(program);
    command.cwd(device::folder(home, device));
    command.env_clear();
    for (name, value) in device::environment(home, pwsh, device)? {
        command.env(name, value);
    }
    command.env(crate::console::MARK, "1");
    if let Some(banner) = &device.banner {
        command.env(BANNER_VARIABLE, banner);
    }
    Ok(command)
}

/// What this binary does first, under the name of either Windows shell.
pub fn enter() {
    crate::processes::join_family();
    if let Ok(banner) = env::var(BANNER_VARIABLE) {
        println!("{banner}");
        // SAFETY: there is no other thread yet.
        unsafe { env::remove_var(BANNER_VARIABLE) };
    }
}

/// Windows has the real thing. Elsewhere, an invented prompt that knows `exit`, `cls`, `echo`,
/// `powershell` and `&`. It is no evidence of how cmd behaves.
pub fn cmd() -> Result<i32> {
    if cfg!(windows) {
        return crate::processes::become_program(Command::new(env::var("ComSpec")?));
    }
    println!("Microsoft Windows [版本 10.0.26100.1742]\n(c) Microsoft Corporation。保留所有权利。");
    loop {
        print!("\nC:\\Users\\me>");
        io::stdout().flush()?;
        let Some(line) = io::stdin().lines().next() else { return Ok(0) };
        for command in split_unquoted(&line?, '&') {
            let words = split_unquoted(command, ' ');
            let Some((program, rest)) = words.split_first() else { continue };
            match program.to_lowercase().trim_start_matches('@').trim_end_matches(".exe") {
                "exit" => return Ok(rest.first().and_then(|code| code.parse().ok()).unwrap_or(0)),
                "cls" => print!("\x1b[2J\x1b[H"),
                "echo" => println!("{}", rest.join(" ")),
                "powershell" => {
                    let args = rest.iter().map(|word| word.replace('"', ""));
                    Command::new("powershell").args(args).status()?;
                }
                _ => println!("'{program}' 不是内部或外部命令，也不是可运行的程序\n或批处理文件。"),
            }
        }
    }
}

fn split_unquoted(text: &str, separator: char) -> Vec<&str> {
    let mut is_quoted = false;
    let parts = text.split(|character| {
        is_quoted ^= character == '"';
        character == separator && !is_quoted
    });
    parts.filter(|part| !part.is_empty()).collect()
}
