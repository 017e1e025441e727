//! Masking the well-known shapes of credentials before text is stored.
//!
//! It is one pass over the words of the text, with no regular expression to compile, since the hook runs it.

use std::borrow::Cow;
use std::ops::Range;

pub const MASK: &str = "[masked]";

/// How the tokens of known services start, and how many characters follow at least.
#[rustfmt::skip]
const PREFIXES: &[(&str, usize)] = &[
    ("sk-", 20), ("sk_live_", 16), ("sk_test_", 16), ("rk_live_", 16), ("whsec_", 24), ("gsk_", 40), ("xai-", 40),
    ("ghp_", 30), ("gho_", 30), ("ghu_", 30), ("ghs_", 30), ("ghr_", 30), ("github_pat_", 22), ("glpat-", 20),
    ("xoxb-", 10), ("xoxp-", 10), ("xoxa-", 10), ("xoxr-", 10), ("xoxs-", 10), ("xapp-", 10), ("AIza", 30),
    ("GOCSPX-", 20), ("npm_", 36), ("pypi-", 50), ("hf_", 30), ("dop_v1_", 40), ("shpat_", 32), ("AGE-SECRET-KEY-", 40),
];
/// The same for tokens that hold dots: JWTs, Google's and SendGrid's.
const DOTTED: &[(&str, usize)] = &[("eyJ", 30), ("ya29.", 20), ("SG.", 40)];
/// How the name of a setting that holds a secret ends, without its separators.
const NAMES: &[&str] = &["password", "passwd", "secret", "token", "apikey", "accesskey", "secretkey", "privatekey"];
/// How far a value is looked at.
const LONGEST_VALUE: usize = 4096;

pub fn mask(text: &str) -> Cow<'_, str> {
    let (bytes, mut masked, mut copied, mut at) = (text.as_bytes(), String::new(), 0, 0);
    while at < bytes.len() {
        let length = run(&bytes[at..], is_word);
        // In pasted JSON, a token may follow a `\n`.
        let start = at + usize::from(length > 1 && at > 0 && bytes[at - 1] == b'\\');
        at += length.max(1);
        if let Some(secret) = (length > 1).then(|| secret_at(text, start..at)).flatten() {
            masked += &text[copied..secret.start];
            masked += MASK;
            (copied, at) = (secret.end, secret.end);
        }
    }
    if copied == 0 { Cow::Borrowed(text) } else { Cow::Owned(masked + &text[copied..]) }
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

fn run(bytes: &[u8], belongs: impl Fn(u8) -> bool) -> usize {
    bytes.iter().position(|byte| !belongs(*byte)).unwrap_or(bytes.len())
}

/// The secret that `word` is, or introduces.
fn secret_at(text: &str, word: Range<usize>) -> Option<Range<usize>> {
    let (name, after) = (&text[word.clone()], &text[word.end..]);
    let following = |found: Range<usize>| word.end + found.start..word.end + found.end;
    match name {
        _ if name.len() >= 15 && is_token(name) => Some(word),
        "-----BEGIN" => private_key(after).map(following),
        "Bearer" | "bearer" | "Basic" => authorization(name, after).map(following),
        _ if after.starts_with("://") => url_password(after).map(following),
        _ if after.starts_with('.') => dotted_token(&text[word.start..]).map(|length| word.start..word.start + length),
        _ => assigned(name, after).map(following),
    }
}

fn is_token(word: &str) -> bool {
    // Names such as `sk-learn-model-selection-notes` are made of short words.
    let is_random = |rest: &str| {
        rest.split(['-', '_']).any(|part| part.len() >= 16)
            || rest.contains(char::is_numeric) && rest.contains(char::is_uppercase)
    };
    let has_prefix = |(prefix, least): &(&str, usize)| {
        word.strip_prefix(prefix)
            .is_some_and(|rest| rest.len() >= *least && (is_random(rest) || prefix.starts_with("xox")))
    };
    let is_aws = word.len() == 20 && word.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit());
    PREFIXES.iter().any(has_prefix) || (is_aws && (word.starts_with("AKIA") || word.starts_with("ASIA")))
}

fn dotted_token(text: &str) -> Option<usize> {
    let (prefix, least) = DOTTED.iter().find(|(prefix, _)| text.starts_with(prefix))?;
    let length = text[..run(text.as_bytes(), |byte| is_word(byte) || byte == b'.')].trim_end_matches('.').len();
    (length >= prefix.len() + least).then_some(length)
}

/// What lies between a PEM header and its footer. A paste that was cut short has no footer.
fn private_key(after: &str) -> Option<Range<usize>> {
    let (label, body) =
        after.split_once("-----").filter(|(label, _)| label.len() < 40 && label.contains("PRIVATE KEY"))?;
    let is_encoded = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=\\\r\n".contains(&byte);
    let footer = body.find("-----").filter(|&at| body[at..].starts_with("-----END"));
    let (start, length) = (label.len() + 5, footer.unwrap_or_else(|| run(body.as_bytes(), is_encoded)));
    (length > 0).then_some(start..start + length)
}

