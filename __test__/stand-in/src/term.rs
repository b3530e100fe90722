//! `term`: reaching a device, unlocking it, and managing its sessions.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant, UNIX_EPOCH};

use serde_json::json;

use crate::call::{Call, Event, Outcome};
use crate::commands::known_device;
use crate::failure::Failure;
use crate::link;
use crate::session::Session;
use crate::settings::{Device, Dialect, Platform};
use crate::wire::Order;

const STEPS: [(&str, &str); 5] = [
    ("[连接] 初始化连接", "[Connect] Initializing"),
    ("[连接] 建立服务器连接", "[Connect] Contacting the server"),
    ("[连接] 设置远程会话", "[Connect] Setting up the remote session"),
    ("[连接] 同步连接信息", "[Connect] Synchronizing"),
    ("[连接] 优化连接路径", "[Connect] Optimizing the route"),
];
const RULE: &str = "──────────────────────────────────────────────────";
const OUTAGE_POLL: Duration = Duration::from_millis(50);
const PASSWORD_ATTEMPTS: usize = 3;

/// A session is named by its number on A, and by its name on B.
#[derive(Clone, Copy)]
enum Request<'a> {
    New(Option<&'a str>),
    Attach(Option<&'a str>),
    List,
    Has(&'a str),
    Kill(&'a str),
    Rename(&'a str, &'a str),
}

pub fn run(call: &Call) -> Outcome {
    let (device, request) = match call.dialect() {
        Dialect::A => parse_flags(call)?,
        Dialect::B => parse_subcommand(call)?,
        Dialect::M => return window(call),
    };
    let opens = matches!(request, Request::New(_) | Request::Attach(_));
    if opens && call.dialect() == Dialect::B && !call.invocation.console {
        return Err(Failure::NoConsole);
    }
    let usual = if device.platform == Platform::Windows { "powershell" } else { "bash" };
    let shell = call.value("--shell").unwrap_or(usual);
    if !["powershell", "cmd", "zsh", "bash"].contains(&shell) {
        return Err(Failure::Usage(format!("invalid shell '{shell}'")));
    }
    let mut term = Term { call, device, typed: VecDeque::new(), input_ended: false };
    term.reach(opens, shell)?;
    match request {
        Request::New(name) => return term.attach(&*term.create(name, shell)?),
        Request::Attach(key) => return term.attach(&*term.resumable(key)?),
        Request::Has(name) => return Ok(term.has(name)),
        Request::List => term.list(),
        Request::Kill(key) => term.kill(key)?,
        Request::Rename(old, new) => term.rename(old, new)?,
    }
    Ok(0)
}

fn parse_flags(call: &Call) -> Result<(&Device, Request<'_>), Failure> {
    call.allow_options(&[
        "--device-id",
        "--new-session",
        "--session-id",
        "--list-sessions",
        "--kill-session",
        "--shell",
    ])?;
    let device = match (call.value("--device-id"), call.words().as_slice()) {
        (Some(id), ["term"]) => call.settings.device(id).ok_or(Failure::ControlUnavailable)?,
        (None, ["term", name]) => {
            let mut devices = call.settings.devices.iter();
            devices.find(|device| device.name == *name).ok_or(Failure::NoSuchDevice)?
        }
        _ => return Err(Failure::Usage("give one device name or --device-id".into())),
    };
    let request = match (call.value("--kill-session"), call.value("--session-id")) {
        _ if call.has("--list-sessions") => Request::List,
        (Some(id), _) => Request::Kill(id),
        (_, Some(id)) => Request::Attach(Some(id)),
        _ => Request::New(None),
    };
    Ok((device, request))
}

fn parse_subcommand(call: &Call) -> Result<(&Device, Request<'_>), Failure> {
    call.allow_options(&["-d", "--shell", "--json"])?;
    let (request, option) = match call.words()[1..] {
        ["new"] => (Request::New(None), "--shell"),
        ["new", name] => (Request::New(Some(valid_name(name)?)), "--shell"),
        ["attach"] => (Request::Attach(None), "-d"),
        ["attach", name] => (Request::Attach(Some(name)), "-d"),
        ["ls" | "list"] => (Request::List, "--json"),
        ["has", name] => (Request::Has(name), "--json"),
        ["kill", name] => (Request::Kill(name), "--json"),
        ["rename", old, new] => (Request::Rename(old, valid_name(new)?), "--json"),
        _ => return Err(Failure::Usage("unknown term command".into())),
    };
    call.allow_options(&["-d", option])?;
    let id = call.value("-d").ok_or_else(|| Failure::Usage("-d <DEVICE> is required".into()))?;
    Ok((known_device(call, id)?, request))
}

/// Only the names that are known to work.
fn valid_name(name: &str) -> Result<&str, Failure> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
    if (1..=26).contains(&name.len()) && name.bytes().all(is_plain) {
        Ok(name)
    } else {
        Err(Failure::Usage(format!("invalid session name '{name}'")))
    }
}

/// On macOS, `term` only opens and closes a window.
fn window(call: &Call) -> Outcome {
    call.allow_options(&[])?;
    let ["term", "open" | "exit", id] = call.words()[..] else {
        return Err(Failure::Usage("unknown term command".into()));
    };
    call.json(&json!({ "deviceId": known_device(call, id)?.id }));
    Ok(0)
}

struct Term<'a> {
    call: &'a Call,
    device: &'a Device,
    /// Input that came before the terminal was ready.
    typed: VecDeque<u8>,
    input_ended: bool,
}

impl Term<'_> {
    fn say(&self, chinese: &str, english: &str) {
        let faults = &self.call.settings.faults;
        let text = if faults.english { english } else { chinese };
        if faults.progress_on_stdout { self.call.stdout(text) } else { self.call.stderr(text) }
    }

    /// What every `term` call goes through, whatever it is for.
    fn reach(&mut self, opens: bool, shell: &str) -> Result<(), Failure> {
        let Call { world, settings, .. } = self.call;
        self.call.order(&Order::ReadInput);
        if opens && self.call.invocation.console && settings.faults.cursor_query {
            self.query_cursor()?;
        }
        world.admit_term_call(&self.device.id)?;
        if opens {
            self.say("[系统] 进入远程终端功能", "[System] Entering the remote terminal");
        }
        let steps = if opens { &STEPS[..] } else { &STEPS[..2] };
        let count = u32::try_from(steps.len()).expect("there are few steps");
        let pause = Duration::from_millis(settings.link.open_ms) / count;
        for (chinese, english) in steps {
            self.say(chinese, english);
            let until = Instant::now() + pause;
            while Instant::now() < until {
                self.listen(until.saturating_duration_since(Instant::now()))?;
            }
        }
        while world.state().outages.contains(&self.device.id) {
            self.listen(OUTAGE_POLL)?;
        }
        if !world.settings().device(&self.device.id).is_some_and(|device| device.online) {
            return Err(Failure::Offline);
        }
        if let Some(failure) = world.scripted_failure("term", opens.then_some(shell)) {
            return Err(failure);
        }
        if let Some(password) = &self.device.password {
            self.unlock(password)?;
        }
        if self.call.dialect() == Dialect::A {
            world.tell_attached(Some(&self.device.id), || Event::Cut(Some(Failure::Displaced)));
        }
        Ok(())
    }

    fn listen(&mut self, patience: Duration) -> Result<(), Failure> {
        match self.call.events.recv_timeout(patience) {
            Ok(Event::Input(input)) => {
                self.input_ended = input.bytes.is_empty();
                self.typed.extend(input.bytes);
            }
            Ok(Event::Gone) => {
                self.call
                    .world
                    .state()
                    .aborted_opens
                    .insert(self.device.id.clone(), Instant::now());
                return Err(Failure::LinkLost);
            }
            _ => {}
        }
        Ok(())
    }

    /// Waits for ever, as the real CLI does, while stdin is open and silent.
    fn read_until(&mut self, ends: &[u8]) -> Result<String, Failure> {
        while !self.input_ended && !self.typed.iter().any(|byte| ends.contains(byte)) {
            self.listen(Duration::MAX)?;
        }
        let length = self.typed.iter().take_while(|byte| !ends.contains(byte)).count();
        let text: Vec<_> = self.typed.drain(..length).collect();
        if self.typed.pop_front() == Some(b'\r') {
            self.typed.pop_front_if(|next| *next == b'\n');
        }
        Ok(String::from_utf8_lossy(&text).into_owned())
    }

    /// What some pseudoconsoles do before they let a program start.
    fn query_cursor(&mut self) -> Result<(), Failure> {
        self.call.order(&Order::Stdout("\x1b[6n\x1b[?9001h\x1b[?1004h".into()));
        self.read_until(b"R").map(drop)
    }

    fn unlock(&mut self, password: &str) -> Result<(), Failure> {
        let call = self.call;
        call.stderr(
            "[系统] 检测到被控端已锁屏，请输入被控端账户密码验证身份，此过程不会解锁被控端。",
        );
        for _ in 0..PASSWORD_ATTEMPTS {
            call.order(&Order::Stderr("[系统] 请输入被控端解锁密码: ".into()));
            let text = self.read_until(b"\r\n")?;
            call.stderr("");
            if text.is_empty() {
                return Err(Failure::EmptyPassword);
            }
            if call.settings.faults.quoted_passwords {
                return Err(Failure::Text(format!("Error: did not expect {text} here")));
            }
            let accepted = text == password;
            let attempt = json!({ "device": self.device.id, "text": text, "accepted": accepted });
            call.world.log("password", attempt);
            self.say("[系统] 正在解锁...", "[System] Unlocking...");
            if accepted {
                return Ok(());
            }
            call.stderr("[系统] 解锁失败");
        }
        Err(Failure::UnlockAttempts)
    }

    fn sessions(&self) -> Vec<Arc<Session>> {
        let mut sessions = self.call.world.listed_sessions();
        sessions.retain(|session| session.device == self.device.id);
        sessions
    }

    fn find(&self, key: &str) -> Option<Arc<Session>> {
        self.sessions().into_iter().find(|session| match self.call.dialect() {
            Dialect::A => session.id.to_string() == key,
            _ => session.state().name == key,
        })
    }

    fn create(&self, name: Option<&str>, shell: &str) -> Result<Arc<Session>, Failure> {
        if name.is_some_and(|name| self.find(name).is_some()) {
            return Err(Failure::NameTaken);
        }
        let is_windows_shell = matches!(shell, "powershell" | "cmd");
        match self.device.platform {
            Platform::Windows if !is_windows_shell => Err(Failure::BridgeUnavailable),
            Platform::Mac if is_windows_shell => Err(Failure::BridgeUnavailable),
            _ => self
                .call
                .world
                .start_session(self.device, name, shell)
                .map_err(|error| Failure::Text(format!("stand-in: no shell: {error:#}"))),
        }
    }

    fn resumable(&self, key: Option<&str>) -> Result<Arc<Session>, Failure> {
        let session = key.map_or_else(|| self.sessions().pop(), |key| self.find(key));
        let session = session.ok_or(Failure::SessionNotFound)?;
        let state = session.state();
        if state.client.is_some() && self.call.dialect() == Dialect::B {
            return Err(Failure::AlreadyAttached);
        }
        if state.exit_code.is_some() || self.call.settings.faults.lost_detached_sessions {
            return Err(Failure::SessionNotFound);
        }
        drop(state);
        Ok(session)
    }

    fn attach(&self, session: &Session) -> Outcome {
        let call = self.call;
        if !call.invocation.console {
            call.stderr("Warning: Failed to enable VT output for terminal");
        }
        self.say("[系统] 启动终端会话...", "[System] Starting the terminal session...");
        self.say("[连接] 连接成功", "[Connect] Connected");
        call.stderr(RULE);
        self.say(
            "[提示] 输入 'exit' 结束远程会话。",
            "[Tips] Type 'exit' to end the remote session.",
        );
        self.say(
            "[提示] 关闭窗口可断开连接（会话在后台保持活跃）。",
            "[Tips] Close the window to detach (session stays alive in background).",
        );
        call.stderr(RULE);
        let keeps_early_input = call.dialect() == Dialect::A && !call.invocation.console;
        let early = if keeps_early_input { self.typed.clone().into() } else { Vec::new() };
        link::run(call, session, early)
    }

    fn list(&self) {
        let sessions = self.sessions();
        if self.call.dialect() == Dialect::A {
            return self.table(&sessions);
        }
        let (mut items, mut lines) = (Vec::new(), Vec::new());
        for session in &sessions {
            let state = session.state();
            let is_running = self.call.settings.faults.stale_rows || state.client.is_some();
            let status = if is_running { "running" } else { "detached" };
            let created = UNIX_EPOCH + Duration::from_millis(session.created_ms);
            lines.push(format!("{}: {} ({status})", state.name, session.shell));
            items.push(json!({
                "name": state.name,
                "deviceId": self.device.id,
                "deviceName": self.device.name,
                "shell": session.shell,
                "state": status,
                "createdAt": humantime::format_rfc3339_seconds(created).to_string(),
            }));
        }
        self.call.reply(&json!({ "items": items, "total": items.len() }), &lines.join("\n"));
    }

    fn table(&self, sessions: &[Arc<Session>]) {
        if sessions.is_empty() {
            return self.call.stdout("No active sessions.");
        }
        let row = |id: &str, name: &str, rest: &str| {
            if self.call.settings.faults.unnamed_session_table {
                self.call.stdout(&format!("{id}\t{rest}"));
            } else {
                self.call.stdout(&format!("{id}\t{name}\t{rest}"));
            }
        };
        row("SESSION_ID", "NAME", "SHELL\tSTATE\tLAST_ACTIVE");
        for session in sessions {
            let rest = format!("{}\trunning\t{}", session.shell, session.created_ms);
            row(&session.id.to_string(), &session.state().name, &rest);
        }
    }

    fn has(&self, name: &str) -> i32 {
        let session = self.find(name);
        let exists = session.is_some();
        let attachable = session.is_some_and(|session| session.state().client.is_none());
        let data = json!({ "exists": exists, "attachable": attachable });
        self.call.reply(&data, &format!("exists: {exists}"));
        i32::from(!exists)
    }

    fn kill(&self, key: &str) -> Result<(), Failure> {
        let message = match self.find(key) {
            Some(session) => {
                session.kill();
                "Session killed"
            }
            None if self.call.dialect() == Dialect::A => return Err(Failure::SessionNotFound),
            None => "No changes: session not found",
        };
        self.call.reply(&json!({ "message": message }), message);
        Ok(())
    }

    fn rename(&self, old: &str, new: &str) -> Result<(), Failure> {
        if self.find(new).is_some() {
            return Err(Failure::NameTaken);
        }
        new.clone_into(&mut self.find(old).ok_or(Failure::SessionNotFound)?.state().name);
        self.call.reply(&json!({ "name": new }), "Session renamed");
        Ok(())
    }
}
