//! Seeded edits in every encoding, checked against bytes that are put together by hand.

use fastrand::Rng;

use super::spelling::Characters;
use super::*;

/// A character and one way to spell it.
type Piece = (char, Vec<u8>);

/// What the encoding reads, with every second spelling that the sample meets.
fn alphabet(encoding: Encoding, rng: &mut Rng) -> Vec<Piece> {
    let spell = |c: char| Some((c, encoding.encode(&c.to_string())?));
    let mut pieces: Vec<_> = "ab\\@ é中あ😀".chars().filter_map(spell).collect();
    let twins: [&[u8]; 8] = [
        b"\xfb\xfc",
        b"\xee\xe0",
        b"\x87\x90",
        b"\x81\xe0",
        b"\xa2\xcc",
        b"\xa4\x51",
        b"\xa1\xc1",
        b"\x8f\xa2\xb7",
    ];
    let random = (0..60).map(|_| [rng.u8(0x80..), rng.u8(0x40..)][..rng.usize(1..=2)].to_vec());
    for code in twins.map(<[u8]>::to_vec).into_iter().chain(random) {
        let (text, lossy) = encoding.decode(&code);
        if let ([c], false) = (&text.chars().collect::<Vec<_>>()[..], lossy || *text == *"\u{feff}")
        {
            pieces.push((*c, code));
        }
    }
    pieces
}

fn words(alphabet: &[Piece], rng: &mut Rng) -> (String, Vec<u8>) {
    let pieces: Vec<_> = (0..rng.usize(..6)).map(|_| rng.choice(alphabet).unwrap()).collect();
    (pieces.iter().map(|it| it.0).collect(), pieces.iter().flat_map(|it| it.1.clone()).collect())
}

#[test]
fn a_change_leaves_every_other_byte_alone() {
    for &encoding in Encoding::ALL.iter().filter(|it| !it.name().starts_with("iso-2022")) {
        let mut rng = Rng::with_seed(encoding.index() as u64);
        let alphabet = alphabet(encoding, &mut rng);
        let encode = |text: &str| encoding.encode(text).unwrap();
        for _ in 0..100 {
            let mark = Format { encoding, bom: rng.bool() }.mark();
            let (mut bytes, mut expected) = (mark.to_vec(), mark.to_vec());
            let (mut old, mut new) = (Vec::new(), Vec::new());
            for number in 0..rng.usize(2..8) {
                let end = encode(rng.choice(["\n", "\r\n", "\r\n", "\r\r\n"]).unwrap());
                let (head, tail) = (format!("{number}<"), format!(">{number}"));
                let (word, spelled) = words(&alphabet, &mut rng);
                let (new_head, new_tail) = match rng.u8(..3) {
                    0 => (format!("{number}[["), format!("]{number}")),
                    _ => (head.clone(), tail.clone()),
                };
                bytes.extend([&encode(&head)[..], &spelled, &encode(&tail), &end].concat());
                expected.extend([encode(&new_head), spelled, encode(&new_tail), end].concat());
                old.push(format!("{head}{word}{tail}\n"));
                new.push(format!("{new_head}{word}{new_tail}\n"));
            }
            let document = Document::exactly(&bytes, encoding);
            let edited = document.edit(&old.concat(), &new.concat(), false).unwrap();
            assert_eq!(edited.bytes, expected, "{encoding}: {old:?} to {new:?}");
            assert_eq!((edited.before, edited.after), (old.concat(), new.concat()));
            assert_eq!(document.rewrite(&new.concat()).unwrap().bytes, expected, "{encoding}");
        }
    }
}

#[test]
fn any_edit_gives_what_encoding_the_edited_text_gives() {
    for &encoding in Encoding::ALL {
        let mut rng = Rng::with_seed(encoding.index() as u64);
        let letters = "ab\\\n\néжα中文あ😀".chars();
        let letters: Vec<_> =
            letters.filter(|c| encoding.encode(&c.to_string()).is_some()).collect();
        for _ in 0..300 {
            let end = rng.choice([LineEnd::Lf, LineEnd::CrLf]).unwrap();
            let mut text = |lengths: Range<usize>| -> String {
                (0..rng.usize(lengths)).map(|_| rng.choice(&letters).unwrap()).collect()
            };
            let (whole, old, new) = (text(0..30) + "\n" + &text(0..5), text(1..3), text(0..6));
            let saved = |text: &str| encoding.encode(&end.apply(text)).unwrap();
            let bytes = saved(&whole);
            let document = Document::exactly(&bytes, encoding);
            let expected = match whole.matches(&old).count() {
                0 => Err(Refusal::NotFound),
                count => Ok((saved(&whole.replace(&old, &new)), count)),
            };
            let edited = document.edit(&old, &new, true).map(|it| (it.bytes, it.replacements));
            assert_eq!(edited, expected, "{encoding}: {old:?} to {new:?} in {whole:?}");
            let other = text(0..30);
            assert_eq!(document.rewrite(&other).unwrap().bytes, saved(&other), "{encoding}");
        }
    }
}

#[test]
fn an_edit_among_random_bytes_is_exact() {
    for &encoding in Encoding::ALL.iter().filter(|it| !it.name().starts_with("iso-2022")) {
        let mut rng = Rng::with_seed(encoding.index() as u64);
        let encode = |text: &str| encoding.encode(text).unwrap();
        for _ in 0..200 {
            let noise: Vec<_> = (0..16).map(|_| rng.u8(0x30..)).collect();
            let around = |text| [&noise[..8], &encode(text), &noise[8..]].concat();
            let bytes = around("   old   ");
            let edited = Document::exactly(&bytes, encoding).edit("old", "brand new", false);
            assert_eq!(
                edited.map(|it| it.bytes),
                Ok(around("   brand new   ")),
                "{encoding}: {bytes:x?}"
            );
        }
    }
}

#[test]
fn a_stray_lead_byte_does_not_swallow_new_text() {
    let document = Document::exactly(b"\xd6 old", Encoding::GBK);
    assert_eq!(
        document.edit(" old", "new", false).unwrap_err(),
        Refusal::StrayBytes(Encoding::GBK)
    );
}

#[test]
fn iso_2022_jp_keeps_its_own_escapes() {
    let bytes = b"\x1b$@$\"$$$&\x1b(Jab\x1b(B\n";
    assert_eq!(Characters::new(bytes, Encoding::ISO_2022_JP).count(), 6);
    let edited = Document::exactly(bytes, Encoding::ISO_2022_JP).edit("い", "x", false).unwrap();
    assert_eq!(edited.bytes, b"\x1b$@$\"\x1b(Bx\x1b$@$&\x1b(Jab\x1b(B\n");
}

#[test]
fn each_run_of_a_mixed_file_is_changed_in_its_own_encoding() {
    let bytes = b"one\ntwo \xe4\xb8\xad\n\xff\xfex\0\n\0";
    let mut document = Document::exactly(bytes, Encoding::UTF_8);
    document.identity.condition =
        Condition::Mixed(vec![(0..12, Encoding::UTF_8), (14..18, Encoding::UTF_16LE)]);
    let edit = |old, new| document.edit(old, new, false).map(|it| it.bytes);
    assert_eq!(edit("x", "é").unwrap(), b"one\ntwo \xe4\xb8\xad\n\xff\xfe\xe9\0\n\0");
    assert_eq!(edit("中\nx", "é").unwrap(), b"one\ntwo \xc3\xa9\xff\xfe\n\0");
    assert_eq!(edit("one", "é"), Err(Refusal::Mixed));
}