fn authorization(scheme: &str, after: &str) -> Option<Range<usize>> {
    let rest = after.strip_prefix(' ')?;
    let value = rest[..run(rest.as_bytes(), |byte| is_word(byte) || b".+/=~".contains(&byte))].trim_end_matches('.');
    let is_random = value.contains(|c: char| c.is_ascii_digit() || c == '=');
    let is_encoded = scheme != "Basic" || (value.len() % 4 == 0 && !value.contains(['-', '.']));
    (value.len() >= 12 && is_random && is_encoded).then_some(1..1 + value.len())
}

/// In `://user:password@host`.
fn url_password(after: &str) -> Option<Range<usize>> {
    let authority = &after[3..3 + run(&after.as_bytes()[3..], |byte| byte > b' ' && !b"/\"'<>`".contains(&byte))];
    let (colon, end) = (authority.find(':')?, authority.rfind('@')?);
    (colon + 1 < end && !is_placeholder(&authority[colon + 1..end])).then_some(colon + 4..end + 3)
}

/// The value in `DB_PASSWORD=…` or `"api_key": "…"`, unless it reads as code or as prose.
fn assigned(name: &str, after: &str) -> Option<Range<usize>> {
    let rest = after.strip_prefix(['"', '\'']).unwrap_or(after);
    let rest = rest.strip_prefix(' ').unwrap_or(rest).strip_prefix(['=', ':'])?;
    let plain: String = name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect();
    NAMES.iter().find(|ending| plain.ends_with(*ending))?;
    let rest = rest.strip_prefix(' ').unwrap_or(rest);
    let quote = rest.bytes().next().filter(|byte| b"\"'".contains(byte));
    let rest = &rest[usize::from(quote.is_some())..];
    let ends = |byte: u8| {
        quote.map_or(byte <= b' ' || b"\"'`,;:=()<>[]{}".contains(&byte), |quote| byte == quote || byte < b' ')
    };
    let rest_within = &rest[..rest.floor_char_boundary(LONGEST_VALUE)];
    let length = run(rest_within.as_bytes(), |byte| !ends(byte));
    let value = &rest[..length + run(&rest.as_bytes()[length..], |byte| byte == b'=')];
    let is_shell = name.bytes().all(|byte| !byte.is_ascii_lowercase()) && after.starts_with('=');
    let is_mixed = value.contains(|c: char| c.is_ascii_digit()) && value.contains(char::is_alphabetic);
    let is_call = quote.is_none() && rest[value.len()..].starts_with(['(', '[']);
    let is_secret = value.len() >= 6 && (is_mixed || is_shell || (quote.is_some() && !value.contains(' ')));
    let start = after.len() - rest.len();
    (is_secret && !is_call && !is_placeholder(value)).then_some(start..start + value.len())
}

fn is_placeholder(value: &str) -> bool {
    value.starts_with(['$', '<', '{', '%', '*']) || value == MASK
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Made up, and put together here so that no scanner takes this file for a leak.
    const RANDOM: &str = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8s9T0u1V2w3X4y5Z6";

    #[test]
    fn each_known_shape_is_masked_and_its_surroundings_are_kept() {
        let tokens = PREFIXES.iter().map(|(prefix, _)| format!("{prefix}{RANDOM}"));
        let others = [
            format!("AKIA{}", "Q7".repeat(8)),
            format!("eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}"),
            format!("sk-ant-api03-{RANDOM}"),
        ];
        for token in tokens.chain(others) {
            assert_eq!(mask(&format!("use {token}. Or é\\n{token}")), "use [masked]. Or é\\n[masked]", "{token}");
        }
        for around in [
            "Authorization: Bearer # ok",
            "postgres://app:#@db:5432/x",
            "export DB_PASSWORD=# && go",
            "{\"apiKey\": \"#\", \"n\": 1}",
            "aws_secret_access_key = #\nregion",
            "-----BEGIN RSA PRIVATE KEY-----#-----END RSA PRIVATE KEY----- then",
            "-----BEGIN OPENSSH PRIVATE KEY-----# and so on",
        ] {
            assert_eq!(mask(&around.replace('#', RANDOM)), around.replace('#', MASK));
        }
    }

    #[test]
    fn code_and_prose_that_only_speak_of_secrets_are_kept() {
        for text in [
            "let token = lexer.next_token2();",
            "password: required",
            "max_token: 4096, API_KEY=$OPENAI_KEY, token == other1234",
            "see sk-learn-model-selection-notes and task-a1B2c3D4e5F6g7H8i9J0k1L2",
            "https://example.com:8080/a@b and Bearer authentication, Basic HTTP/2-support",
            "commit 4c7289d1a1b2c3d4e5f60718293a4b5c6d7e8f90",
            "-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----",
        ] {
            assert_eq!(mask(text), text);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(7), ..Default::default() })]

        #[test]
        fn a_token_is_masked_whatever_comes_before_it(
            before in "(token|TOKEN|[=:\"' .@é数\\\\]|://|Bearer|eyJ|SG|-----BEGIN| PRIVATE KEY-----|[a-z1]{1,7}){0,14}",
        ) {
            let text = format!("{before} ghp_{RANDOM}");
            prop_assert!(!mask(&text).contains(RANDOM));
        }
    }
}
