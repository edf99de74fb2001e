//! Keeps a chat service from finding a mention, a link or markup in text that people wrote.
//!
//! Slack needs only its three escapes and `"mrkdwn": false`. The services that copy its format ignore
//! that switch and have no escape in common, so their special characters give way to look-alikes.

/// A zero-width space, which ends a URL or a host name without showing.
const BREAK: char = '\u{200B}';

/// `text` on one line, so that no part of it can pass for a message of its own.
pub(super) fn plain_text(text: &str) -> String {
    let words = text.split(is_gap).filter(|word| !word.is_empty());
    words.map(plain_word).collect::<Vec<_>>().join(" ")
}

fn is_gap(character: char) -> bool {
    let turns_direction = matches!(character, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
    character.is_whitespace() || character.is_control() || turns_direction
}

fn plain_word(word: &str) -> String {
    let mut plain = String::new();
    for (index, character) in word.char_indices() {
        let (before, after) = (&word[..index], &word[index + character.len_utf8()..]);
        match character {
            '&' => plain.push_str("&amp;"),
            '<' => plain.push_str("&lt;"),
            '>' => plain.push_str("&gt;"),
            '.' if after.starts_with(char::is_alphabetic) => plain.extend(['.', BREAK]),
            ':' if after.starts_with('/') => plain.extend([':', BREAK]),
            // Inside a name such as `failed_turns`, it is not emphasis.
            '_' if before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric) => {
                plain.push('_');
            }
            other => plain.push(look_alike(other)),
        }
    }
    plain
}

fn look_alike(character: char) -> char {
    match character {
        '@' => '＠',
        '#' => '＃',
        '*' => '∗',
        '_' => '＿',
        '~' => '∼',
        '|' => '∣',
        '`' => '\'',
        '[' => '(',
        ']' => ')',
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ordinary_reason_is_unchanged() {
        let reason =
            "repeated_calls is worse by 0.21 (0.15 to 0.27); the limit is 0.02. Détails à suivre: 5%";
        assert_eq!(plain_text(reason), reason);
    }

    #[test]
    fn mentions_links_and_markup_are_disarmed() {
        let cases = [
            ("<!channel> & <@U1>", "&lt;!channel&gt; &amp; &lt;＠U1&gt;"),
            ("@here #general", "＠here ＃general"),
            ("[here](https://a.example)", "(here)(https:\u{200B}//a.\u{200B}example)"),
            ("*a* _b_ ~c~ `d` ||e||", "∗a∗ ＿b＿ ∼c∼ 'd' ∣∣e∣∣"),
            ("one\r\n\ntwo\u{202E}three ", "one two three"),
        ];
        for (text, expected) in cases {
            assert_eq!(plain_text(text), expected);
        }
    }
}
