//! The process that the product starts. It only relays between its streams and the server.

use std::net::{Ipv4Addr, TcpStream};
use std::path::Path;
use std::time::{Duration, Instant};
use std::{env, fs, process, thread};

use anyhow::Result;

use crate::console::{self, Console};
use crate::wire::{self, Address, Greeting, Input, Invocation, Order};

/// Writes closer together than this are one burst, unless they keep to the safe rate.
const BURST_GAP: Duration = Duration::from_millis(4);
/// 64 bytes each 10 ms is known to get through.
const SAFE_BYTES_PER_SECOND: u128 = 6400;

pub fn run(home: &Path, argv: Vec<String>) -> Result<i32> {
    let mut console = Console::open();
    let Ok((server, token)) = connect(home) else {
        // The real CLI says this too, when it is copied out of its folder.
        console.stderr("Error: Main application is not running\n")?;
        return Ok(2);
    };
    let invocation = Invocation {
        argv,
        env: env::vars_os().map(|(name, _)| name.to_string_lossy().into_owned()).collect(),
        cwd: env::current_dir()?.display().to_string(),
        pid: process::id(),
        console: console.is_interactive(),
    };
    wire::send(&server, &(token, Greeting::Call(invocation)))?;
    for order in wire::messages(&server) {
        match order {
            Order::Stdout(text) => console.stdout(&text)?,
            Order::Stderr(text) => console.stderr(&text)?,
            Order::ReadInput => {
                console.make_raw()?;
                let server = server.try_clone()?;
                thread::spawn(move || forward_input(&server));
            }
            Order::Exit(code) => return Ok(code),
        }
    }
    Ok(99)
}

fn connect(home: &Path) -> Result<(TcpStream, String)> {
    let address: Address = serde_json::from_slice(&fs::read(home.join(wire::ADDRESS_FILE))?)?;
    let server = TcpStream::connect((Ipv4Addr::LOCALHOST, address.port))?;
    server.set_nodelay(true)?;
    Ok((server, address.token))
}

fn forward_input(server: &TcpStream) {
    let (mut last_read, mut burst_start, mut burst_length) = (Instant::now(), Instant::now(), 0);
    loop {
        let bytes = console::read_input().unwrap_or_default();
        let safe_length = burst_start.elapsed().as_micros() * SAFE_BYTES_PER_SECOND / 1_000_000;
        let starts_burst = last_read.elapsed() >= BURST_GAP || burst_length <= safe_length;
        last_read = Instant::now();
        if starts_burst {
            (burst_start, burst_length) = (last_read, 0);
        }
        burst_length += bytes.len() as u128;
        let input = Input { bytes, starts_burst };
        if wire::send(server, &input).is_err() || input.bytes.is_empty() {
            return;
        }
    }
}
