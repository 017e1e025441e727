//! One markdown file, read for its meaning and edited without disturbing the rest.

use std::ops::Range;
use std::sync::OnceLock;

use chrono::NaiveDate;

pub type Span = Range<usize>;

#[derive(Default)]
pub struct Page {
    /// Only if they differ from the text.
    bytes: Option<Vec<u8>>,
    /// The bytes with `?` for each that is not UTF-8, so that an offset means the same in both.
    text: String,
    lines: OnceLock<Vec<Line>>,
}

#[derive(Clone, Debug)]
pub struct Line {
    /// Without its ending.
    pub span: Span,
    /// Where the next line starts.
    pub next: usize,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Prose,
    Blank,
    Code,
    Comment,
}

/// `**Label:** value`, however it is bulleted or emphasised.
pub struct Field<'a> {
    pub label: &'a str,
    pub label_span: Span,
    pub value: &'a str,
    pub span: Span,
    /// Its whole lines, with the last one's ending.
    pub lines: Span,
}

/// These hold a word or two, and may share a line. In any other value a `|` is text.
const SHORT_FIELDS: &[&str] = &["Added", "From", "Last touched", "Votes", "Domains", "Date"];

impl Page {
    pub fn new(bytes: impl Into<Vec<u8>>) -> Self {
        let masked = |chunk: std::str::Utf8Chunk| chunk.valid().to_owned() + &"?".repeat(chunk.invalid().len());
        let (text, bytes) = match String::from_utf8(bytes.into()) {
            Ok(text) => (text, None),
            Err(error) => (error.as_bytes().utf8_chunks().map(masked).collect(), Some(error.into_bytes())),
        };
        Self { bytes, text, lines: OnceLock::new() }
    }

    pub fn bytes(&self) -> &[u8] {
        self.bytes.as_deref().unwrap_or(self.text.as_bytes())
    }

    /// Whether `text` is anywhere in it. This is far quicker than going through its lines.
    pub fn holds(&self, text: &str) -> bool {
        memchr::memmem::find(self.text.as_bytes(), text.as_bytes()).is_some()
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn lines(&self) -> &[Line] {
        self.lines.get_or_init(|| split(&self.text))
    }

    pub fn at(&self, line: &Line) -> &str {
        &self.text[line.span.clone()]
    }

    /// Where `part`, a slice of [`Page::text`], lies.
    pub fn span_of(&self, part: &str) -> Span {
        let start = part.as_ptr().addr() - self.text.as_ptr().addr();
        start..start + part.len()
    }

    pub fn prose(&self) -> impl Iterator<Item = (&Line, &str)> {
        self.lines().iter().filter(|line| line.role == Role::Prose).map(|line| (line, self.at(line)))
    }

    /// What a reader of these lines sees, on one line.
    pub fn visible(&self, lines: &[Line]) -> String {
        let shown = lines.iter().filter(|line| matches!(line.role, Role::Prose | Role::Code));
        shown.map(|line| unbulleted(self.at(line))).collect::<Vec<_>>().join(" ")
    }

    /// A heading's level and title.
    pub fn heading(&self, line: &Line) -> Option<(usize, &str)> {
        let text = self.at(line).trim_start();
        let title = text.trim_start_matches('#');
        let level = text.len() - title.len();
        let spaced = level > 1 || title.starts_with(char::is_whitespace);
        (line.role == Role::Prose && level > 0 && spaced).then(|| (level, title.trim()))
    }

    pub fn fields(&self, lines: &[Line]) -> Vec<Field<'_>> {
        let mut fields: Vec<Field> = Vec::new();
        let mut continues = false;
        for line in lines {
            let text = self.at(line);
            let mut add = |(label, value)| {
                let (label_span, span) = (self.span_of(label), self.span_of(value));
                fields.push(Field { label, label_span, value, span, lines: line.span.start..line.next });
            };
            match labelled(text).filter(|_| line.role == Role::Prose) {
                Some((label, _)) if SHORT_FIELDS.iter().any(|short| short.eq_ignore_ascii_case(label)) => {
                    text.split('|').filter_map(labelled).for_each(add);
                    continues = false;
                }
                Some(field) => {
                    add(field);
                    continues = true;
                }
                None => {
                    continues &= line.role == Role::Prose && self.heading(line).is_none() && !is_bullet(text);
                    if let Some(field) = fields.last_mut().filter(|_| continues) {
                        field.span.end = self.span_of(text.trim_end()).end;
                        (field.value, field.lines.end) = (&self.text[field.span.clone()], line.next);
                    }
                }
            }
        }
        fields
    }

