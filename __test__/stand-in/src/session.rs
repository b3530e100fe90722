//! A remote shell behind a screen of fixed size, with no scrollback.

use std::io::{Read, Write};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;

use anyhow::{Context, Result};
use portable_pty::{ChildKiller, CommandBuilder, PtySize};

use crate::call::Event;
use crate::processes::Family;
use crate::settings::{Device, Link, Platform};
use crate::world::{self, lock};

/// The last is what `clear` writes on some systems.
const CLEARS: [&[u8]; 3] = [b"\x1b[2J", b"\x1b[3J", b"\x1b[H\x1b[J"];

pub struct Session {
    pub id: u64,
    pub device: String,
    pub shell: String,
    pub created_ms: u64,
    pub family: Family,
    /// On Windows nothing outlives its terminal. Under tmux, what has left the terminal does.
    ends_its_processes: bool,
    pub keys: Sender<Vec<u8>>,
    state: Mutex<State>,
}

pub struct State {
    pub name: String,
    pub terminal: vt100::Parser<Queries>,
    /// How often the shell has written, and how often it has cleared the screen.
    pub writes: u64,
    pub clears: u64,
    /// The attached CLI's process id, and its events.
    pub client: Option<(u32, Sender<Event>)>,
    pub exit_code: Option<i32>,
    pub was_killed: bool,
    killer: Box<dyn ChildKiller + Send + Sync>,
}

/// Answers the shell's questions on the remote side, as the real multiplexer does.
pub struct Queries {
    keys: Sender<Vec<u8>>,
}

impl vt100::Callbacks for Queries {
    fn unhandled_csi(
        &mut self,
        screen: &mut vt100::Screen,
        _: Option<u8>,
        _: Option<u8>,
        params: &[&[u16]],
        action: char,
    ) {
        if action == 'n' && params == [[6]] {
            let (row, column) = screen.cursor_position();
            let column = (column + 1).min(screen.size().1.get());
            let _ = self.keys.send(format!("\x1b[{};{column}R", row + 1).into_bytes());
        }
    }
}

impl Session {
    pub fn start(
        id: u64,
        name: String,
        device: &Device,
        shell: &str,
        mut command: CommandBuilder,
        link: &Link,
    ) -> Result<Arc<Self>> {
        let size =
            PtySize { rows: link.rows.get(), cols: link.columns.get(), ..PtySize::default() };
        let pty = portable_pty::native_pty_system().openpty(size)?;
        let family = Family::new()?;
        let (variable, mark) = family.mark();
        command.env(variable, mark);
        let mut child = pty.slave.spawn_command(command)?;
        // The shell joins its family by itself too, and may have come first.
        let _ = family.adopt(child.process_id().context("the shell has no process id")?);
        let (output, mut input) = (pty.master.try_clone_reader()?, pty.master.take_writer()?);
        let (keys, typed) = mpsc::channel::<Vec<u8>>();
        let queries = Queries { keys: keys.clone() };
        let session = Arc::new(Self {
            id,
            device: device.id.clone(),
            ends_its_processes: device.platform == Platform::Windows,
            shell: shell.to_owned(),
            created_ms: world::epoch_ms(),
            family,
            keys,
            state: Mutex::new(State {
                name,
                terminal: vt100::Parser::new_with_callbacks(link.rows, link.columns, 0, queries),
                writes: 0,
                clears: 0,
                client: None,
                exit_code: None,
                was_killed: false,
                killer: child.clone_killer(),
            }),
        });
        // A shell that doesn't read must not hold up the link.
        thread::spawn(move || typed.iter().try_for_each(|bytes| input.write_all(&bytes)));
        let (shown, ended) = (session.clone(), session.clone());
        thread::spawn(move || shown.show(output));
        thread::spawn(move || {
            let code = child.wait().map_or(1, |status| status.exit_code().cast_signed());
            ended.state().exit_code = Some(code);
            if ended.ends_its_processes {
                ended.family.kill();
            }
            drop(pty);
        });
        Ok(session)
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    /// Ends the terminal, and takes its row off the list.
    pub fn kill(&self) {
        let mut state = self.state();
        state.was_killed = true;
        if self.ends_its_processes {
            drop(state);
            self.family.kill();
        } else if state.exit_code.is_none() {
            let _ = state.killer.kill();
        }
    }

    fn show(&self, mut output: impl Read) {
        let mut buffer = [0; 8192];
        while let Ok(count @ 1..) = output.read(&mut buffer) {
            let bytes = &buffer[..count];
            let cleared =
                CLEARS.iter().any(|clear| bytes.windows(clear.len()).any(|part| part == *clear));
            let mut state = self.state();
            state.terminal.process(bytes);
            state.writes += 1;
            state.clears += u64::from(cleared);
        }
    }
}
