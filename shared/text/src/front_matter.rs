//! The `key: value` lines between two of `---` at the top of a markdown file.

/// Later fields are passed over.
const LONGEST: usize = 4000;

/// The fields, with their keys in lower case, and the text after them. Lines end in `\n`.
pub fn split(text: &str) -> (Vec<(String, String)>, &str) {
    let mut lines = text.trim_start_matches('\n').split_inclusive('\n');
    if lines.next().is_none_or(|line| line.trim_end() != "---") {
        return (Vec::new(), text);
    }
    let (mut fields, mut bytes) = (Vec::<(String, String)>::new(), 0);
    while let Some(line) = lines.next() {
        bytes += line.len();
        match (line.split_once(':'), fields.last_mut()) {
            // Two rules with prose between them are not front matter.
            (_, None) if line.trim_end() == "---" => break,
            _ if line.trim_end() == "---" => {
                let fields = fields.into_iter().map(|(key, value)| (key, scalar(&value))).collect();
                return (fields, &text[text.len() - lines.map(str::len).sum::<usize>()..]);
            }
            _ if bytes > LONGEST => {}
            (_, Some((_, value))) if line.starts_with([' ', '\t']) && !value.is_empty() => {
                value.extend([" ", line.trim()]);
            }
            (Some((key, value)), _) if !key.starts_with([' ', '\t', '#', '-']) => {
                fields.push((key.trim().to_lowercase(), value.trim().to_owned()));
            }
            _ => {}
        }
    }
    (Vec::new(), text)
}

/// A value without YAML's quotation marks, or its sign that the text is on the lines below.
fn scalar(value: &str) -> String {
    let within = |mark: char| value.strip_prefix(mark)?.strip_suffix(mark);
    match (within('"'), within('\''), value.split_once(' ')) {
        (Some(inner), ..) => inner.replace("\\\"", "\""),
        (_, Some(inner), _) => inner.replace("''", "'"),
        (.., Some((">" | ">-" | ">+" | "|" | "|-" | "|+", below))) => below.trim().to_owned(),
        _ => value.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_reads_the_same_however_yaml_lets_it_be_written() {
        for field in [
            "Title: It's \"on\"",
            "title: 'It''s \"on\"'",
            "title: \"It's \\\"on\\\"\"",
            "title: >-\n  It's\n  \"on\"",
            "title: It's\n \"on\"",
        ] {
            let text = format!("---\n{field}\ntags:\n  - a: b\n---\nBody");
            let expected = [("title", "It's \"on\""), ("tags", "")].map(|(key, value)| (key.into(), value.into()));
            assert_eq!(split(&text), (expected.to_vec(), "Body"), "{field}");
        }
    }
}
