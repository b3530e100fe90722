//! The controller against models of the helper and its job host, over a wire with every fault.

mod helper;
mod job_host;
mod jobs;
mod messages;
mod wire;
