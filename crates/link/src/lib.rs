//! The controller's end of the protocol that reaches a device through a keyboard and a sampled
//! screen. It has no I/O and no clock: its driver hands it rows, asks it what to type, and tells it
//! the time. The scripts in `helper/` are the other end, and docs/remote-link.md describes both.
//!
//! A [`Link`] carries messages for as long as one terminal lasts. A [`Client`] carries jobs from
//! one link to the next.

mod channels;
mod client;
mod downlink;
mod files;
mod frame;
mod input;
mod job;
mod link;
mod message;
mod output;
#[cfg(test)]
mod simulation;
mod uplink;

pub use channels::{CONTROL, Channel, Ticket};
pub use client::{Client, JobKey, ReadyHelper};
pub use files::{HelperFile, Installed, Needs, short_hash};
pub use frame::{PIECE, WRITE_LIMIT, check};
pub use input::Input;
pub use job::{Job, Order, Reading, SessionUse};
pub use link::Link;
pub use message::{End, Ready, Reply, Request, Verdict};
pub use output::{Ends, Piece};
