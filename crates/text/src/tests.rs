//! Seeded properties, and excerpts, which JavaScript cannot reach on their own.

use fastrand::Rng;

use super::*;

const CHINESE: &str = "正在复制文件，请稍候。\r\n找不到指定的路径: D:\\项目\\说明.txt\r\n上次登录的用户已经退出。\r\n";
const SAMPLES: &[(&str, Encoding)] = &[
    (CHINESE, Encoding::UTF_8),
    (CHINESE, Encoding::GBK),
    (CHINESE, Encoding::UTF_16LE),
    (CHINESE, Encoding::UTF_16BE),
    (CHINESE, Encoding::UTF_32LE),
    ("构建完成 🎉 全部通过 ✓\n日志已经写入磁盘\n", Encoding::UTF_8),
    ("构建完成 🎉 全部通过 ✓\r\n日志已经写入磁盘\r\n", Encoding::UTF_16LE),
    ("系統找不到指定的檔案。\r\n請稍後再試一次。\r\n", Encoding::CP950),
    ("指定されたファイルが見つかりません。\r\nもう一度お試しください。\r\n", Encoding::CP932),
    ("지정된 파일을 찾을 수 없습니다.\r\n다시 시도하십시오.\r\n", Encoding::CP949),
    ("Не удаётся найти указанный файл.\r\nПовторите попытку.\r\n", Encoding::CP866),
    ("Die Größe der Datei wurde geändert.\r\nBitte später prüfen.\r\n", Encoding::CP850),
];

fn bytes_of(text: &str, encoding: Encoding) -> Vec<u8> {
    encoding.encode(text).unwrap()
}

fn told(encoding: Encoding) -> DecodeOptions {
    DecodeOptions { encoding: Some(encoding), code_pages: None }
}

/// Reads `bytes` as they arrive, in pieces of up to `most`, each read resuming where the last stopped.
fn read_in_pieces(
    bytes: &[u8],
    options: DecodeOptions,
    earlier: &[Encoding],
    most: usize,
    rng: &mut Rng,
) -> String {
    let (mut text, mut at, mut arrived) = (String::new(), 0, 0);
    while at < bytes.len() {
        arrived = bytes.len().min(arrived + rng.usize(1..=most));
        let ends_cut = arrived < bytes.len();
        let excerpt = Excerpt {
            bytes: &bytes[at..arrived],
            offset: at as u64,
            starts_cut: false,
            ends_cut,
            earlier,
        };
        let (decoded, used) = decode_excerpt(excerpt, options);
        text += &decoded.text;
        at += used.end;
    }
    text
}

/// Pieces of real text in any encoding, controls, marks and noise.
fn noise(rng: &mut Rng) -> Vec<u8> {
    let mut bytes = Vec::new();
    for _ in 0..rng.usize(0..6) {
        let (text, encoding) = SAMPLES[rng.usize(..SAMPLES.len())];
        let sample = bytes_of(text, encoding);
        let start = rng.usize(..sample.len());
        match rng.u8(..4) {
            0 => bytes.extend((0..rng.usize(..12)).map(|_| rng.u8(..))),
            1 => bytes.extend((0..rng.usize(..5)).map(|_| b"\0\n\r\x1b\xff\xfe? "[rng.usize(..8)])),
            _ => bytes.extend(&sample[start..rng.usize(start..=sample.len())]),
        }
    }
    bytes
}

fn any_encoding(rng: &mut Rng) -> Encoding {
    // The first few are the ones with more than one byte to a character.
    let count = if rng.bool() { 13 } else { Encoding::COUNT };
    Encoding::ALL[rng.usize(..count)]
}

#[test]
fn every_name_reads_back() {
    for &encoding in Encoding::ALL {
        assert_eq!(Encoding::for_label(&encoding.name().to_uppercase()), Ok(encoding));
    }
}

#[test]
fn any_chunking_gives_the_same_text() {
    let mut rng = Rng::with_seed(1);
    for &(text, encoding) in SAMPLES {
        let bytes = bytes_of(text, encoding);
        for most in [1, 2, 3, 7, 20, 64].repeat(8) {
            assert_eq!(
                read_in_pieces(&bytes, told(encoding), &[], most, &mut rng),
                text,
                "{encoding}, told"
            );
            let detected =
                read_in_pieces(&bytes, DecodeOptions::default(), &[encoding], most, &mut rng);
            assert_eq!(detected, text, "{encoding}, as earlier, in pieces of up to {most}");
        }
    }
}

#[test]
fn a_cut_at_either_end_leaves_whole_characters() {
    for &(text, encoding) in SAMPLES {
        // One endless line has no line end to find its place by.
        for text in [text.repeat(3), text.replace(['\r', '\n'], "").repeat(3)] {
            let bytes = bytes_of(&text, encoding);
            for cut in 1..bytes.len() / 3 {
                let piece = &bytes[cut..bytes.len() - cut];
                let excerpt = Excerpt {
                    bytes: piece,
                    offset: cut as u64,
                    starts_cut: true,
                    ends_cut: true,
                    earlier: &[encoding],
                };
                let (decoded, used) = decode_excerpt(excerpt, DecodeOptions::default());
                let context = format!("{encoding} cut at {cut}: {decoded:?}");
                assert!(text.contains(&decoded.text) && !decoded.lossy, "{context}");
                assert_eq!(bytes_of(&decoded.text, encoding), piece[used.clone()], "{context}");
                assert!(used.start <= 3 && piece.len() - used.end <= 3, "{context}");
            }
        }
    }
}

