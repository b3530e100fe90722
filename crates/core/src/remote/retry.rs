//! Whether, when and how to try a terminal again after it has failed to open.

use std::time::Duration;

use tokio::time::Instant;

use super::terminal::{Entrance, OPEN_LIMIT};
use super::{Error, Settings, Target};
use crate::uuyc::Cause;

/// The waits that other wrappers found to clear the rate limit.
const RATE_LIMIT_WAITS: [u64; 3] = [8, 16, 30];
const LONGEST_PAUSE: Duration = Duration::from_secs(8);

pub struct Retries {
    /// The first is the one in use.
    entrances: Vec<Entrance>,
    pause: Duration,
    handshakes: u32,
    rate_limits: usize,
    /// Once a link has been lost: until when anything that may pass is waited out.
    give_up_at: Option<Instant>,
    settings: Settings,
}

impl Retries {
    pub fn first(settings: &Settings, target: &Target) -> Self {
        Self {
            entrances: Entrance::for_device(&target.device).into(),
            pause: Duration::ZERO,
            handshakes: 0,
            rate_limits: 0,
            give_up_at: None,
            settings: settings.clone(),
        }
    }

    pub fn after_loss(settings: &Settings, target: &Target) -> Self {
        Self { give_up_at: Some(Instant::now() + settings.grace), ..Self::first(settings, target) }
    }

    pub fn entrance(&self) -> Entrance {
        self.entrances[0]
    }

    /// Before the next attempt.
    pub fn pause(&self) -> Duration {
        self.pause
    }

    pub fn open_limit(&self) -> Duration {
        let left = self.give_up_at.map(|at| at.saturating_duration_since(Instant::now()));
        left.map_or(OPEN_LIMIT, |left| (left + Duration::from_secs(10)).min(OPEN_LIMIT))
    }

    /// Plans the attempt after one that failed with `error`. False if there is to be none.
    pub fn allow(&mut self, error: &Error, had_connected: bool) -> bool {
        if had_connected && error.cause() == Some(Cause::LinkLost) {
            self.give_up_at.get_or_insert(Instant::now() + self.settings.grace);
        }
        let pause = match error.cause() {
            Some(Cause::RateLimited) => {
                self.rate_limits += 1;
                RATE_LIMIT_WAITS.get(self.rate_limits - 1).copied().map(Duration::from_secs)
            }
            Some(Cause::Handshake | Cause::BridgeUnavailable) => self.after_handshake(),
            _ => None,
        };
        let backoff = (2 * self.pause).clamp(Duration::from_millis(500), LONGEST_PAUSE);
        let is_waited_out =
            error.may_pass() && self.give_up_at.is_some_and(|at| Instant::now() < at);
        pause.or(is_waited_out.then_some(backoff)).map(|pause| self.pause = pause).is_some()
    }

    fn after_handshake(&mut self) -> Option<Duration> {
        if self.handshakes < self.settings.handshake_retries {
            self.handshakes += 1;
            Some(self.settings.handshake_backoff.saturating_mul(self.handshakes))
        } else if self.entrances.len() > 1 {
            self.entrances.remove(0);
            self.handshakes = 0;
            Some(Duration::ZERO)
        } else {
            None
        }
    }
}
