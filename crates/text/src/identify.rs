//! The one encoding of a whole file.

use std::ops::Range;

use crate::detect::Plan;
use crate::{CodePages, DecodeOptions, Encoding, Excerpt};

/// What makes an encoding likely for a file, before its bytes are looked at.
#[derive(Clone, Copy, Debug, Default)]
pub struct FilePriors<'a> {
    pub code_pages: Option<CodePages>,
    /// The file is in the console's page rather than the ANSI one, as a batch file is.
    pub prefer_oem: bool,
    /// The encodings of the files around it, one entry a file.
    pub neighbours: &'a [Encoding],
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    /// UTF-8 for plain ASCII. For a mixed file, that of most of it.
    pub encoding: Encoding,
    pub bom: bool,
    /// An encoding that gives other text, and is nearly as likely.
    pub rival: Option<Encoding>,
    pub condition: Condition,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Condition {
    Sound,
    /// Some bytes are malformed. The characters around them are where they seem to be.
    StrayBytes,
    /// UTF-16 whose line ends were converted as if it were bytes, which shifts its characters.
    Misaligned,
    /// The runs in order. They cover every byte but those of byte order marks.
    Mixed(Vec<(Range<usize>, Encoding)>),
    Binary,
}

pub fn identify(bytes: &[u8], priors: FilePriors<'_>) -> Identity {
    let options = DecodeOptions { encoding: None, code_pages: priors.code_pages };
    let plan = Plan::new(Excerpt { bytes, ..Excerpt::default() }, options);
    let longest = plan.runs.iter().max_by_key(|run| run.bytes.len());
    let encoding = longest.map_or(Encoding::UTF_8, |run| run.encoding);
    let condition = if plan.binary {
        Condition::Binary
    } else if plan.runs.iter().any(|run| run.encoding != encoding) {
        Condition::Mixed(plan.runs.iter().map(|run| (run.bytes.clone(), run.encoding)).collect())
    } else if encoding.decode(bytes).1 {
        Condition::StrayBytes
    } else {
        Condition::Sound
    };
    let bom = encoding.bom().is_some_and(|bom| bytes.starts_with(bom));
    Identity { encoding, bom, rival: None, condition }
}
