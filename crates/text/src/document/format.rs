//! How a whole text is saved, and how users name that.

use std::fmt;

use super::{Refusal, is_wide};
use crate::{Encoding, UnknownLabel};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub encoding: Encoding,
    pub bom: bool,
}

impl Format {
    pub const PLAIN: Self = Self::bare(Encoding::UTF_8);

    pub const fn bare(encoding: Encoding) -> Self {
        Self { encoding, bom: false }
    }

    /// The bytes of a file that holds `text`. They are checked to decode to it again.
    pub fn encode(self, text: &str) -> Result<Vec<u8>, Refusal> {
        let bytes = encode(self.encoding, text)?;
        Ok(if self.bom { [self.mark(), &bytes].concat() } else { bytes })
    }

    pub(super) fn mark(self) -> &'static [u8] {
        self.encoding.bom().filter(|_| self.bom).unwrap_or_default()
    }
}

impl fmt::Display for Format {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}{}", self.encoding, if self.bom { " with BOM" } else { "" })
    }
}

/// An encoding as a user names it: `gbk`, `utf-8-bom`, `utf8NoBOM`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label {
    pub encoding: Encoding,
    /// `None` if the name does not say.
    pub bom: Option<bool>,
}

impl Label {
    pub fn parse(label: &str) -> Result<Self, UnknownLabel> {
        const SUFFIXES: [(&str, bool); 6] = [
            ("nobom", false),
            ("withoutbom", false),
            ("withbom", true),
            ("bom", true),
            ("withsignature", true),
            ("sig", true),
        ];
        let letters = label.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        let marked = SUFFIXES.iter().find_map(|&(suffix, bom)| {
            let encoding = Encoding::for_label(letters.strip_suffix(suffix)?).ok()?;
            encoding.is_unicode().then_some(Self { encoding, bom: Some(bom) })
        });
        marked.map_or_else(|| Ok(Self { encoding: Encoding::for_label(label)?, bom: None }), Ok)
    }

    /// Windows programs know UTF-16 and UTF-32 only by their BOM, so these get one by default.
    pub fn format(self) -> Format {
        Format { encoding: self.encoding, bom: self.bom.unwrap_or(is_wide(self.encoding)) }
    }
}

pub(super) fn encode(encoding: Encoding, text: &str) -> Result<Vec<u8>, Refusal> {
    encoding.encode(text).ok_or_else(|| {
        let character = encoding.first_lacking(text);
        Refusal::Lacks { encoding, character: character.unwrap_or(char::REPLACEMENT_CHARACTER) }
    })
}
