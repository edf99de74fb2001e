//! Refuses a file that would take too much memory to parse. The parser keeps some 50 bytes for each
//! token and far more for each table, so 16 MiB of `1,` or `{}` would take gigabytes.

use toml_parser::Source;
use toml_parser::lexer::TokenKind;

use super::report::Report;
use crate::definitions::Definitions;

/// The most ids that cohorts may list, with room for all else.
const MAX_VALUES: usize = 1_250_000;
const MAX_STRUCTURES: usize = 250_000;
/// The most tokens in a file. An exported id takes four.
const MAX_TOKENS: usize = 6_000_000;

/// The number of tokens, if the file is within every limit. Counting allocates nothing.
pub(super) fn measure(text: &str, report: &mut Report) -> Option<usize> {
    if text.len() > Definitions::MAX_BYTES {
        report.mistake(0..0, "definitions may hold at most 16 MiB");
        return None;
    }
    let (mut tokens, mut values, mut structures) = (0, 0, 0);
    for token in Source::new(text).lex() {
        use TokenKind as T;
        tokens += 1;
        match token.kind() {
            T::Dot | T::Equals | T::LeftSquareBracket | T::LeftCurlyBracket => structures += 1,
            T::Atom | T::BasicString | T::LiteralString | T::MlBasicString | T::MlLiteralString => {
                values += 1
            }
            _ => {}
        }
        let counts = [
            (values, MAX_VALUES, "keys and values"),
            (structures, MAX_STRUCTURES, "keys, tables and arrays"),
            (tokens, MAX_TOKENS, "words, marks and line ends"),
        ];
        for (count, limit, what) in counts {
            if count > limit {
                let place = token.span().start();
                report.mistake(place..place, format!("definitions may hold at most {limit} {what}"));
                return None;
            }
        }
    }
    Some(tokens)
}