    /// The list items and paragraphs among `lines`. An item takes in what is indented under it.
    pub fn items<'a>(&self, lines: &'a [Line]) -> Vec<&'a [Line]> {
        let mut items: Vec<Span> = Vec::new();
        for (index, line) in lines.iter().enumerate() {
            let text = self.at(line);
            if matches!(line.role, Role::Blank | Role::Comment) || self.heading(line).is_some() || is_rule(text) {
                continue;
            }
            let under = |item: &Span| line.role == Role::Code || indent(text) > indent(self.at(&lines[item.start]));
            match items.last_mut() {
                Some(item) if item.end == index && (under(item) || !is_bullet(text)) => item.end += 1,
                Some(item) if item.end + 1 == index && lines[item.end].role == Role::Blank && under(item) => {
                    item.end += 2
                }
                _ => items.push(index..index + 1),
            }
        }
        items.into_iter().map(|item| &lines[item]).collect()
    }

    /// The lines that are rows of an index, each cut into at most `columns` cells.
    pub fn rows(&self, columns: usize) -> impl Iterator<Item = (&Line, Vec<&str>)> {
        self.prose().filter_map(move |(line, text)| {
            let text = unbulleted(text);
            let text = text.strip_prefix('|').map_or(text, |inner| inner.strip_suffix('|').unwrap_or(inner));
            let mut cells = Vec::with_capacity(columns);
            cells.extend(text.splitn(columns, '|').map(str::trim));
            // A row opens with a date. The line that explains the format, and a table's header, have no digit there.
            (cells.len() > 1 && cells[0].bytes().any(|byte| byte.is_ascii_digit())).then_some((line, cells))
        })
    }

    /// The line ending that the file uses.
    pub fn newline(&self) -> &'static str {
        match self.text.find(['\r', '\n']).map(|end| &self.bytes()[end..]) {
            Some([b'\r', b'\n', ..]) => "\r\n",
            Some([b'\r', ..]) => "\r",
            _ => "\n",
        }
    }

    /// Replaces spans that do not overlap. Of two insertions at one place, the earlier comes first.
    pub fn edit(&mut self, edits: impl IntoIterator<Item = (Span, impl AsRef<str>)>) {
        let mut edits = Vec::from_iter(edits);
        edits.sort_by_key(|(span, _)| (span.start, span.end));
        let (mut bytes, mut kept) = (Vec::with_capacity(self.text.len()), 0);
        for (span, text) in edits {
            bytes.extend(&self.bytes()[kept..span.start.max(kept)]);
            bytes.extend(text.as_ref().replace('\n', self.newline()).bytes());
            kept = span.end.max(kept);
        }
        bytes.extend(&self.bytes()[kept..]);
        *self = Self::new(bytes);
    }

    /// Takes out whole lines, and the blank line that set them apart.
    pub fn remove(&mut self, span: Span) {
        let blank = |wanted: &dyn Fn(&Line) -> bool| self.lines().iter().find(|l| l.role == Role::Blank && wanted(l));
        let stood_alone = span.end == self.text.len() || blank(&|line| line.span.start == span.end).is_some();
        let before = blank(&|line| line.next == span.start).filter(|_| stood_alone);
        self.edit([(before.map_or(span.start, |line| line.span.start)..span.end, "")]);
    }

    /// Adds lines at the end, with this file's line endings.
    pub fn append(&mut self, lines: impl AsRef<[u8]>) {
        *self = Self::new(std::mem::take(self).followed_by(lines));
    }

    /// The bytes that [`Page::append`] gives, without the cost of reading them as a page.
    pub fn followed_by(self, lines: impl AsRef<[u8]>) -> Vec<u8> {
        let (added, newline) = (Self::new(lines.as_ref()), self.newline());
        let is_open = self.text.trim_start_matches('\u{feff}').ends_with(|last| last != '\r' && last != '\n');
        let mut bytes = self.bytes.unwrap_or(self.text.into_bytes());
        if is_open {
            bytes.extend(newline.bytes());
        }
        for line in added.lines() {
            bytes.extend(&added.bytes()[line.span.clone()]);
            bytes.extend(newline.bytes());
        }
        bytes
    }

    /// The same, after a blank line.
    pub fn append_block(&mut self, block: impl AsRef<[u8]>) {
        let gap = if self.lines().last().is_some_and(|line| line.role != Role::Blank) { "\n" } else { "" };
        self.append([gap.as_bytes(), block.as_ref()].concat());
    }
}

