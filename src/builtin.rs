//! One stream of dsh's own shell, as the shim hands it to dsh in place of dsh's collector.

use napi::bindgen_prelude::{PromiseRaw, Uint8ArraySlice};
use napi::{Env, Result};
use napi_derive::napi;
use serde_json::Value;

use winshell_core::tools::builtin;

#[napi]
pub struct Collector(pub(super) builtin::Collector);

#[napi]
impl Collector {
    #[napi(catch_unwind)]
    pub fn push(&mut self, chunk: Uint8ArraySlice<'_>) {
        self.0.push(&chunk);
    }

    #[napi(catch_unwind)]
    pub fn read_from(&mut self, offset: i64) -> Result<Value> {
        Ok(serde_json::to_value(self.0.read_from(offset.try_into().unwrap_or(0)))?)
    }

    /// Gives a promise if there is a spill file to finish.
    #[napi(catch_unwind)]
    pub fn end<'env>(&mut self, env: &'env Env) -> Result<Option<PromiseRaw<'env, ()>>> {
        let finish = |spill: builtin::RawSpill| {
            env.spawn_future(async {
                // If this fails, the file keeps its raw bytes.
                let _ = tokio::task::spawn_blocking(|| spill.into_text()).await;
                Ok(())
            })
        };
        self.0.end().map(finish).transpose()
    }
}
