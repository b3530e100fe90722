//! A remote device as its programs see it: its folders and its user's environment.

use std::collections::BTreeMap;
use std::env::{self, consts::EXE_SUFFIX};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::powershell;
use crate::settings::{Device, Platform};

pub type Environment = BTreeMap<&'static str, OsString>;

/// A remote is another machine, so it gets only what programs need in order to start.
const INHERITED: &str = "DOTNET_ROOT DOTNET_STARTUP_HOOKS DOTNET_SYSTEM_GLOBALIZATION_INVARIANT \
    DOTNET_EnableDiagnostics DOTNET_EnableWriteXorExecute DOTNET_TC_CallCountingDelayMs \
    DOTNET_TieredPGO SystemRoot SystemDrive \
    windir ComSpec PATHEXT OS USERNAME ProgramData ProgramFiles";

/// A real profile's path holds the user's name, with whatever is in that.
const LOCAL_APP_DATA: &str = "Local 张's";

/// Both Windows shells are this binary under another name. `cmd` stays off the device's PATH, since
/// it can't run commands.
pub fn shell_program(home: &Path, shell: &str) -> PathBuf {
    home.join(if shell == "cmd" { "shells" } else { "path" }).join(format!("{shell}{EXE_SUFFIX}"))
}

pub fn install(home: &Path) -> Result<()> {
    for link in [shell_program(home, "powershell"), shell_program(home, "cmd")] {
        fs::create_dir_all(link.with_file_name(""))?;
        fs::hard_link(env::current_exe()?, link)?;
    }
    crate::wmi::install(home)
}

/// The user's home, where terminals start.
pub fn folder(home: &Path, device: &Device) -> PathBuf {
    home.join("devices").join(&device.id)
}

/// What the user has on logging in. Makes the folders that it names.
pub fn environment(home: &Path, pwsh: &Path, device: &Device) -> Result<Environment> {
    let inherited =
        INHERITED.split_whitespace().filter_map(|name| Some((name, env::var_os(name)?)));
    let mut variables: Environment = inherited.collect();
    let user = folder(home, device);
    let mut folders = vec![("HOME", user.clone())];
    folders.extend(["TMPDIR", "TEMP", "TMP"].map(|name| (name, user.join("temp"))));
    let mut path: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();

    if device.platform == Platform::Windows {
        folders.extend([
            ("USERPROFILE", user.clone()),
            ("APPDATA", user.join("AppData").join("Roaming")),
            ("LOCALAPPDATA", user.join("AppData").join(LOCAL_APP_DATA)),
        ]);
        variables.extend(crate::wmi::variables(home, pwsh, device)?);
        variables.extend(powershell::variables(pwsh, device));
        // Windows has a `powershell` of its own, and ours would come between it and its parent.
        if cfg!(unix) || device.restriction.is_some() {
            path.insert(0, home.join("path"));
        }
    } else {
        path = path.into_iter().map(|it| without_pwsh(home, it)).collect::<Result<_>>()?;
        path.extend(pwsh.parent().filter(|_| device.pwsh).map(Path::to_owned));
    }

    for (name, folder) in folders {
        fs::create_dir_all(&folder)?;
        variables.insert(name, folder.into());
    }
    variables.insert("PATH", env::join_paths(path)?);
    if cfg!(unix) {
        variables.extend([("TERM", "xterm".into()), ("LANG", "C.UTF-8".into())]);
    }
    variables.extend(powershell::QUIET.map(|(name, value)| (name, value.into())));
    Ok(variables)
}

/// A folder of programs, or if it has PowerShell, one with links to all the others.
fn without_pwsh(home: &Path, programs: PathBuf) -> Result<PathBuf> {
    if !programs.join("pwsh").exists() {
        return Ok(programs);
    }
    let mirror = home.join("without-pwsh");
    fs::create_dir_all(&mirror)?;
    #[cfg(unix)]
    for entry in fs::read_dir(programs)?.flatten().filter(|entry| entry.file_name() != "pwsh") {
        // One that exists was made for an earlier terminal, or comes earlier on PATH.
        let _ = std::os::unix::fs::symlink(entry.path(), mirror.join(entry.file_name()));
    }
    Ok(mirror)
}