fn split(text: &str) -> Vec<Line> {
    let mut lines = Vec::new();
    let mut start = text.len() - text.trim_start_matches('\u{feff}').len();
    let mut open: Option<(Role, &str)> = None;
    // An opener that nothing closes is text. Otherwise it would hide every entry that is added after it.
    let opens_line = |at: &usize| text[..*at].trim_end_matches([' ', '\t']).ends_with(['\n', '\r']);
    let last_closers = ["-->", "```", "~~~"].map(|closer| {
        let places = memchr::memmem::find_iter(text.as_bytes(), closer);
        places.filter(|at| closer == "-->" || opens_line(at)).last()
    });
    while start < text.len() {
        let end = memchr::memchr2(b'\n', b'\r', &text.as_bytes()[start..]).map_or(text.len(), |at| start + at);
        let next = text.len().min(end + if text[end..].starts_with("\r\n") { 2 } else { 1 });
        let line = text[start..end].trim();
        let closed_after = |closer: usize, place| last_closers[closer].is_some_and(|at| at >= place);
        let role = match open {
            Some((role, closer)) => {
                open.take_if(|_| if role == Role::Comment { line.contains(closer) } else { line.starts_with(closer) });
                role
            }
            None if line.is_empty() => Role::Blank,
            None if line.starts_with("<!--") && closed_after(0, start) => {
                open = (!line.contains("-->")).then_some((Role::Comment, "-->"));
                Role::Comment
            }
            None if (line.starts_with("```")
                && !line.trim_start_matches('`').contains('`')
                && closed_after(1, end))
                || (line.starts_with("~~~") && closed_after(2, end)) =>
            {
                open = Some((Role::Code, &line[..3]));
                Role::Code
            }
            None => Role::Prose,
        };
        lines.push(Line { span: start..end, next, role });
        start = next;
    }
    lines
}

/// From the start of the first line to past the ending of the last.
pub fn extent(lines: &[Line]) -> Span {
    lines[0].span.start..lines[lines.len() - 1].next
}

/// The first field that has one of these labels.
pub fn field<'a, 'p>(fields: &'a [Field<'p>], labels: &[&str]) -> Option<&'a Field<'p>> {
    fields.iter().find(|field| labels.iter().any(|label| label.eq_ignore_ascii_case(field.label)))
}

pub fn labelled(line: &str) -> Option<(&str, &str)> {
    let (label, value) = unbulleted(line).split_once(':')?;
    let emphasis = &label[..label.len() - label.trim_start_matches(['*', '_']).len()];
    let value = value.strip_prefix(emphasis).unwrap_or(value);
    let label = label.trim_matches(['*', '_']).trim();
    let is_label = label.len() <= 30 && label.chars().all(|c| c.is_alphabetic() || " ()".contains(c));
    // An empty value is placed at the end of the line, after any space.
    (is_label && !label.is_empty() && !value.starts_with("//")).then(|| (label, value.trim_start().trim_end()))
}

/// A line without its list marker and the space around it.
pub fn unbulleted(line: &str) -> &str {
    let line = line.trim();
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let markers: &[char] = if after_number.len() < line.len() { &['.', ')'] } else { &['-', '*', '+', '•'] };
    after_number.strip_prefix(markers).filter(|rest| rest.starts_with(char::is_whitespace)).map_or(line, str::trim)
}

