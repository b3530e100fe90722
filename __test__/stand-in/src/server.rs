//! The long-lived process. It serves CLIs on loopback, and obeys the test on its stdin.

use std::cell::Cell;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufRead, BufReader};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::Path;
use std::sync::{Arc, mpsc};
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::call::{Call, Event};
use crate::failure::Failure;
use crate::wire::{self, Address, Greeting, Order};
use crate::world::{ScriptedFailure, World};
use crate::{commands, device, processes, wmi};

pub const FLAG: &str = "--stand-in-server";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
enum Control {
    Reload {},
    Fail(ScriptedFailure),
    Recover {},
    Cut { device: Option<String>, failure: Option<Failure>, kill: bool },
    Stall { device: Option<String>, outage: bool },
    Resume { device: Option<String> },
    Restart { device: String },
    AddSession { device: String, name: Option<String> },
    Sessions {},
    Processes {},
}

/// Runs until stdin closes, which it does however the test ends.
pub fn run(home: &Path, is_temporary: bool) -> Result<i32> {
    let world = Arc::new(World::new(home)?);
    device::install(home)?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let token = format!("{:x}", RandomState::new().hash_one(home));
    let address = Address { port: listener.local_addr()?.port(), token: token.clone() };
    fs::write(home.join(wire::ADDRESS_FILE), serde_json::to_vec(&address)?)?;
    let served = world.clone();
    thread::spawn(move || {
        for cli in listener.incoming().flatten() {
            let (world, token) = (served.clone(), token.clone());
            thread::spawn(move || serve(world, cli, &token));
        }
    });
    let _ = io::stdin().lines().map_while(Result::ok).try_for_each(|line| {
        let answer = match obey(&world, &line) {
            Ok(value) => json!({ "value": value }),
            Err(error) => json!({ "error": format!("{error:#}") }),
        };
        wire::send(io::stdout(), &answer)
    });
    // The lock stays held, so that no session can start behind our back.
    let state = world.state();
    state.kill_everything(None);
    if is_temporary {
        let _ = fs::remove_dir_all(home);
    }
    std::process::exit(0)
}

fn serve(world: Arc<World>, cli: TcpStream, token: &str) -> Result<()> {
    cli.set_nodelay(true)?;
    let mut reader = BufReader::new(cli.try_clone()?);
    let mut first = String::new();
    reader.read_line(&mut first)?;
    let (given, greeting): (String, Greeting) = serde_json::from_str(&first)?;
    ensure!(given == token, "wrong token");
    // The file may be half written. Whoever writes it reloads it too, and hears of any error.
    let _ = world.reload();
    let invocation = match greeting {
        Greeting::Call(invocation) => invocation,
        Greeting::CreateProcess(creation) => {
            return Ok(wire::send(&cli, &wmi::create(&world, &creation)?)?);
        }
    };
    world.log("call", serde_json::to_value(&invocation)?);

    let (notify, events) = mpsc::channel();
    let inputs = notify.clone();
    thread::spawn(move || {
        let mut events = wire::messages(reader).map(Event::Input).chain([Event::Gone]);
        events.try_for_each(|event| inputs.send(event).ok())
    });
    let settings = world.settings();
    let has_printed = Cell::new(false);
    let call = Call { world, settings, invocation, events, notify, cli, has_printed };
    let code = commands::run(&call).unwrap_or_else(|failure| call.report(&failure));
    call.order(&Order::Exit(code));
    Ok(())
}

fn obey(world: &World, line: &str) -> Result<Value> {
    match serde_json::from_str(line)? {
        Control::Reload {} => world.reload()?,
        Control::Fail(failure) => world.state().script.push(failure),
        Control::Recover {} => world.state().script.clear(),
        Control::Cut { device, failure, kill } => {
            let sessions = world.tell_attached(device.as_deref(), || Event::Cut(failure.clone()));
            for session in sessions.iter().filter(|_| kill) {
                session.kill();
            }
            return Ok(sessions.len().into());
        }
        Control::Stall { device, outage } => {
            if outage {
                let all = || world.settings().devices.iter().map(|it| it.id.clone()).collect();
                let chosen: Vec<_> = device.clone().map_or_else(all, |id| vec![id]);
                world.state().outages.extend(chosen);
            }
            return Ok(world.tell_attached(device.as_deref(), || Event::Stall(true)).len().into());
        }
        Control::Resume { device } => {
            world.state().outages.retain(|id| device.as_ref().is_some_and(|device| id != device));
            return Ok(world.tell_attached(device.as_deref(), || Event::Stall(false)).len().into());
        }
        Control::Restart { device } => {
            world.tell_attached(Some(&device), || Event::Cut(Some(Failure::LinkLost)));
            world.state().kill_everything(Some(&device));
        }
        Control::AddSession { device, name } => {
            let settings = world.settings();
            let device = settings.device(&device).context("no such device")?;
            return Ok(world.start_session(device, name.as_deref(), "cmd")?.id.into());
        }
        Control::Sessions {} => return Ok(describe_sessions(world)),
        Control::Processes {} => return Ok(describe_processes(world)),
    }
    Ok(Value::Null)
}

fn describe_sessions(world: &World) -> Value {
    let sessions = world.state().sessions.clone();
    let described = sessions.iter().map(|session| {
        let state = session.state();
        json!({
            "id": session.id,
            "name": state.name,
            "device": session.device,
            "shell": session.shell,
            "alive": state.exit_code.is_none(),
            "attached": state.client.is_some(),
            "killed": state.was_killed,
            "screen": state.terminal.screen().contents(),
        })
    });
    described.collect()
}

fn describe_processes(world: &World) -> Value {
    let (sessions, detached) = {
        let state = world.state();
        (state.sessions.clone(), state.detached.clone())
    };
    let in_terminals = sessions.iter().map(|it| (Some(it.id), &it.device, &it.family));
    let families = in_terminals.chain(detached.iter().map(|it| (None, &it.device, &it.family)));
    let running = processes::running();
    let described = families.flat_map(|(session, device, family)| {
        family.members(&running).into_iter().map(move |process| {
            let (pid, name) = (process.pid().as_u32(), process.name().to_string_lossy());
            json!({ "session": session, "device": device, "pid": pid, "name": name })
        })
    });
    described.collect()
}
