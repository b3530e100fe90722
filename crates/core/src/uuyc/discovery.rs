//! Finds `uuyc-cli`, which UU Remote's installer does not put on PATH.

use std::path::{Path, PathBuf};

use super::{Cause, Failure};

const FILE_NAME: &str = if cfg!(windows) { "uuyc-cli.exe" } else { "uuyc-cli" };

/// A configured path is used or refused; it never falls back to a search. May block.
pub fn find(configured: Option<&Path>) -> Result<PathBuf, Failure> {
    if let Some(path) = configured {
        let found = which::which(path).ok().or_else(|| within(path));
        let found = found.and_then(|path| std::path::absolute(path).ok());
        return found.ok_or_else(|| Cause::WrongCliPath.saying(path.display()));
    }
    let searches: [fn() -> Vec<PathBuf>; _] = [
        #[cfg(windows)]
        windows::registered_folders,
        #[cfg(windows)]
        windows::running_folders,
        known_folders,
    ];
    which::which_global(FILE_NAME)
        .ok()
        .or_else(|| searches.iter().flat_map(|search| search()).find_map(|folder| within(&folder)))
        .ok_or(Cause::NotInstalled.into())
}

/// The CLI in an installation's folder or in its `bin`.
fn within(folder: &Path) -> Option<PathBuf> {
    [folder.join("bin"), folder.to_owned()]
        .into_iter()
        .map(|folder| folder.join(FILE_NAME))
        .find(|path| path.is_file())
}

#[cfg(not(windows))]
fn known_folders() -> Vec<PathBuf> {
    let (mac, linux) = ("/Applications/UURemote.app/Contents/Helpers", "/opt/uuyc");
    [mac, linux, "/usr/local/bin"].map(PathBuf::from).into()
}

#[cfg(windows)]
fn known_folders() -> Vec<PathBuf> {
    let program_files =
        ["ProgramFiles", "ProgramFiles(x86)"].into_iter().filter_map(std::env::var_os);
    let roots = program_files.chain([r"D:\Program Files", r"D:\uu", r"D:\"].map(Into::into));
    let names = [r"Netease\GameViewer", "GameViewer"];
    roots.flat_map(|root| names.map(|name| Path::new(&root).join(name))).collect()
}

#[cfg(windows)]
mod windows {
    use std::path::PathBuf;

    use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};
    use windows_registry::{CURRENT_USER, LOCAL_MACHINE};

    pub fn registered_folders() -> Vec<PathBuf> {
        [
            (LOCAL_MACHINE, r"SOFTWARE\Netease\GameViewerSetup"),
            (LOCAL_MACHINE, r"SOFTWARE\WOW6432Node\Netease\GameViewerSetup"),
            (CURRENT_USER, r"Software\Netease\GameViewer"),
        ]
        .into_iter()
        .filter_map(|(hive, key)| hive.open(key).ok()?.get_string("instDir").ok())
        .map(|folder| folder.trim_matches('"').into())
        .collect()
    }

    /// `GameViewer.exe` runs from the installation's folder or from its `bin`.
    pub fn running_folders() -> Vec<PathBuf> {
        let Ok(mut system) = System::new() else { return Vec::new() };
        let paths_only = ProcessRefreshKind::nothing().with_exe(UpdateKind::Always);
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, paths_only);
        let processes = system.processes().values();
        processes
            .filter(|process| process.name().eq_ignore_ascii_case("GameViewer.exe"))
            .filter_map(|process| Some(process.exe()?.parent()?.to_owned()))
            .collect()
    }
}
