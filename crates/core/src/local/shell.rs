//! Hands a command to a shell exactly as it was written.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::{Console, environment};
use crate::process::Spec;
use crate::shell::cmd;
use winshell_text::Encoding;

/// Windows takes 32,767 characters in a command line or a variable, and Linux 128 KiB in an
/// argument. The rest is room for our wrapping and the sandbox's.
const COMMAND_LIMIT: usize = if cfg!(windows) { 30_000 } else { 128_000 };
const UTF8_PAGE: u16 = 65001;

/// Makes PowerShell's own text leave as UTF-8, or 5.1 turns emoji into `?`. Changing the console's
/// page instead would garble `ipconfig | sls`, and dsh's screen with it. Constrained language, as
/// in the read-only sandbox, forbids these calls.
const POWERSHELL_PROLOGUE: &str = "$ProgressPreference='SilentlyContinue';\
if($ExecutionContext.SessionState.LanguageMode -eq 'FullLanguage'){&{\
$w=[IO.StreamWriter]::new([Console]::OpenStandardOutput());$w.AutoFlush=$true;[Console]::SetOut($w);\
$w=[IO.StreamWriter]::new([Console]::OpenStandardError());$w.AutoFlush=$true;[Console]::SetError($w)}}";

/// By itself, PowerShell reports every failure as 1.
const POWERSHELL_EPILOGUE: &str =
    "if(!$? -or $__ok -eq $false){if($LASTEXITCODE){exit $LASTEXITCODE};exit 1}";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shell {
    Cmd,
    PowerShell,
    Pwsh,
    Bash,
}

