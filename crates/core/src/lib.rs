//! The core of dsh-winshell. A module imports only those declared after it.

pub mod cli;

pub mod tools;

pub mod local;

pub mod remote;

pub mod uuyc;

pub mod job;

pub mod files;

pub mod shell;

pub mod process;
