//! Spaces out the opening of terminals, which UU Remote limits at a rate that it does not publish.

use std::sync::Mutex;
use std::time::Duration;

use tokio::time::{Instant, sleep_until};

use super::lock;

const FIRST_SPACING: Duration = Duration::from_millis(600);
const WIDEST_SPACING: Duration = Duration::from_secs(4);

#[derive(Debug, Default)]
pub struct Pacer(Mutex<Pace>);

#[derive(Debug, Default)]
struct Pace {
    next_turn: Option<Instant>,
    refusals: u32,
}

impl Pacer {
    pub async fn turn(&self) {
        let turn = {
            let Pace { next_turn, refusals } = &mut *lock(&self.0);
            let turn = next_turn.map_or(Instant::now(), |turn| turn.max(Instant::now()));
            *next_turn = Some(turn + (FIRST_SPACING * (1 + *refusals)).min(WIDEST_SPACING));
            turn
        };
        sleep_until(turn).await;
    }

    /// For when the limit has been hit.
    pub fn slow_down(&self) {
        lock(&self.0).refusals += 1;
    }
}
