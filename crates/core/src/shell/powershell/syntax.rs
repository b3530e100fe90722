//! The little of PowerShell's syntax that it takes to put a command inside braces.

use std::sync::LazyLock;

use regex::Regex;

/// PowerShell takes typographic quotes for plain ones.
const SINGLE_QUOTES: [char; 5] = ['\'', '\u{2018}', '\u{2019}', '\u{201a}', '\u{201b}'];
const DOUBLE_QUOTES: [char; 4] = ['"', '\u{201c}', '\u{201d}', '\u{201e}'];

/// How much of `text` is `using` statements, which must come before everything else in a script.
pub fn usings_length(text: &str) -> usize {
    static USINGS: LazyLock<Regex> = LazyLock::new(|| {
        let before = r"(?:[ \t\r\n;]|#[^\n]*\n|<#(?s:.*?)#>)*";
        let using = r"using[ \t]+(?:namespace|module|assembly)[ \t](?:@\{[^}]*\}|[^;\n])*[;\n]";
        Regex::new(&format!("^(?i:{before}{using})+")).expect("the pattern is valid")
    });
    let may_have_one = text.as_bytes().windows(5).any(|word| word.eq_ignore_ascii_case(b"using"));
    if may_have_one { USINGS.find(text).map_or(0, |found| found.end()) } else { 0 }
}

#[derive(Clone, Copy, PartialEq)]
enum Open {
    Brace,
    Parenthesis,
    /// In double quotes, where `$(` starts code again.
    Text,
}

/// Where `text` opens a bracket, string or comment that it never closes, or closes one too many.
pub fn find_unpaired(text: &str) -> Option<usize> {
    let (mut open, mut starts) = (Vec::new(), Vec::new());
    let (mut rest, mut starts_word) = (text, true);
    while !rest.is_empty() {
        let at = text.len() - rest.len();
        let Some(next) = step(rest, starts_word, &mut open) else { return Some(at) };
        starts.resize(open.len(), at);
        (rest, starts_word) = next;
    }
    starts.pop()
}

/// Passes over one character, or all of a plain string or comment. Gives the rest, and whether a
/// word may start there.
fn step<'a>(rest: &'a str, starts_word: bool, open: &mut Vec<Open>) -> Option<(&'a str, bool)> {
    let character = rest.chars().next()?;
    let mut after = &rest[character.len_utf8()..];
    let is_text = open.last() == Some(&Open::Text);
    let mut ends_word = character.is_whitespace() || "(){};,|&".contains(character);
    match character {
        '`' => after = &after[after.chars().next()?.len_utf8()..],
        '$' if after.starts_with('{') => after = after.split_once('}')?.1,
        '$' if after.starts_with('(') => {
            open.push(Open::Parenthesis);
            (after, ends_word) = (&after[1..], true);
        }
        _ if is_text && DOUBLE_QUOTES.contains(&character) => {
            open.pop();
            ends_word = true;
        }
        _ if is_text => {}
        '@' if let Some(quotes) = here_string_quotes(after) => {
            after = after_here_string(after, quotes)?;
        }
        _ if DOUBLE_QUOTES.contains(&character) => open.push(Open::Text),
        _ if SINGLE_QUOTES.contains(&character) => {
            (after, ends_word) = (after.split_once(SINGLE_QUOTES)?.1, true);
        }
        '<' if after.starts_with('#') => {
            (after, ends_word) = (after[1..].split_once("#>")?.1, true);
        }
        '#' if starts_word => after = after.trim_start_matches(|c| c != '\n' && c != '\r'),
        '-' if starts_word && after.starts_with("-%") => {
            after = after.trim_start_matches(|c| c != '\n' && c != '|');
        }
        '{' => open.push(Open::Brace),
        '(' => open.push(Open::Parenthesis),
        '}' if open.pop()? != Open::Brace => return None,
        ')' if open.pop()? != Open::Parenthesis => return None,
        _ => {}
    }
    Some((after, ends_word))
}

/// The quotes that end the here-string, if one starts after an `@`.
fn here_string_quotes(text: &str) -> Option<&'static [char]> {
    [&SINGLE_QUOTES[..], &DOUBLE_QUOTES].into_iter().find(|&quotes| {
        let line = text.strip_prefix(quotes).map(|line| line.trim_start_matches([' ', '\t']));
        line.is_some_and(|line| line.starts_with(['\r', '\n']))
    })
}

fn after_here_string<'a>(text: &'a str, quotes: &[char]) -> Option<&'a str> {
    let mut lines = text.match_indices('\n').map(|(at, _)| &text[at + 1..]);
    lines.find_map(|line| line.strip_prefix(quotes)?.strip_prefix('@'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brackets_and_quotes_count_only_in_code() {
        for text in [
            "'it''s {' + \"a \"\" `\" ( $(f \"}\" ')') ${a(b}\"",
            "a#b 'c' # it's {\r\n<# ' #> ‘}’ “it's”",
            "@'\r\n' \" {\r\n'@ + @\"\n\" '\n\"@",
            "cmd --% it's ( | % { `{ }",
            "$a = @{ b = @(1) }#'",
        ] {
            assert_eq!(find_unpaired(text), None, "{text}");
        }
        for text in ["if (", "'a", "\"$(\"", "1 }; { 2", "(}", "1 `", "<# a", "@'\n '@", "a#'"] {
            assert!(find_unpaired(text).is_some(), "{text}");
        }
    }

    #[test]
    fn using_statements_are_found_only_at_the_start() {
        for (usings, body) in [
            ("# 注释\nusing namespace A.B\r\n\nUsing Module 'c d';", " param($a)\n"),
            ("", "# using namespace A\n1"),
            ("", "'a'\nusing namespace A\n"),
        ] {
            assert_eq!(usings_length(&format!("{usings}{body}")), usings.len());
        }
    }
}
