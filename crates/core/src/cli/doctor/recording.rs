//! A terminal's traffic, saved for a bug report: one JSON event a line.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use memchr::memmem;
use serde::{Deserialize, Serialize};

use crate::remote::{self, Recorder, Replay, Traffic};

/// A shorter secret turns up by chance inside frames, which masking would break.
const DISTINCTIVE_LENGTH: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Opened,
    Typed,
    Shown,
}

#[derive(Serialize, Deserialize)]
struct Entry<Text> {
    ms: u128,
    event: Kind,
    text: Text,
}

#[derive(Default)]
pub struct Recording(Arc<Mutex<Vec<Entry<Vec<u8>>>>>);

impl Recording {
    pub fn recorder(&self) -> Recorder {
        let (events, start) = (self.0.clone(), Instant::now());
        Arc::new(move |traffic| {
            let (event, bytes) = match traffic {
                Traffic::Opened => (Kind::Opened, &[][..]),
                Traffic::Typed(text) => (Kind::Typed, text.as_bytes()),
                Traffic::Shown(bytes) => (Kind::Shown, bytes),
            };
            let event = Entry { ms: start.elapsed().as_millis(), event, text: bytes.into() };
            events.lock().unwrap_or_else(PoisonError::into_inner).push(event);
        })
    }

    /// The file's text, with every one of `secrets` masked.
    pub fn finish(self, secrets: &[String]) -> String {
        let events = std::mem::take(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner));
        // A secret or a character may straddle two events, so each direction is one stream.
        let mut streams = [Kind::Opened, Kind::Typed, Kind::Shown].map(|kind| {
            let of_kind = events.iter().filter(|event| event.event == kind);
            let mut bytes: Vec<u8> = of_kind.flat_map(|event| &event.text).copied().collect();
            mask(&mut bytes, secrets);
            (bytes.into_iter(), encoding_rs::UTF_8.new_decoder_without_bom_handling())
        });
        let mut file = String::new();
        for Entry { ms, event, text: original } in events {
            let (stream, decoder) = &mut streams[event as usize];
            let masked: Vec<u8> = stream.take(original.len()).collect();
            let mut text = String::with_capacity(3 * masked.len() + 4);
            let _ = decoder.decode_to_string(&masked, &mut text, false);
            file += &serde_json::to_string(&Entry { ms, event, text }).expect("plain data");
            file.push('\n');
        }
        file
    }
}

fn mask(bytes: &mut [u8], secrets: &[String]) {
    let lower_case = bytes.to_ascii_lowercase();
    for secret in secrets.iter().filter(|secret| !secret.is_empty()) {
        for start in memmem::find_iter(&lower_case, &secret.to_ascii_lowercase()) {
            let end = start + secret.len();
            let ends_word = !lower_case.get(end).is_some_and(u8::is_ascii_alphanumeric);
            if ends_word || secret.len() >= DISTINCTIVE_LENGTH || !secret.is_ascii() {
                bytes[start..end].fill(b'*');
            }
        }
    }
}

/// Runs a recording through the screen and the frame parser.
pub fn replay(file: &str) -> serde_json::Result<Replay> {
    let events =
        serde_json::Deserializer::from_str(file.trim_start_matches('\u{feff}')).into_iter();
    let events: Vec<Entry<String>> = events.collect::<Result<_, _>>()?;
    Ok(remote::replay(events.iter().map(|Entry { event, text, .. }| match event {
        Kind::Opened => Traffic::Opened,
        Kind::Typed => Traffic::Typed(text),
        Kind::Shown => Traffic::Shown(text.as_bytes()),
    })))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_masked_wherever_the_stream_was_cut() {
        let shown = "连接 书房PC (AEAW1234) 成功".as_bytes();
        for cut in 0..shown.len() {
            let recording = Recording::default();
            let record = recording.recorder();
            [&shown[..cut], &shown[cut..]].map(Traffic::Shown).into_iter().for_each(&*record);
            let file = recording.finish(&["书房pc".into(), "aeaw1234".into()]);
            let text = |line| serde_json::from_str::<Entry<String>>(line).unwrap().text;
            assert_eq!(file.lines().map(text).collect::<String>(), "连接 ******** (********) 成功");
        }
    }
}
