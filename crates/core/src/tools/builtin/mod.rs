//! Help for dsh's own shell tools, which read every byte as UTF-8.

mod collector;
mod hints;

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::Deserialize;
use serde_json::Value;

pub use collector::{Collector, RawSpill};
pub use hints::BuiltinResult;

use super::config::Config;
use crate::job::Spills;
use crate::process::Stream;
use winshell_text::DecodeOptions;

/// The tools whose results may get a hint.
pub const WATCHED: [&str; 3] = ["bash", "pwsh", "read"];

const SEAM_DIFFERS: &str = "fixBuiltinShell stays off: this dsh's subprocess service is not one that we know. Use encoding_run.";

pub struct BuiltinShell {
    is_wanted: bool,
    seam_differs: AtomicBool,
    /// The agents whose shell has come through us. One on a terminal, as in `minimal`, never does.
    reached: Mutex<HashSet<String>>,
    spills: Spills,
    options: DecodeOptions,
}

/// How dsh asks for a stream to be collected.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Collect {
    max_bytes: usize,
    spill: Option<Box<Collect>>,
}

impl BuiltinShell {
    pub fn new(config: &Config, spills: Spills) -> Self {
        Self {
            is_wanted: config.fix_builtin_shell,
            seam_differs: AtomicBool::new(false),
            reached: Mutex::default(),
            spills,
            options: DecodeOptions { encoding: None, code_pages: config.code_pages },
        }
    }

    fn is_on(&self) -> bool {
        self.is_wanted && !self.seam_differs.load(Ordering::Relaxed)
    }

    /// Falls back to hints. The first time, gives the words for the user.
    pub fn give_up(&self) -> Option<&'static str> {
        (!self.seam_differs.swap(true, Ordering::Relaxed)).then_some(SEAM_DIFFERS)
    }

    /// For stdout and stderr, if the `stdio` of a spawn asks to collect both in a way that we know.
    pub fn collectors(&self, agent: String, stdio: &Value) -> Option<[Collector; 2]> {
        self.reached().insert(agent);
        let [stdout, stderr] = Stream::BOTH.map(|stream| {
            let Collect { max_bytes, spill } = Collect::deserialize(&stdio[stream.name()]).ok()?;
            let limits = (max_bytes, spill.map(|spill| spill.max_bytes as u64));
            Some(Collector::new(stream, limits, self.spills.clone(), self.options))
        });
        Some([stdout?, stderr?]).filter(|_| self.is_on())
    }

    pub fn forget_agent(&self, agent: &str) {
        self.reached().remove(agent);
    }

    fn reached(&self) -> MutexGuard<'_, HashSet<String>> {
        self.reached.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The result's text with one more line, if the model needs help with it.
    pub fn hinted(&self, result: &BuiltinResult) -> Option<String> {
        let agent = result.agent.as_deref().unwrap_or_default();
        result.hinted(self.is_on() && self.reached().contains(agent))
    }
}
