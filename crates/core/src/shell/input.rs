//! Which encoding a command expects on its stdin.

use winshell_text::Encoding;

/// These read UTF-8 whatever the console's page is.
const READ_UTF8: &[&str] = &[
    "bash", "bun", "cargo", "deno", "docker", "gh", "git", "go", "jq", "kubectl", "node", "npm",
    "npx", "pnpm", "rg", "ssh", "wsl", "yarn",
];
const PYTHON: &[&str] = &["py", "python", "python3", "uv"];

/// How PowerShell reads stdin by itself, which `helper/command.ps1` makes UTF-8.
const POWERSHELL_READERS: [&str; 4] = ["$input", "console]::in", "console]::read", "read-host"];

/// What is known of the place where a cmd or PowerShell command runs.
pub struct Reader {
    pub is_powershell: bool,
    /// `None` off Windows.
    pub console_page: Option<u16>,
    /// `PYTHONIOENCODING` says so.
    pub python_reads_utf8: bool,
}

impl Reader {
    /// The console's page, as for `set /p`, `findstr` and `sort`, unless `command` is known to differ.
    pub fn encoding(&self, command: &str) -> Encoding {
        let command = command.to_ascii_lowercase();
        let program = first_program(&command);
        let reads_utf8 = READ_UTF8.contains(&program)
            || self.python_reads_utf8 && PYTHON.contains(&program)
            || self.is_powershell && POWERSHELL_READERS.iter().any(|it| command.contains(it));
        let page = self.console_page.filter(|_| !reads_utf8);
        page.and_then(Encoding::for_page).unwrap_or(Encoding::UTF_8)
    }
}

/// Its name, without folder or extension. A change of directory before it is passed over.
fn first_program(command: &str) -> &str {
    let mut commands = command.split(['&', ';', '\n']).map(|it| it.trim().trim_start_matches('@'));
    let is_preamble = |it: &str| {
        it.is_empty()
            || ["cd ", "pushd ", "set-location ", "echo off"]
                .iter()
                .any(|word| it.starts_with(word))
    };
    let first = commands.find(|it| !is_preamble(it)).unwrap_or_default();
    let path = match first.strip_prefix(['"', '\'']) {
        Some(quoted) => quoted.split(['"', '\'']).next(),
        None => first.split_whitespace().next(),
    };
    let file = path.and_then(|path| path.rsplit(['\\', '/']).next()).unwrap_or_default();
    file.split('.').next().unwrap_or(file)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stdin_is_in_the_console_page_unless_its_reader_wants_utf8() {
        let reader =
            Reader { is_powershell: true, console_page: Some(936), python_reads_utf8: false };
        for (command, name) in [
            ("findstr node", "gbk"),
            ("python x.py", "gbk"),
            ("cd web && Node x.js", "utf-8"),
            (r"& 'C:\Program Files\nodejs\node.exe' x.js", "utf-8"),
            ("[System.Console]::In.ReadToEnd()", "utf-8"),
        ] {
            assert_eq!(reader.encoding(command).name(), name, "{command}");
        }
    }
}
