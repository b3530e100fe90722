//! Terminal traffic, for a bug report.

use std::sync::Arc;
use std::time::Duration;

use crate::uuyc::screen::Screen;
use winshell_link::{Link, WRITE_LIMIT};

/// Is never given the password.
pub type Recorder = Arc<dyn Fn(Traffic<'_>) + Send + Sync>;

#[derive(Clone, Copy, Debug)]
pub enum Traffic<'a> {
    /// A new terminal, with an empty screen.
    Opened,
    Typed(&'a str),
    Shown(&'a [u8]),
}

/// What our parsers make of a recording.
#[derive(Debug, Default, PartialEq)]
pub struct Replay {
    /// At the end.
    pub screen: String,
    pub intact_rows: usize,
    /// The helper's messages that came whole, in any version of the protocol.
    pub messages: usize,
}

pub fn replay<'a>(recording: impl IntoIterator<Item = Traffic<'a>>) -> Replay {
    let open = || (Screen::default(), Link::new(Duration::ZERO, &[], Duration::ZERO, WRITE_LIMIT));
    let ((mut screen, mut link), mut replay) = (open(), Replay::default());
    let mut now = Duration::ZERO;
    for traffic in recording {
        match traffic {
            Traffic::Opened => (screen, link) = open(),
            Traffic::Typed(_) => {}
            Traffic::Shown(bytes) => {
                for row in screen.feed(bytes) {
                    // The link accepts only the rows that its polls have allowed.
                    now += Duration::from_secs(1);
                    link.transmit(now);
                    replay.intact_rows += usize::from(link.on_row(now, &row));
                }
            }
        }
        replay.messages += std::iter::from_fn(|| link.receive()).count();
    }
    Replay { screen: screen.text(), ..replay }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;
    use winshell_link::{Reply, check};

    const WORDS: &[&str] = &[
        "0",
        "1",
        "2",
        "98",
        "4294967295",
        "18446744073709551615",
        "-1",
        ",",
        ",",
        ":",
        ":",
        "!",
        ".",
        " ",
        "f",
        "c",
        "h",
        "stopped",
        "M+QCAA==",
        "f:1:0:0:",
        "c:1:0:",
        "中",
        "😀",
        "\u{301}",
        "\r\n",
        "\x1b[",
        "\x1b]0;",
        "\x1b[6n",
        "\x1b[H",
        "\x1b[2J",
        "\x1b[52;160H",
        "65535",
        ";",
        "@",
        "P",
        "X",
        "L",
        "M",
        "b",
        "r",
        "Error:",
    ];

    fn noise(random: &mut Rng) -> String {
        (0..random.usize(..14)).map(|_| WORDS[random.usize(..WORDS.len())]).collect()
    }

    fn painted(body: &str) -> String {
        format!("{body}{}.\r\n", check('<', body))
    }

    #[test]
    fn a_recording_replays_however_it_is_cut() {
        let rows = ["1,0:2:0:0:0!c:1:0:0:M+QCAA==!", "0,h:4641:936:936!f:1:0:", ",0,2,11,"];
        let shown = rows.map(painted).concat();
        for size in 1..shown.len() {
            let replay = replay(shown.as_bytes().chunks(size).map(Traffic::Shown));
            assert_eq!(replay.messages, 3, "in chunks of {size}");
        }
    }

    /// Includes nonsense with a right check, as a device that means harm could send.
    #[test]
    fn no_output_upsets_the_parsers() {
        for seed in 0..300 {
            let random = &mut Rng::with_seed(seed);
            let mut shown = Vec::new();
            for number in 0..20 {
                shown.extend(painted(&format!("{number},{}", noise(random))).bytes());
                shown.extend(painted(&format!(",{}", noise(random))).bytes());
                shown.extend(noise(random).bytes().chain([random.u8(..), b'\r', b'\n']));
                let fields = [(); 6].map(|()| WORDS[random.usize(..7)]).join(":");
                if let Some(Reply::State { end: Some(end), .. }) =
                    Reply::parse(&format!("job:a:{fields}"))
                {
                    assert!(end.sizes[0].checked_add(end.sizes[1]).is_some());
                }
            }
            let replay = replay(shown.chunks(random.usize(50..500)).map(Traffic::Shown));
            assert!(replay.messages <= replay.intact_rows * 14, "seed {seed}");
        }
    }
}
