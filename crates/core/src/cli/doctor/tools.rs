//! The doctor uses the tools as a model would.

use serde_json::Value;

use crate::tools::host::Call;
use crate::tools::{Plugin, Tool};

#[derive(Clone, Copy)]
pub struct Tools<'a> {
    pub plugin: &'a Plugin,
    pub call: &'a Call<'a>,
}

/// A tool's result, as fields and as text.
pub struct Reply {
    pub value: Value,
    pub text: String,
}

impl Tools<'_> {
    pub async fn call(self, tool: Tool, arguments: Value) -> Result<Reply, String> {
        let value = self.plugin.execute(tool, self.call, arguments).await;
        let reply = value.and_then(|value| Ok(Reply { text: tool.text(&value)?, value }));
        reply.map_err(|error| error.to_string())
    }
}

impl Reply {
    pub fn stdout(&self) -> &str {
        self.value["stdout"].as_str().unwrap_or_default()
    }

    pub fn stderr(&self) -> &str {
        self.value["stderr"].as_str().unwrap_or_default()
    }

    pub fn exit_code(&self) -> Option<i64> {
        self.value["exitCode"].as_i64()
    }
}
