//! The argument of `helper/old/cmd.ps1`.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::Error;
use crate::shell::cmd::remote_argument;
use winshell_text::CodePages;

pub fn argument(
    command: &str,
    keeps_state: bool,
    pages: Option<CodePages>,
) -> Result<Vec<u8>, Error> {
    let argument = remote_argument(command, keeps_state, pages)
        .map_err(|error| Error::InvalidCommand(error.to_string()))?;
    let fields: Vec<&[u8]> = argument.split(|&byte| byte == 0).collect();
    let [line, variables @ .., batch] = &fields[..] else { return Ok(argument) };
    let line = String::from_utf8_lossy(line);
    let (line, keep) = line.split_once("||set _WFAILED").map_or((&*line, ""), |it| (it.0, "keep"));
    let batch = BASE64_STANDARD.encode(batch);
    Ok([&[keep.as_bytes(), line.as_bytes(), batch.as_bytes()], variables].concat().join(&0))
}
