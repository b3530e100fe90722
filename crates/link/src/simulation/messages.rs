//! One link against a helper that echoes each request.

use std::collections::BTreeMap;
use std::time::Duration;

use fastrand::Rng;

use super::wire::{Terminal, Wire};
use crate::{CONTROL, Channel, Link, PIECE, Request, WRITE_LIMIT, check};

const RUNS: u64 = 10_000;
const BASE64: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=:,";
const SCRIPT: &[u8] = b"        $ab.C(){}[]'-=,!:#`";

/// Some requests have answers of many screens.
fn answer(channel: Channel, request: &str) -> String {
    format!("{channel}:{}", request.repeat(if request.len().is_multiple_of(7) { 40 } else { 1 }))
}

fn by_channel(
    messages: impl IntoIterator<Item = (Channel, String)>,
) -> BTreeMap<Channel, Vec<String>> {
    let mut channels = BTreeMap::<_, Vec<_>>::new();
    for (channel, message) in messages {
        channels.entry(channel).or_default().push(message);
    }
    channels
}

fn simulate(seed: u64) {
    let random = &mut Rng::with_seed(seed);
    let wire = match Wire::random(random) {
        wire if seed % 10 > 1 => wire,
        wire => wire.like_reference(if seed % 10 == 1 { 10 } else { 1 }),
    };
    let text = |random: &mut Rng, alphabet: &[u8], length| -> String {
        (0..length).map(|_| char::from(alphabet[random.usize(..alphabet.len())])).collect()
    };
    let pieces: Vec<_> = (0..random.u32(..4)).map(|_| text(random, SCRIPT, PIECE)).collect();
    let (mut terminal, mut link) = Terminal::open(Duration::ZERO, &wire, &pieces);
    let (mut unsent, mut sent, mut ran, mut received) = (random.u32(1..6), vec![], vec![], vec![]);

    terminal.helper.send(CONTROL, "0:hello");

    for tick in 0.. {
        let now = wire.tick * tick;
        assert!(!link.is_dead(now) && tick < 20_000, "seed {seed} is stuck at {now:?}: {wire:?}");
        if unsent > 0 && random.u8(..4) == 0 {
            let (channel, length) = (random.u32(..3), random.usize(1..400));
            let id = text(random, BASE64, length);
            sent.push((link.send(channel, &Request::Watch(&id)), channel, format!("watch:{id}")));
            unsent -= 1;
        }
        if random.u8(..30) == 0 {
            sent.pop_if(|(ticket, ..)| link.withdraw(*ticket));
        }
        let frame = terminal.tick(now, random, |now| link.transmit(now));
        while let Some((channel, request)) = terminal.helper.requests.pop_front() {
            terminal.helper.send(channel, &answer(channel, &request));
            ran.push((channel, request));
        }
        link.on_pieces(now + wire.tick, |number| frame.receipts.contains(&number));
        for row in frame.rows {
            link.on_row(now + wire.tick, &row);
        }
        received.extend(std::iter::from_fn(|| link.receive()));

        let delivered = sent.iter().filter(|(ticket, ..)| link.is_delivered(*ticket)).count();
        assert!(delivered <= ran.len(), "seed {seed} claims a delivery too soon");
        if unsent == 0 && delivered == sent.len() && received.len() > sent.len() && !link.is_busy()
        {
            break;
        }
    }
    // The halves of two pieces can add up to the right length. The file's hash catches that.
    assert!(terminal.helper.pieces.values().eq(&pieces) || wire.loses_keys(), "seed {seed}");
    let requests: Vec<_> =
        sent.into_iter().map(|(_, channel, request)| (channel, request)).collect();
    let answers = requests.iter().map(|(channel, request)| (*channel, answer(*channel, request)));
    received.remove(received.iter().position(|message| message == "0:hello").unwrap());
    let received = received.into_iter().map(|answer| (answer[..1].parse().unwrap(), answer));
    assert_eq!(by_channel(received), by_channel(answers), "seed {seed}");
    assert_eq!(by_channel(ran), by_channel(requests), "seed {seed}: each runs once, in order");
}

#[test]
fn every_message_arrives_once_and_exactly() {
    (0..RUNS).for_each(simulate);
}

#[test]
fn silence_is_noticed() {
    let mut link = Link::new(Duration::ZERO, &[], Duration::from_millis(300), WRITE_LIMIT);
    let status = format!(",0,0,0,{}", check('<', ",0,0,0,"));
    assert!(link.on_row(Duration::ZERO, &status));
    let at = Duration::from_secs;
    assert!(!link.is_dead(at(20)) && link.is_dead(at(21)));
}