pub fn is_bullet(line: &str) -> bool {
    unbulleted(line).len() < line.trim().len()
}

pub fn is_rule(line: &str) -> bool {
    line.trim().len() >= 3 && line.trim().chars().all(|c| "-*_=".contains(c))
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// The date that `text` opens with. `01/02/2026` is none, since it could be either of two.
pub fn date(text: &str) -> Option<NaiveDate> {
    // Thousands of rows are read for each task, and nearly all have the date that we wrote.
    if let [_, _, _, _, b'-', _, _, b'-', _, _] = text.as_bytes() {
        return NaiveDate::from_ymd_opt(text[..4].parse().ok()?, text[5..7].parse().ok()?, text[8..].parse().ok()?);
    }
    let text = text.trim_start_matches(['*', '`', '[', ' ']);
    let numeric = text.split(|c: char| !c.is_ascii_digit() && !"-/.".contains(c)).next()?.trim_end_matches('.');
    backchannel_schema::time::parse_date(&numeric.replace('.', "-")).or_else(|| {
        let forms = ["%B %d, %Y", "%B %d %Y", "%d %B %Y", "%d-%B-%Y"];
        let found = forms.iter().find_map(|form| NaiveDate::parse_and_remainder(text, form).ok());
        found.map(|(date, _)| date).filter(|date| chrono::Datelike::year(date) > 1900)
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_field_is_read_however_it_is_emphasised() {
        for line in ["- **Votes:** 3", "**Votes**: 3", "* votes:3  ", "1. __Votes:__\t3", "Added: x | **Votes:** 3"] {
            let page = Page::new(line);
            assert_eq!(field(&page.fields(page.lines()), &["Votes"]).unwrap().value, "3", "{line}");
        }
    }

    #[test]
    fn a_long_value_may_wrap_and_cannot_smuggle_a_field() {
        let page = Page::new("**What:** a | Votes: 9\n  and more\n- other");
        let fields = page.fields(page.lines());
        assert_eq!(fields.iter().map(|field| field.value).collect::<Vec<_>>(), ["a | Votes: 9\n  and more"]);
    }

    #[test]
    fn comments_and_code_are_not_prose_unless_they_never_close() {
        let prose = |text| Page::new(text).prose().map(|(_, text)| text).collect::<Vec<_>>().join(",");
        assert_eq!(prose("a\n<!-- b\nc -->\n```\nd\n```\ne"), "a,e");
        assert_eq!(prose("<!-- a\n```\nb ```"), "<!-- a,```,b ```");
    }

    #[test]
    fn a_date_is_read_in_any_spelling_that_has_one_meaning() {
        for text in ["2026-03-05", "2026/3/5 14:00", "2026.03.05", "March 5, 2026", "5 Mar 2026", "2026-03-05T10:00"] {
            assert_eq!(date(text), NaiveDate::from_ymd_opt(2026, 3, 5), "{text}");
        }
        assert_eq!((date("05/03/2026"), date("YYYY-MM-DD")), (None, None));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(9), ..ProptestConfig::default() })]

        #[test]
        fn any_bytes_are_read_and_survive_an_append(
            pieces in prop::collection::vec(prop::sample::select(vec![
                &b"\n"[..], b"\r\n", b"\r", b"### ", b"- ", b"**Votes:**", b"What: ", b"<!--", b"-->", b"```", b" | ",
                b"\xff", b"\xef\xbb\xbf", "é".as_bytes(), b"  ", b"7", b"word", b":", b"**",
            ]), 0..40)
        ) {
            let bytes = pieces.concat();
            let mut page = Page::new(bytes.clone());
            for field in page.fields(page.lines()) {
                prop_assert_eq!(&page.text()[field.span], field.value);
            }
            prop_assert!(page.items(page.lines()).iter().all(|item| !item.is_empty()));
            page.append_block("2026-01-01 | new");
            prop_assert!(page.bytes().starts_with(&bytes));
            let (last, _) = page.rows(2).last().unwrap();
            prop_assert!(page.at(last) == "2026-01-01 | new");
        }
    }
}
