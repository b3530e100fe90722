//! What the CLI and the server say to each other: one JSON value a line, over loopback.

use std::io::{self, BufRead, BufReader, Read, Write};

use serde::{Deserialize, Serialize, de::DeserializeOwned};

/// The file, beside the binary, that holds the server's [`Address`].
pub const ADDRESS_FILE: &str = "server.json";

#[derive(Serialize, Deserialize)]
pub struct Address {
    pub port: u16,
    /// Keeps other users of the machine away from the shells.
    pub token: String,
}

/// Follows the token, in the first line of a connection.
#[derive(Serialize, Deserialize)]
pub enum Greeting {
    Call(Invocation),
    CreateProcess(crate::wmi::Creation),
}

#[derive(Serialize, Deserialize)]
pub struct Invocation {
    pub argv: Vec<String>,
    /// Names only.
    pub env: Vec<String>,
    pub cwd: String,
    pub pid: u32,
    pub console: bool,
}

/// One read of the CLI's stdin. No bytes means its end.
#[derive(Serialize, Deserialize)]
pub struct Input {
    pub bytes: Vec<u8>,
    pub starts_burst: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Order {
    Stdout(String),
    Stderr(String),
    /// Put the console, if any, in raw mode and forward stdin.
    ReadInput,
    Exit(i32),
}

pub fn send(mut to: impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    to.write_all(&line)
}

/// Ends at the first line that can't be read.
pub fn messages<T: DeserializeOwned>(from: impl Read) -> impl Iterator<Item = T> {
    BufReader::new(from).lines().map_while(|line| serde_json::from_str(&line.ok()?).ok())
}
