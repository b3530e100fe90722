//! The text of frames. Each is plain ASCII with a check, and stands alone.

use std::fmt::Write;
use std::ops::RangeInclusive;

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use crate::Channel;

/// The most characters typed at once: longer bursts lose their tails.
pub const WRITE_LIMIT: usize = 216;
/// What `typed` adds to a body.
pub const ENVELOPE: usize = CHECK + 2;
/// Characters in a piece of the helper's first file.
pub const PIECE: usize = WRITE_LIMIT - 5;
const CHECK: usize = 6;

/// 36 bits of SHA-256, the one checksum that every PowerShell has. `direction` keeps an echo of
/// what we typed from passing for an answer.
pub fn check(direction: char, body: &str) -> String {
    let digest = Sha256::new_with_prefix([direction as u8]).chain_update(body).finalize();
    let mut text = BASE64_STANDARD.encode(&digest[..CHECK]);
    text.truncate(CHECK);
    text
}

/// A frame to type. The first dot parts it from the remains of a damaged one. There is no Enter,
/// so a shell would never run it.
pub fn typed(body: &str) -> String {
    format!(".{}{body}.", check('>', body))
}

/// Starts a packet. It names its channel only if that is not the one of the packet before.
pub fn packet_head(number: u32, channel: Option<Channel>) -> String {
    channel.map_or(format!("{number},"), |channel| format!("{number}:{channel},"))
}

/// Plain text for the line that saves the helper's first file, whose hash is checked afterwards.
pub fn piece(number: u32, text: &str) -> String {
    format!("~{number:02}:{text}~")
}

/// Tells the helper what has arrived and how to go on.
#[derive(Debug, Default)]
pub struct Poll {
    pub id: u32,
    /// Every row before this one has arrived.
    pub ack: u32,
    /// Rows from this one on must wait.
    pub limit: u32,
    /// The time that a screenful stays in sight.
    pub pace_ms: u128,
    /// The helper ends after this long without a frame.
    pub lease_ms: u128,
    pub missing: Vec<RangeInclusive<u32>>,
}

impl Poll {
    pub fn frame(&self) -> String {
        let Self { id, ack, limit, pace_ms, lease_ms, missing } = self;
        let mut body = format!(",{id},{ack},{limit},{pace_ms},{lease_ms}");
        for rows in missing {
            let _ = write!(body, ",{},{}", rows.start(), rows.end());
        }
        typed(&body)
    }
}

/// An intact row of the screen.
#[derive(Debug, PartialEq)]
pub enum Row<'a> {
    /// With a channel if that is not the one of the row before.
    Data {
        number: u32,
        channel: Option<Channel>,
        text: &'a str,
    },
    Status(Status),
}

#[derive(Debug, PartialEq)]
pub struct Status {
    /// The last poll whose missing rows have all been painted again.
    pub answered: u32,
    /// Every row before this one has been painted.
    pub painted: u32,
    /// Every packet before this one has arrived, and so have those in `early`.
    pub expected: u32,
    pub early: Vec<u32>,
}

impl<'a> Row<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        line.split(['.', ' ']).find_map(Self::parse_word)
    }

    fn parse_word(line: &'a str) -> Option<Self> {
        // The check changes ends with each lap of the screen.
        let (front, after) = line.split_at_checked(CHECK)?;
        let (before, back) = line.split_at_checked(line.len() - CHECK)?;
        let sealed = |&(body, sum): &(&str, &str)| body.contains(',') && check('<', body) == sum;
        let (body, _) = [(before, back), (after, front)].into_iter().find(sealed)?;
        let (number, text) = body.split_once(',')?;
        if !number.is_empty() {
            let (number, channel) = match number.split_once(':') {
                Some((number, channel)) => (number, Some(channel.parse().ok()?)),
                None => (number, None),
            };
            return Some(Self::Data { number: number.parse().ok()?, channel, text });
        }
        let mut numbers = text.split_terminator(',').map(|number| number.parse().ok());
        Some(Self::Status(Status {
            answered: numbers.next()??,
            painted: numbers.next()??,
            expected: numbers.next()??,
            early: numbers.collect::<Option<_>>()?,
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_counts_with_its_check_at_either_end_and_anything_around_it() {
        let sum = check('<', "7,abc");
        for line in
            [format!("7,abc{sum}."), format!("{sum}7,abc.old"), format!(" x  7,abc{sum} 中")]
        {
            assert_eq!(
                Row::parse(&line),
                Some(Row::Data { number: 7, channel: None, text: "abc" })
            );
        }
    }

    #[test]
    fn any_changed_cell_spoils_a_row() {
        let line = format!(",1,20,3,5,6{}", check('<', ",1,20,3,5,6"));
        let status = Status { answered: 1, painted: 20, expected: 3, early: vec![5, 6] };
        assert_eq!(Row::parse(&line), Some(Row::Status(status)));
        for at in 0..line.len() {
            for cell in [" ", "#", "", "中"] {
                assert_eq!(Row::parse(&format!("{}{cell}{}", &line[..at], &line[at + 1..])), None);
            }
        }
    }

    #[test]
    fn an_echo_is_no_answer() {
        assert_eq!(Row::parse(&typed("0,abc")), None);
    }
}
