//! Codecs, the text model, detection and repair. No I/O.

mod bulk;
mod catalog;
mod code_pages;
mod codec;
mod decode;
mod detect;
mod model;
mod page;
mod repair;
#[cfg(test)]
mod tests;
mod text;
mod widen;

pub use catalog::{Encoding, UnknownLabel};
pub use code_pages::CodePages;
pub use decode::{DecodeOptions, Decoded, Excerpt, decode, decode_excerpt, decode_to_utf16};
pub use repair::{Alternative, Repair, RepairOptions, Step, looks_misdecoded, repair};
pub use widen::widen;
