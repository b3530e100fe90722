//! The N-API surface: the only code that names napi.

#![allow(clippy::needless_pass_by_value, reason = "napi passes arguments by value")]
#![cfg_attr(test, allow(dead_code, reason = "JavaScript calls it, but not in a test build"))]

mod builtin;
mod cli;
mod dsh;
mod files;
mod jobs;
mod pipes;
mod plugin;
mod text;
mod values;