/// <https://github.com/cortexkit/aft/issues/138>
#[test]
fn cut_utf8_stays_utf8() {
    let bytes = "日志已经写入磁盘".as_bytes();
    let bytes = &bytes[1..bytes.len() - 1];
    let excerpt = Excerpt { bytes, offset: 1, starts_cut: true, ends_cut: true, earlier: &[] };
    let (decoded, _) = decode_excerpt(excerpt, DecodeOptions::default());
    assert_eq!((&*decoded.text, &*decoded.encodings), ("志已经写入磁", &[Encoding::UTF_8][..]));
}

#[test]
fn the_fast_paths_agree_with_the_codecs() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..1500 {
        let (text, encoding) = SAMPLES[rng.usize(..SAMPLES.len())];
        let encoding = if rng.bool() { encoding } else { any_encoding(&mut rng) };
        let sound = encoding.encode(&text.repeat(rng.usize(..200))).unwrap_or_default();
        let bytes = [&b"ab  "[..], &sound, &noise(&mut rng), &sound].concat();
        let (expected, lossy) = encoding.decode(&bytes);
        let (narrow, wide) =
            (decode(&bytes, told(encoding)), decode_to_utf16(&bytes, told(encoding)));
        assert_eq!((&narrow.text, narrow.lossy), (&expected, lossy), "{encoding}");
        assert!(
            wide.text.into_iter().eq(expected.encode_utf16()) && wide.lossy == lossy,
            "{encoding}"
        );
    }
}

#[test]
fn no_bytes_panic() {
    let mut rng = Rng::with_seed(3);
    for _ in 0..10_000 {
        let bytes = noise(&mut rng);
        let earlier: Vec<_> = (0..rng.usize(..3)).map(|_| any_encoding(&mut rng)).collect();
        let excerpt = Excerpt {
            bytes: &bytes,
            offset: rng.u64(..5),
            starts_cut: rng.bool(),
            ends_cut: rng.bool(),
            earlier: &earlier,
        };
        let options = DecodeOptions {
            encoding: (rng.u8(..4) == 0).then(|| any_encoding(&mut rng)),
            code_pages: rng
                .bool()
                .then(|| CodePages { ansi: rng.u16(930..952), oem: rng.u16(850..870) }),
        };
        let (decoded, used) = decode_excerpt(excerpt, options);
        assert!(bytes.get(used).is_some() && !decoded.encodings.is_empty(), "{excerpt:?}");
    }
}

#[test]
fn no_text_panics_and_no_loss_passes_for_whole() {
    let mut rng = Rng::with_seed(4);
    for _ in 0..3000 {
        let text = any_encoding(&mut rng).decode(&noise(&mut rng)).0;
        let mut hint = || (rng.u8(..4) == 0).then(|| any_encoding(&mut rng));
        let repaired = repair(&text, RepairOptions { from: hint(), to: hint(), code_pages: None });
        assert!(!repaired.ok || !repaired.text.contains('\u{fffd}'), "{text:?}");
        assert_eq!(repaired.changed, !repaired.steps.is_empty(), "{text:?}");
        assert_eq!(repaired.ok, repaired.reason.is_none(), "{text:?}");
        looks_misdecoded(&text);
    }
}

#[test]
fn a_whole_repair_garbles_back_to_its_input() {
    let misread = |text: &str, step: &Step| {
        let (garbled, lossy) = step.from.decode(&step.to.encode(text)?);
        (!lossy).then_some(garbled)
    };
    let readers =
        [Encoding::CP1252, Encoding::LATIN_1, Encoding::GBK, Encoding::CP437, Encoding::CP1251];
    let (mut rng, mut repairs) = (Rng::with_seed(5), 0);
    for _ in 0..1000 {
        let (text, written) = SAMPLES[rng.usize(..SAMPLES.len())];
        let line = text.lines().nth(rng.usize(..2)).unwrap();
        let mut garbled = Some(line.to_owned());
        for layer in 0..rng.usize(1..=3) {
            let to = if layer == 0 && !written.is_unicode() { written } else { Encoding::UTF_8 };
            garbled = garbled.and_then(|text| {
                misread(&text, &Step { from: readers[rng.usize(..readers.len())], to })
            });
        }
        let Some(garbled) = garbled else { continue };
        let repaired = repair(&garbled, RepairOptions::default());
        if repaired.ok && repaired.changed {
            repairs += 1;
            let again = repaired
                .steps
                .iter()
                .rev()
                .try_fold(repaired.text.clone(), |text, step| misread(&text, step));
            assert_eq!(again, Some(garbled), "{repaired:?}");
        }
    }
    assert!(repairs > 500, "only {repairs} repairs were checked");
}

#[test]
fn signs_of_another_encoding() {
    for text in
        ["ϵͳ\u{fffd}޷\u{fffd}", "Ŀ¼\r\n", "h\0e\0l\0l\0o\0\n\0\n[exit code: 4]", "cafÃ© fermÃ©\n"]
    {
        assert!(looks_misdecoded(text), "{text:?}");
    }
    for text in [
        "",
        "ok\n",
        CHINESE,
        "./a.txt\0./b.txt\0./src/c\0",
        "├── café ✓\n",
        "\x1b[31mошибка\x1b[0m\x07\n",
    ] {
        assert!(!looks_misdecoded(text), "{text:?}");
    }
}
