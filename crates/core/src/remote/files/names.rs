//! Which names a destination can hold.

use sha2::{Digest, Sha256};

const FORBIDDEN_CHARACTERS: &str = r#"<>:"/\|?*"#;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameRules {
    Windows,
    /// Its disks ignore case unless they were set up otherwise.
    MacOs,
    Linux,
}

impl NameRules {
    pub const HERE: Self = if cfg!(windows) {
        Self::Windows
    } else if cfg!(target_os = "macos") {
        Self::MacOs
    } else {
        Self::Linux
    };

    pub fn ignores_case(self) -> bool {
        self != Self::Linux
    }

    /// Names with one key are one file.
    pub fn key(self, name: &str) -> String {
        if self.ignores_case() { without_case(name) } else { name.into() }
    }
}

/// Character by character, as file systems do it: `ß` is not `ss`.
pub fn without_case(name: &str) -> String {
    let upper = |character: char| {
        let mut upper = character.to_uppercase();
        if upper.len() == 1 { upper.next().unwrap_or(character) } else { character }
    };
    name.chars().map(upper).collect()
}

/// Whether joining `name` to a folder could give anything but a child of that folder, on any system.
/// What does so only on Windows is among the names that Windows forbids.
pub fn is_unsafe(name: &str) -> bool {
    matches!(name, "" | "." | "..") || name.contains(['/', '\0'])
}

pub fn windows_forbids(name: &str) -> bool {
    name.contains(is_forbidden_character) || name.ends_with(['.', ' ']) || is_device_name(name)
}

fn is_forbidden_character(character: char) -> bool {
    character < ' ' || FORBIDDEN_CHARACTERS.contains(character)
}

fn is_device_name(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_ascii_uppercase();
    let port = stem.strip_prefix("COM").or(stem.strip_prefix("LPT"));
    matches!(&*stem, "CON" | "PRN" | "AUX" | "NUL" | "CONIN$" | "CONOUT$")
        || port.is_some_and(|port| port.chars().count() == 1 && "123456789¹²³".contains(port))
}

/// `text` as a name that every system allows.
pub fn portable_name(text: &str) -> String {
    let name: String = text.replace(is_forbidden_character, "_").chars().take(60).collect();
    let name = name.trim_start().trim_end_matches(['.', ' ']);
    if name.is_empty() || is_device_name(name) { format!("_{name}") } else { name.into() }
}

/// Where a file's bytes gather until they are verified. It is of one length, since the file's own
/// name may be as long as a name can be.
pub fn part_name(name: &str) -> String {
    format!(".winshell-{}.part", hex::encode(&Sha256::digest(name)[..8]))
}

pub fn is_part_name(name: &str) -> bool {
    let key = name.strip_prefix(".winshell-").and_then(|rest| rest.strip_suffix(".part"));
    key.is_some_and(|key| key.len() == 16 && key.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_that_is_no_child_is_unsafe() {
        for name in ["", ".", "..", "../x", "/etc", "a\0b"] {
            assert!(is_unsafe(name), "{name:?}");
        }
    }

    #[test]
    fn windows_forbids_what_would_be_another_file_or_none() {
        for name in ["a:b", r"..\x", "C:", "x.", "x ", "NUL", "con.txt", "Aux .c", "com¹", "a\nb"]
        {
            assert!(windows_forbids(name), "{name}");
            assert!(!windows_forbids(&portable_name(name)), "{name}");
        }
        for name in [".git", "console", "com10", "COM", "中文 [1] $x; %y%", " x"] {
            assert!(!windows_forbids(name) && !is_unsafe(name), "{name}");
        }
        assert_eq!(portable_name(".."), "_");
    }
}
