//! Chooses the prices in `src/prices.rs` that make the fewest errors. `scripts/text-model` runs it.
//!
//!     fit CASES            rewrites src/prices.rs
//!     fit CASES --show N   only scores, and shows N errors of each kind
//!
//! Each line of CASES has, between tabs: the kind, the task, the weight of an error, the ANSI and
//! OEM pages or 0, and the input and the right text in hex.

use std::collections::BTreeMap;

use winshell_text::{
    CodePages, DecodeOptions, FilePriors, Price, RepairOptions, decode, identify, repair,
};

struct Case {
    kind: String,
    task: String,
    weight: u64,
    code_pages: Option<CodePages>,
    input: Vec<u8>,
    expected: String,
}

impl Case {
    fn parse(line: &str) -> Option<Self> {
        let bytes = |hex: &str| -> Option<Vec<u8>> {
            (0..hex.len())
                .step_by(2)
                .map(|at| u8::from_str_radix(&hex[at..at + 2], 16).ok())
                .collect()
        };
        let [kind, task, weight, ansi, oem, input, expected] =
            line.split('\t').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let pages = CodePages { ansi: ansi.parse().ok()?, oem: oem.parse().ok()? };
        Some(Self {
            kind: kind.into(),
            task: task.into(),
            weight: weight.parse().ok()?,
            code_pages: (pages.ansi != 0).then_some(pages),
            input: bytes(input)?,
            expected: String::from_utf8(bytes(expected)?).ok()?,
        })
    }

    fn answer(&self) -> String {
        let Self { code_pages, ref input, .. } = *self;
        match &*self.task {
            "decode" => decode(input, DecodeOptions { encoding: None, code_pages }).text,
            "identify" => {
                let found = identify(input, FilePriors { code_pages, ..FilePriors::default() });
                decode(input, DecodeOptions { encoding: Some(found.encoding), code_pages }).text
            }
            _ => {
                repair(
                    &String::from_utf8_lossy(input),
                    RepairOptions { code_pages, ..RepairOptions::default() },
                )
                .text
            }
        }
    }
}

/// The weight of the errors, or at least `limit`.
fn loss(cases: &[&Case], limit: u64) -> u64 {
    let mut total = 0;
    for case in cases {
        total += if total < limit && case.answer() != case.expected { case.weight } else { 0 };
    }
    total
}

/// Tries small random moves of a few prices, and keeps those that lower the loss.
fn fit(cases: &[Case]) {
    let mut random = fastrand::Rng::with_seed(1);
    let mut is_close: Vec<_> = cases.iter().map(|case| case.kind == "tested").collect();
    let raise = |moves: &[(Price, i64)], sign: i64| {
        for (price, bits) in moves {
            price.raise(sign * bits);
        }
    };
    // The prices are in three groups: the model's, detection's and repair's.
    let (model, rest) = Price::ALL.split_at(Price::ForeignPage as usize);
    let (detection, repair) = rest.split_at(Price::Odd as usize - model.len());
    for round in 0..3 {
        // Nearly all cases are right at any sensible prices. Those that a jolt upsets stand for all.
        for reach in [0, 3].into_iter().take(if round == 0 { 2 } else { 1 }) {
            let jolt =
                |&price: &Price| (price, random.i64(-reach..=reach) * (6 + price.cost() / 8) / 14);
            let jolts: Vec<_> = Price::ALL.iter().map(jolt).collect();
            raise(&jolts, 1);
            for (case, is_close) in cases.iter().zip(&mut is_close) {
                *is_close = *is_close || case.answer() != case.expected;
            }
            raise(&jolts, -1);
        }
        for (prices, tasks) in
            [(repair, "repair"), (detection, "decode identify"), (model, "repair decode identify")]
        {
            let close = cases
                .iter()
                .zip(&is_close)
                .filter(|(case, is_close)| **is_close && tasks.contains(&case.task));
            let mut close: Vec<_> = close.map(|(case, _)| case).collect();
            // A bad move then shows early.
            close.sort_by_cached_key(|case| {
                (case.answer() == case.expected, u64::MAX - case.weight)
            });
            let mut least = loss(&close, u64::MAX);
            for _ in 0..3 * prices.len() {
                let mut moves: Vec<_> = random
                    .choose_multiple(prices.iter().copied(), 2)
                    .into_iter()
                    .map(|price| (price, 0))
                    .collect();
                random.shuffle(&mut moves);
                moves.truncate(random.usize(1..=2));
                for (price, bits) in &mut moves {
                    *bits = [-4, -2, -1, -1, 1, 1, 2, 4][random.usize(..8)].max(-price.cost() / 8);
                }
                raise(&moves, 1);
                match loss(&close, least) {
                    less if less < least => least = less,
                    _ => raise(&moves, -1),
                }
            }
            println!("{} close cases, errors of weight {least}", close.len());
        }
    }
}

fn save() -> std::io::Result<()> {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/src/prices.rs");
    let update = |line: &str| {
        let price = Price::ALL.iter().find(|price| line.starts_with(&format!("    {price:?} = ")));
        price.map_or_else(
            || line.to_owned(),
            |price| format!("    {price:?} = {},\n", price.cost() / 8),
        )
    };
    std::fs::write(
        path,
        std::fs::read_to_string(path)?.split_inclusive('\n').map(update).collect::<String>(),
    )
}

fn score(cases: &[Case], shown: usize) {
    let mut kinds = BTreeMap::<_, (u32, u32, f64)>::new();
    for case in cases {
        let (count, wrong, seconds) = kinds.entry(&case.kind).or_default();
        let start = std::time::Instant::now();
        let answer = case.answer();
        *seconds += start.elapsed().as_secs_f64();
        *count += 1;
        *wrong += u32::from(answer != case.expected);
        if answer != case.expected && *wrong as usize <= shown {
            let same =
                answer.chars().zip(case.expected.chars()).take_while(|(a, b)| a == b).count();
            let near = |text: &str| {
                text.chars().skip(same.saturating_sub(16)).take(40).collect::<String>()
            };
            let page = case.code_pages.map_or(0, |pages| pages.ansi);
            println!("{} {page}: {:?} for {:?}", case.kind, near(&answer), near(&case.expected));
        }
    }
    for (kind, (count, wrong, seconds)) in kinds {
        let percent = 100.0 * f64::from(wrong) / f64::from(count);
        println!(
            "{kind:28} {wrong:5} of {count:6} {percent:7.3}% {:8.1} µs",
            1e6 * seconds / f64::from(count)
        );
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let lines = std::fs::read_to_string(arguments.first().ok_or("expected a file of cases")?)?;
    let cases: Vec<_> =
        lines.lines().map(Case::parse).collect::<Option<_>>().ok_or("a case is malformed")?;
    if arguments.len() == 1 {
        fit(&cases);
        save()?;
    }
    score(&cases, arguments.get(2).map_or(Ok(0), |count| count.parse())?);
    Ok(())
}
