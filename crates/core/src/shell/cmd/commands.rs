//! Finds the simple commands in cmd's text, inside its blocks, chains, `if`s and `for`s.

use std::ops::Range;

use super::Context;

/// A program or a built-in command, with its arguments.
#[derive(Debug, Default)]
pub struct Command {
    pub span: Range<usize>,
    /// The command without its redirections.
    pub words: String,
    pub redirections: String,
    /// Each side of a pipe runs in a cmd of its own.
    pub is_piped: bool,
    pub has_open_quote: bool,
}

pub fn find(text: &str, context: Context) -> Vec<Command> {
    let mut parser = Parser { text, context, at: 0, depth: 0 };
    let mut commands = Vec::new();
    let mut follows_pipe = false;
    loop {
        parser.skip_any(" \t\r\n@,;=");
        let rest = parser.rest();
        match rest.as_bytes() {
            [] => return commands,
            [b':', ..] => parser.skip_line(),
            [b'|', b'|', ..] => parser.at += 2,
            [operator @ (b'&' | b'|' | b'(' | b')'), ..] => {
                parser.at += 1;
                follows_pipe = *operator == b'|';
                match operator {
                    b'(' => parser.depth += 1,
                    b')' => parser.depth = parser.depth.saturating_sub(1),
                    _ => {}
                }
            }
            _ if parser.skip_keyword("rem") => parser.skip_line(),
            _ if parser.skip_keyword("else") => {}
            _ if parser.skip_keyword("if") => parser.skip_condition(),
            _ if parser.skip_keyword("for") => parser.skip_loop_head(),
            _ => {
                let mut command = parser.command();
                command.is_piped |= std::mem::take(&mut follows_pipe);
                commands.push(command);
            }
        }
    }
}

struct Parser<'a> {
    text: &'a str,
    context: Context,
    at: usize,
    /// How many blocks are open. Outside one, `)` is text.
    depth: usize,
}

impl<'a> Parser<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn skip_any(&mut self, characters: &str) {
        self.at =
            self.text.len() - self.rest().trim_start_matches(|c| characters.contains(c)).len();
    }

    fn skip_line(&mut self) {
        self.at += self.rest().find('\n').unwrap_or(self.rest().len());
    }

    fn skip_keyword(&mut self, keyword: &str) -> bool {
        self.skip_any(" \t");
        let is_there = self.rest().split_at_checked(keyword.len()).is_some_and(|(word, after)| {
            word.eq_ignore_ascii_case(keyword)
                && after.chars().next().is_none_or(|next| " \t\r\n(/".contains(next))
        });
        self.at += if is_there { keyword.len() } else { 0 };
        is_there
    }

    /// Moves to the first of `stops` that is neither quoted nor escaped, and tells whether the line
    /// ended inside quotes.
    fn skip_until(&mut self, stops: &str) -> bool {
        let mut is_quoted = false;
        while let Some(character) = self.rest().chars().next() {
            if character == '\n' && is_quoted || !is_quoted && stops.contains(character) {
                break;
            }
            self.at += match character {
                '%' if self.context == Context::Batch => {
                    super::batch::reference_length(self.rest()).unwrap_or(1)
                }
                '^' if !is_quoted => 1 + self.rest()[1..].chars().next().map_or(0, char::len_utf8),
                _ => character.len_utf8(),
            };
            is_quoted ^= character == '"';
        }
        is_quoted
    }

    fn skip_word(&mut self) {
        self.skip_any(" \t");
        self.skip_until(" \t\n=&|");
    }

    fn skip_condition(&mut self) {
        self.skip_keyword("/i");
        self.skip_keyword("not");
        self.skip_keyword("/i");
        let tests = ["exist", "defined", "errorlevel", "cmdextversion"];
        if !tests.iter().any(|test| self.skip_keyword(test)) {
            self.skip_word();
            self.skip_any(" \t");
            let comparisons = ["equ", "neq", "lss", "leq", "gtr", "geq"];
            if self.rest().starts_with("==") {
                self.skip_any("=");
            } else if !comparisons.iter().any(|comparison| self.skip_keyword(comparison)) {
                // A variable holds the condition, so where the command starts is unknown.
                return self.skip_line();
            }
        }
        self.skip_word();
    }

    fn skip_loop_head(&mut self) {
        self.skip_until("(\n");
        self.skip_until(")");
        self.skip_any(")");
        if !self.skip_keyword("do") {
            self.skip_line();
        }
    }

    fn command(&mut self) -> Command {
        let ends = if self.depth > 0 { "\n&|)" } else { "\n&|" };
        let mut command = Command { span: self.at..self.at, ..Command::default() };
        loop {
            let start = self.at;
            command.has_open_quote |= self.skip_until(&format!("{ends}<>"));
            let words = &self.text[start..self.at];
            if !self.rest().starts_with(['<', '>']) {
                command.words += words;
                break;
            }
            let before_handle = words
                .strip_suffix(|c: char| c.is_ascii_digit())
                .filter(|before| before.is_empty() || before.ends_with([' ', '\t', '"']));
            let words = before_handle.unwrap_or(words);
            command.words += words;
            self.skip_any("<>");
            self.skip_any("&");
            self.skip_any(" \t");
            command.has_open_quote |= self.skip_until(&format!("{ends}<> \t"));
            command.redirections.extend([" ", &self.text[start + words.len()..self.at]]);
        }
        command.span.end = self.at;
        command.is_piped = self.rest().starts_with('|') && !self.rest().starts_with("||");
        command
    }
}
