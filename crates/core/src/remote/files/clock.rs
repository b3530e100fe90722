//! The time limit of a transfer.

use std::time::Duration;

use tokio::time::{Instant, timeout_at};

use super::{FileError, Result};

/// How long after its timeout a call may still wait for its first bytes to move, or for its last
/// answer. Without that, repeating a call with a short timeout would never get further.
const OVERTIME: Duration = Duration::from_mins(2);

#[derive(Clone, Copy)]
pub struct Clock {
    deadline: Instant,
}

impl Clock {
    pub fn start(timeout: Duration) -> Self {
        Self { deadline: Instant::now() + timeout }
    }

    pub fn left(self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    /// `None` if the timeout comes first, which it can't until something has moved.
    pub async fn in_time<T>(
        self,
        has_moved: bool,
        work: impl Future<Output = Result<T>>,
    ) -> Result<Option<T>> {
        if has_moved {
            timeout_at(self.deadline, work).await.ok().transpose()
        } else {
            self.in_overtime(work).await.map(Some)
        }
    }

    pub async fn in_overtime<T>(self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let late = |_| FileError::Interrupted("the device gave no answer in time.".into());
        timeout_at(self.deadline + OVERTIME, work).await.map_err(late)?
    }
}

/// How long `left` takes, if `moved` took `elapsed`.
pub fn estimate(left: u64, moved: u64, elapsed: Duration) -> Duration {
    let millis = elapsed.as_millis() * u128::from(left) / u128::from(moved.max(1));
    Duration::from_millis(millis.try_into().unwrap_or(u64::MAX))
}
