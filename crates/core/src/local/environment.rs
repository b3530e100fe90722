//! Variables that keep a child from garbling its output, or from waiting on a terminal.

use std::env::{home_dir, var, var_os};
use std::path::{Path, PathBuf};

/// As dsh's own shell tools set them.
const NO_TERMINAL: [(&str, &str); 4] =
    [("NO_COLOR", "1"), ("TERM", "dumb"), ("PAGER", "cat"), ("GIT_PAGER", "cat")];

/// Not `PYTHONUTF8`, which would also change how scripts open files.
const WRITE_UTF8: [(&str, &str); 2] = [("PYTHONIOENCODING", "utf-8"), ("WSL_UTF8", "1")];

/// What `git -c` sets. Unlike `GIT_CONFIG_KEY_0`, its name survives a nested scrub of secrets.
const GIT_OPTIONS: &str = "GIT_CONFIG_PARAMETERS";

const MODULE_PATH: &str = "PSModulePath";

/// `utf8_is_safe`: the shell passes bytes through or reads UTF-8. One that reads its children in
/// a legacy page would garble what they wrote in UTF-8.
pub fn additions(cwd: &Path, utf8_is_safe: bool) -> Vec<(String, String)> {
    let mut env: Vec<_> = NO_TERMINAL.map(|(name, value)| (name.into(), value.into())).into();
    env.extend(git_setting_names());
    env.extend(module_path());
    if utf8_is_safe {
        let unset = WRITE_UTF8.iter().filter(|(name, _)| var_os(name).is_none());
        env.extend(unset.map(|&(name, value)| (name.into(), value.into())));
        if !user_chose_quotepath(cwd) {
            let options =
                format!("{} 'core.quotepath=false'", var(GIT_OPTIONS).unwrap_or_default());
            env.push((GIT_OPTIONS.into(), options.trim_start().into()));
        }
    }
    env
}

/// When dsh was started from PowerShell 7, 5.1 would load that one's modules and fail on them, as in
/// `Get-FileHash`. 7 puts its own folders back when it starts.
fn module_path() -> Option<(String, String)> {
    let inherited = var(MODULE_PATH).ok().filter(|_| cfg!(windows))?;
    let folders = inherited.split(';').filter(|folder| !belongs_to_powershell_7(folder));
    let kept = folders.collect::<Vec<_>>().join(";");
    (kept != inherited).then(|| (MODULE_PATH.into(), kept))
}

fn belongs_to_powershell_7(folder: &str) -> bool {
    let names = folder.to_ascii_lowercase();
    let names: Vec<_> = names.split(['\\', '/']).filter(|name| !name.is_empty()).collect();
    match names[..] {
        // The user's and the machine's. SQL Server's tools have such a folder too.
        [.., parent, "powershell", "modules"] => parent != "tools",
        [.., "powershell", version, "modules"] if version.starts_with(['6', '7']) => true,
        [.., "modules"] => Path::new(folder).with_file_name("pwsh.exe").is_file(),
        _ => false,
    }
}

/// The scrub takes `GIT_CONFIG_KEY_n` for a secret, and git then refuses to run at all.
fn git_setting_names() -> impl Iterator<Item = (String, String)> {
    (0..)
        .map(|n| format!("GIT_CONFIG_KEY_{n}"))
        .map_while(|name| Some((name.clone(), var(name).ok()?)))
}

/// Our setting would override the user's, so look where users make theirs.
fn user_chose_quotepath(cwd: &Path) -> bool {
    let home = var_os("HOME").map(PathBuf::from).or_else(home_dir).unwrap_or_default();
    let files = [
        var_os("GIT_CONFIG_GLOBAL").map(PathBuf::from),
        Some(home.join(".gitconfig")),
        Some(
            var_os("XDG_CONFIG_HOME")
                .map_or(home.join(".config"), PathBuf::from)
                .join("git/config"),
        ),
        cwd.ancestors().map(|folder| folder.join(".git/config")).find(|file| file.is_file()),
    ];
    // Only regular files: reading a FIFO would never end.
    let files = files.into_iter().flatten().filter(|file| file.is_file());
    files
        .filter_map(|file| std::fs::read(file).ok())
        .map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
        .chain(git_setting_names().map(|(_, setting)| setting))
        .chain(var(GIT_OPTIONS))
        .any(|settings| settings.to_ascii_lowercase().contains("quotepath"))
}