#[derive(Debug, thiserror::Error)]
pub enum ShellError {
    #[error("invalid shell: {} is not installed here{}. Use shell \"{}\".", .0.name(),
        if *.0 == Shell::Bash { " (Git for Windows provides it)" } else { "" }, Shell::DEFAULT.name())]
    Missing(Shell),
    #[error("invalid command: expected no NUL character, which no shell can be given")]
    Nul,
    #[error(
        "invalid command: expected a length of at most {COMMAND_LIMIT}, got {0}. Write it to a script file and run that."
    )]
    TooLong(usize),
    #[error(transparent)]
    Cmd(#[from] cmd::InvalidCommand),
    #[error("cannot write a temporary batch file: {0}. Join the lines with &, or check TEMP.")]
    BatchFile(#[from] io::Error),
}

/// A command that is ready to start.
pub struct Launch {
    pub spec: Spec,
    /// Deleted on drop.
    _batch_file: Option<TempPath>,
}

impl Shell {
    pub const ALL: [Self; 4] = [Self::Cmd, Self::PowerShell, Self::Pwsh, Self::Bash];
    pub const DEFAULT: Self = if cfg!(windows) { Self::Cmd } else { Self::Bash };

    pub fn name(self) -> &'static str {
        match self {
            Self::Cmd => "cmd",
            Self::PowerShell => "powershell",
            Self::Pwsh => "pwsh",
            Self::Bash => "bash",
        }
    }

    /// A full path, since Windows would look for a bare name in the working directory first.
    #[cfg(windows)]
    pub fn program(self) -> Option<PathBuf> {
        let under = |variable, path| Some(Path::new(&std::env::var_os(variable)?).join(path));
        let candidates = match self {
            Self::Cmd => vec![under("SystemRoot", r"System32\cmd.exe")],
            Self::PowerShell => {
                vec![under("SystemRoot", r"System32\WindowsPowerShell\v1.0\powershell.exe")]
            }
            Self::Pwsh => {
                vec![
                    which::which_global("pwsh").ok(),
                    under("ProgramFiles", r"PowerShell\7\pwsh.exe"),
                ]
            }
            // Found through Git. The `bash` on PATH is often WSL's, which escapes the sandbox.
            Self::Bash => {
                let git = which::which_global("git").unwrap_or_default();
                let roots = git.ancestors().skip(2).take(2);
                let beside_git = roots.map(|root| Some(root.join(r"bin\bash.exe")));
                let installed = [
                    under("ProgramFiles", r"Git\bin\bash.exe"),
                    under("LOCALAPPDATA", r"Programs\Git\bin\bash.exe"),
                ];
                beside_git.chain(installed).collect()
            }
        };
        candidates.into_iter().flatten().find(|path| path.is_file())
    }

    #[cfg(not(windows))]
    pub fn program(self) -> Option<PathBuf> {
        match self {
            Self::Cmd => None,
            Self::PowerShell | Self::Pwsh => which::which_global("pwsh").ok(),
            // Left to the host, which may run commands on another machine.
            Self::Bash => Some("bash".into()),
        }
    }

    pub fn launch(
        self,
        command: &str,
        cwd: &Path,
        console: &Console,
    ) -> Result<Launch, ShellError> {
        if command.contains('\0') {
            return Err(ShellError::Nul);
        }
        let program = self.program().ok_or(ShellError::Missing(self))?;
        let program = &*program.to_string_lossy();
        let reads_legacy_page = matches!(self, Self::PowerShell | Self::Pwsh)
            && console.page().is_some_and(|page| page != UTF8_PAGE);
        let mut env = environment::additions(cwd, !reads_legacy_page);
        let mut batch_file = None;
        let argv = match self {
            Self::Cmd => {
                let script =
                    cmd::Script::new(command, console.page().and_then(Encoding::for_page))?;
                if let Some(bytes) = &script.batch {
                    let path = batch_file.insert(write_batch_file(bytes)?);
                    env.push((cmd::BATCH_VARIABLE.into(), path.to_string_lossy().into()));
                }
                env.extend(script.env);
                let (argv, variable) = cmd::launch(program, &script.line);
                env.push(variable);
                argv
            }
            Self::PowerShell | Self::Pwsh => {
                let script = powershell_script(command);
                let options = ["-NoProfile", "-NonInteractive", "-ExecutionPolicy", "Bypass"];
                let argv =
                    [program].into_iter().chain(options).chain(["-Command", checked(&script)?]);
                argv.map(String::from).collect()
            }
            // Git Bash splits its command line by rules of its own, which eat backslashes.
            Self::Bash if cfg!(windows) => {
                env.push(("WINSHELL_COMMAND".into(), checked(command)?.into()));
                [program, "-c", "eval -- \"$WINSHELL_COMMAND\""].map(String::from).into()
            }
            Self::Bash => [program, "-c", "--", checked(command)?].map(String::from).into(),
        };
        Ok(Launch { spec: Spec { argv, cwd: cwd.to_owned(), env }, _batch_file: batch_file })
    }
}

/// The command goes in as a string, so that `param`, a comment or a syntax error in it can't affect
/// the code around it. `Out-Default` prints a pending table, which `exit` would drop.
fn powershell_script(command: &str) -> String {
    let mut literal = String::with_capacity(command.len());
    for character in command.chars() {
        // PowerShell ends a string at typographic quotes too.
        let is_quote = matches!(character, '\'' | '\u{2018}'..='\u{201b}');
        literal.extend(std::iter::repeat_n(character, 1 + usize::from(is_quote)));
    }
    format!(
        "{POWERSHELL_PROLOGUE};$__command='{literal}\n\n$__ok=$?'\n\
         Invoke-Expression $__command | Out-Default\n{POWERSHELL_EPILOGUE}"
    )
}

fn checked(text: &str) -> Result<&str, ShellError> {
    // Quoting for Windows may escape each quote and backslash.
    let quoted_length = || text.encode_utf16().count() + text.matches(['"', '\\']).count();
    match if cfg!(windows) { quoted_length() } else { text.len() } {
        ..=COMMAND_LIMIT => Ok(text),
        length => Err(ShellError::TooLong(length)),
    }
}

/// Written here, outside the sandbox, so that it works in read-only mode too.
fn write_batch_file(bytes: &[u8]) -> io::Result<TempPath> {
    let mut file = tempfile::Builder::new().prefix("winshell-").suffix(".cmd").tempfile()?;
    file.write_all(bytes)?;
    Ok(file.into_temp_path())
}
