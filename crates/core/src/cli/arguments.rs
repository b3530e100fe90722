//! The command line's grammar. Values stay strings: the tools check them, as they do a model's.

use clap::{Parser, Subcommand};
use serde::Serialize;

use super::{run, text};

/// Run commands in any encoding, repair garbled text, and reach other PCs through UU Remote.
#[derive(Parser)]
#[command(name = "dsh-winshell", version, no_binary_name = true, bin_name = "dsh-winshell")]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Print the result's fields as JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// Where uuyc-cli is, if it can't be found
    #[arg(long, global = true, value_name = "PATH")]
    pub cli_path: Option<String>,
}

/// A variant that stands for a tool serialises to that tool's arguments.
#[derive(Subcommand, Serialize)]
#[serde(untagged)]
pub enum Command {
    /// Run a local command and print its output, decoded
    #[serde(skip)]
    Run(run::Options),
    /// Print files or stdin as UTF-8, whatever their encoding
    #[serde(skip)]
    Cat(text::Cat),
    /// Print files or stdin with their garbled text repaired
    #[serde(skip)]
    Repair(text::RepairFiles),
    /// Repair the garbled text of an argument
    #[command(name = "decode_text", alias = "decode-text")]
    DecodeText {
        text: String,
        /// The encoding it was misread as [default: auto]
        #[arg(long)]
        from: Option<String>,
        /// Its real encoding [default: auto]
        #[arg(long)]
        to: Option<String>,
    },
    /// Convert files or folders to another encoding
    #[serde(skip)]
    Convert(super::convert::Options),
    /// Detect the encoding of bytes, given in hexadecimal
    Detect {
        #[arg(required = true)]
        hex: Vec<String>,
    },
    #[command(flatten)]
    Remote(super::remote::Command),
    /// Check this PC's set-up, and with --device a remote PC
    #[serde(skip)]
    Doctor(super::doctor::Doctor),
}

pub fn joined<S: serde::Serializer>(words: &[String], out: S) -> Result<S::Ok, S::Error> {
    out.serialize_str(&words.join(" "))
}
