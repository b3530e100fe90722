//! A CLI attached to a session: keys go one way, sampled frames the other, each after a delay.

use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::json;

use crate::call::{Call, Event, Outcome};
use crate::downlink::Downlink;
use crate::keyboard::Keyboard;
use crate::painter::Painter;
use crate::session::Session;
use crate::settings::{Dialect, Settings};
use crate::wire::{Input, Order};

/// Keys arrive in packets no closer together than this.
const PACKET_GAP: Duration = Duration::from_millis(4);

struct Link<'a> {
    call: &'a Call,
    session: &'a Session,
    keyboard: Keyboard,
    painter: Painter,
    downlink: Downlink,
    next_sample: Instant,
    writes_seen: u64,
    clears_seen: u64,
    is_typing: bool,
    exit_code: Option<i32>,
}

/// Whatever is still in flight when this returns is lost.
pub fn run(call: &Call, session: &Session, early_input: Vec<u8>) -> Outcome {
    let pid = call.invocation.pid;
    session.state().client = Some((pid, call.notify.clone()));
    let mut rng = Rng::with_seed(call.settings.seed ^ session.id);
    let mut link = Link {
        call,
        session,
        keyboard: Keyboard::new(rng.fork()),
        painter: Painter::new(rng.fork()),
        downlink: Downlink::new(rng.fork()),
        next_sample: Instant::now(),
        writes_seen: 0,
        clears_seen: 0,
        is_typing: false,
        exit_code: None,
    };
    link.keyboard.send(&Input { bytes: early_input, starts_burst: true }, &call.settings);
    if !call.invocation.console {
        // The real stream announces this size too, and doesn't keep to it.
        call.order(&Order::Stdout("\x1b[8;30;120t".into()));
    }
    call.order(&Order::Stdout(format!("\x1b]0;{}\x07", session.shell)));
    let outcome = link.carry();
    session.state().client.take_if(|(holder, _)| *holder == pid);
    outcome
}

impl Link<'_> {
    fn carry(&mut self) -> Outcome {
        let mut is_stalled = self.call.world.state().outages.contains(&self.session.device);
        loop {
            let patience = if is_stalled { Duration::MAX } else { self.until_next_step() };
            let event = self.call.events.recv_timeout(patience);
            let settings = self.call.world.settings();
            match event {
                Ok(Event::Input(input)) => self.keyboard.send(&input, &settings),
                Ok(Event::Stall(true)) => is_stalled = true,
                Ok(Event::Stall(false)) => {
                    is_stalled = false;
                    self.keyboard.resume(&settings);
                    self.downlink.resume(&settings);
                }
                Ok(Event::Cut(Some(failure))) => {
                    self.call.stderr("");
                    return Err(failure);
                }
                Ok(Event::Cut(None) | Event::Gone) => return Ok(1),
                Err(_) => {}
            }
            if !is_stalled {
                self.step(&settings);
            }
            if let Some(code) = self.exit_code.filter(|_| self.downlink.next_arrival().is_none()) {
                return Ok(if self.call.dialect() == Dialect::B { code } else { 0 });
            }
        }
    }

    fn until_next_step(&self) -> Duration {
        let now = Instant::now();
        let key = self.keyboard.next_arrival().map(|due| due.max(now + PACKET_GAP));
        let frame = self.downlink.next_arrival();
        [key, frame].into_iter().flatten().fold(self.next_sample, Instant::min) - now
    }

    fn step(&mut self, settings: &Settings) {
        let now = Instant::now();
        let keys = self.keyboard.arrived(now, &settings.faults);
        if !keys.is_empty() {
            self.is_typing = true;
            // Latin-1, since a packet may end inside a character.
            let bytes: String = keys.iter().copied().map(char::from).collect();
            self.call.world.log("typed", json!({ "session": self.session.id, "bytes": bytes }));
            let _ = self.session.keys.send(keys);
        }
        if now >= self.next_sample {
            let interval = Duration::from_secs(1) / settings.link.frames_per_second.get();
            self.next_sample = (self.next_sample + interval).max(now + interval / 2);
            if self.downlink.has_room() {
                let frame = self.sample(settings);
                self.downlink.send(&frame, settings);
            }
        }
        while let Some(piece) = self.downlink.arrived(now) {
            self.call.order(&Order::Stdout(piece));
        }
    }

    fn sample(&mut self, settings: &Settings) -> String {
        let state = self.session.state();
        let is_typing = std::mem::take(&mut self.is_typing);
        if let Some(code) = state.exit_code {
            let is_news = self.exit_code.replace(code).is_none();
            return if is_news { self.painter.wipe() } else { String::new() };
        }
        if state.writes == self.writes_seen && !self.painter.is_behind {
            return String::new();
        }
        if state.clears != self.clears_seen && !settings.faults.silent_clears {
            self.painter.clear();
        }
        (self.writes_seen, self.clears_seen) = (state.writes, state.clears);
        self.painter.frame(state.terminal.screen(), &settings.faults, is_typing)
    }
}
