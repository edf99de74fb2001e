//! Finds where the values of one object or list begin and end, and checks nothing within them.
//!
//! A tool's result lies five levels deep in a request. A parser would check its text anew at each level, and that
//! would be most of what the gateway adds to a request.

use memchr::memchr;

/// The keys and values of an object by turns, or the elements of a list. `None` if `json` is not enclosed as
/// `opening` says, or is cut short.
pub(super) fn members(json: &str, opening: u8) -> Option<Vec<&str>> {
    let json = json.trim_ascii();
    let bytes = json.as_bytes();
    if bytes.first() != Some(&opening) {
        return None;
    }
    let (mut members, mut start, mut at, mut depth) = (Vec::new(), 1, 1, 1_usize);
    while depth > 0 {
        let byte = *bytes.get(at)?;
        match byte {
            b'"' => at = closing_quote(bytes, at)?,
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth -= 1,
            _ => {}
        }
        if depth == 0 || (depth == 1 && matches!(byte, b',' | b':')) {
            members.extend(Some(json.get(start..at)?.trim_ascii()).filter(|member| !member.is_empty()));
            start = at + 1;
        }
        at += 1;
    }
    (at == bytes.len()).then_some(members)
}

/// A quote closes its string unless an odd number of backslashes is before it.
fn closing_quote(bytes: &[u8], opening: usize) -> Option<usize> {
    let mut at = opening;
    loop {
        at += 1 + memchr(b'"', bytes.get(at + 1..)?)?;
        if bytes[..at].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 0 {
            return Some(at);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn any_value(dice: &mut fastrand::Rng, depth: u32) -> Value {
        let text = |dice: &mut fastrand::Rng| {
            let pieces = ["\"", "\\", ",", ":", "{", "]", "é", " ", "\n"];
            String::from_iter((0..dice.usize(..6)).map(|_| pieces[dice.usize(..pieces.len())]))
        };
        match dice.u32(..if depth == 0 { 2 } else { 4 }) {
            0 => json!(text(dice)),
            1 => json!(dice.bool().then_some(-1.5)),
            2 => (0..dice.usize(..4)).map(|_| any_value(dice, depth - 1)).collect(),
            _ => Value::Object(
                (0..dice.usize(..4)).map(|_| (text(dice), any_value(dice, depth - 1))).collect(),
            ),
        }
    }

    #[test]
    fn any_list_is_split_as_a_parser_reads_it_and_none_that_is_cut_short() {
        let mut dice = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let list = Vec::from_iter((0..dice.usize(..4)).map(|_| any_value(&mut dice, 3)));
            for json in [json!(list).to_string(), format!("{:#}", json!(list))] {
                let read =
                    members(&json, b'[').unwrap().into_iter().map(|json| json.parse::<Value>().unwrap());
                assert_eq!(Vec::from_iter(read), list);
                assert_eq!(members(&json[..json.floor_char_boundary(dice.usize(..json.len()))], b'['), None);
            }
        }
    }
}
