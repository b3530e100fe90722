//! How a command is handed to each shell, on this PC or on a device.

pub mod cmd;
pub mod input;
pub mod powershell;
