//! A background job, as the shim hands it to dsh's registry.

use napi::Result;
use napi_derive::napi;
use serde_json::{Value, to_value};

use winshell_core::tools::jobs::Reader;

#[napi]
pub struct JobReader(pub(super) Reader);

#[napi]
impl JobReader {
    #[napi]
    pub fn cancel(&self, reason: Option<String>) {
        self.0.cancel(reason.as_deref());
    }

    #[napi(catch_unwind)]
    pub fn read(&self) -> String {
        self.0.read()
    }

    #[napi]
    pub async fn settled(&self) -> Result<Value> {
        Ok(to_value(self.0.settled().await)?)
    }

    #[napi]
    pub async fn next_update(&self) -> Result<Value> {
        Ok(to_value(self.0.next_update().await)?)
    }
}
