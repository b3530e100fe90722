//! A stream's bytes to bounded, tidy text. Local and remote output both pass through here.

mod capture;
mod clixml;
mod tidy;

pub use capture::{Capture, Captured, STREAM_CAP};

use winshell_text::{DecodeOptions, Decoded, Encoding, Excerpt};

const PRIOR_SAMPLE: usize = 16 * 1024;

/// One stream as the model reads it.
#[derive(Debug, Default)]
pub struct Text {
    pub text: String,
    /// Empty when the stream was.
    pub encodings: Vec<Encoding>,
    pub lossy: bool,
    pub binary: bool,
    /// Bytes missing from the middle.
    pub omitted: u64,
}

impl Text {
    pub fn new(captured: Captured, options: DecodeOptions) -> Self {
        let Captured { mut head, tail, omitted } = captured;
        let length = (head.len() + tail.len()) as u64 + omitted;
        if length == 0 {
            return Self::default();
        }
        let start = hex::encode(&head[..head.len().min(32)]);
        let (decoded, omitted) = if omitted == 0 {
            head.extend(tail);
            (winshell_text::decode(&head, options), 0)
        } else {
            decode_around_gap(head, tail, length, options)
        };
        if decoded.binary && options.encoding.is_none() {
            let text = format!("[binary data: {length} bytes, starting {start}]\n");
            return Self { text, binary: true, ..Self::default() };
        }
        let Decoded { text, encodings, lossy, .. } = decoded;
        Self { text: tidy::tidy(text), encodings, lossy, binary: false, omitted }
    }
}

/// Both ends of a stream of `length` bytes, joined by a marker, and how many bytes it stands for.
fn decode_around_gap(
    head: Vec<u8>,
    tail: Vec<u8>,
    length: u64,
    options: DecodeOptions,
) -> (Decoded, u64) {
    let decode_start = |bytes: &[u8]| {
        winshell_text::decode_excerpt(
            Excerpt { bytes, ends_cut: true, ..Excerpt::default() },
            options,
        )
    };
    // The tail takes its prior from a sample, so that it need not wait for the head.
    let earlier = &decode_start(&head[..head.len().min(PRIOR_SAMPLE)]).0.encodings;
    let offset = length - tail.len() as u64;
    let ((mut whole, head_used), (end, tail_used)) = std::thread::scope(|scope| {
        let end = scope.spawn(move || {
            let end = Excerpt { bytes: &tail, offset, starts_cut: true, ends_cut: false, earlier };
            winshell_text::decode_excerpt(end, options)
        });
        let start = decode_start(&head);
        drop(head);
        (start, end.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    });

    let omitted = offset + tail_used.start as u64 - head_used.end as u64;
    let line_end = if whole.text.ends_with('\n') { "" } else { "\n" };
    whole.text.extend([line_end, &format!("[... {omitted} bytes omitted ...]\n"), &end.text]);
    whole.lossy |= end.lossy;
    whole.binary &= end.binary || end.text.is_empty();
    for encoding in end.encodings {
        if !whole.encodings.contains(&encoding) {
            whole.encodings.push(encoding);
        }
    }
    (whole, omitted)
}
