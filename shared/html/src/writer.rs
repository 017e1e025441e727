//! From events to HTML. Every element is opened and closed through one stack, so the result is always balanced.

use std::collections::HashMap;
use std::ops::Range;

use backchannel_markdown::{Anchors, Document, Fence, Treatment, references, typeset};
use pulldown_cmark::{Alignment, BlockQuoteKind, Event, LinkType, Tag, TagEnd};

use crate::escape::{Escaped, put};
use crate::links::{Link, Links, Relative};
use crate::memo::Memo;
use crate::raw::{self, Piece, RawTag};
use crate::{code, diagram};

/// Elements nested deeper are left out, and their text is kept.
const DEEPEST: usize = 100;

type Events<'a> = &'a [(Event<'a>, Range<usize>)];

pub(crate) fn write(source: &str, id_prefix: &str, links: &dyn Links) -> String {
    let document = Document::parse(source);
    let mut writer = Writer {
        source,
        id_prefix,
        links,
        out: String::with_capacity(source.len() * 2),
        rest: document.events(),
        open: Vec::new(),
        marks: Vec::new(),
        before: None,
        anchors: Anchors::default(),
        footnotes: HashMap::new(),
        columns: Vec::new(),
        column: 0,
    };
    writer.out.push_str(r#"<div class="markdown">"#);
    while let Some((event, range)) = writer.rest.split_off_first() {
        writer.event(event, range);
    }
    writer.close_to(0);
    writer.out + "</div>"
}

struct Writer<'a> {
    source: &'a str,
    id_prefix: &'a str,
    links: &'a dyn Links,
    out: String,
    rest: Events<'a>,
    open: Vec<&'static str>,
    /// For each markdown construct that has started, how many elements were open before it.
    marks: Vec<usize>,
    /// The last character of the prose so far, unless something has broken the word.
    before: Option<char>,
    anchors: Anchors,
    footnotes: HashMap<String, usize>,
    columns: Vec<Alignment>,
    column: usize,
}

impl<'a> Writer<'a> {
    fn event(&mut self, event: &'a Event, range: &Range<usize>) {
        let before = self.before.take();
        match event {
            Event::Start(Tag::Emphasis | Tag::Strong | Tag::Strikethrough)
            | Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough) => self.before = before,
            _ => {}
        }
        match event {
            Event::Start(tag) => self.start(tag, range),
            Event::End(tag) => {
                let mark = self.marks.pop().unwrap_or(0);
                self.close_to(mark);
                if *tag == TagEnd::TableHead {
                    self.open("tbody", "");
                }
            }
            Event::Text(first) => {
                // The parser cuts text at each character that might have been markup.
                let mut text = first.to_string();
                while let [(Event::Text(more), _), rest @ ..] = self.rest {
                    text.push_str(more);
                    self.rest = rest;
                }
                self.prose(&text, before);
            }
            Event::Code(text) => match Link::naming(text, self.links).filter(|_| !self.in_link()) {
                Some(link) => put!(self.out, "<a{}><code>{}</code></a>", link.attributes(), Escaped(text)),
                None => put!(self.out, "<code>{}</code>", Escaped(text)),
            },
            Event::InlineMath(tex) | Event::DisplayMath(tex) => {
                match formula(tex, matches!(event, Event::DisplayMath(_))) {
                    Some(html) => self.out.push_str(&html),
                    None => {
                        put!(self.out, r#"<code class="md-failed">{}</code>"#, Escaped(&self.source[range.clone()]))
                    }
                }
            }
            Event::Html(html) | Event::InlineHtml(html) => self.raw(html),
            Event::FootnoteReference(label) => {
                let number = self.footnote(label);
                put!(self.out, r##"<sup><a href="#{}note:{number}">{number}</a></sup>"##, Escaped(self.id_prefix));
            }
            Event::SoftBreak => self.out.push('\n'),
            Event::HardBreak => self.out.push_str("<br>"),
            Event::Rule => self.out.push_str("<hr>"),
            Event::TaskListMarker(done) => {
                let state = if *done { r#"aria-label="Done" checked"# } else { r#"aria-label="To do""# };
                put!(self.out, r#"<input type="checkbox" disabled {state}>"#);
            }
        }
    }

    fn start(&mut self, tag: &'a Tag, range: &Range<usize>) {
        if !matches!(tag, Tag::HtmlBlock | Tag::TableHead | Tag::TableRow | Tag::TableCell) {
            self.leave_grid();
        }
        let mark = self.open.len();
        match tag {
            Tag::CodeBlock(kind) => {
                let fence = Fence::read(self.source, range, kind, self.take_contents());
                return self.fence(&fence);
            }
            Tag::HtmlBlock => {
                let html = words(self.take_contents());
                return self.html_block(&html);
            }
            Tag::Image { dest_url, .. } => {
                let description = words(self.take_contents());
                return self.image(dest_url, &description, "");
            }
            Tag::Paragraph => self.open("p", ""),
            Tag::Heading { level, .. } => {
                // As in the wiki's outline, a heading in a quotation or a list is not a section.
                let anchor = self.marks.is_empty().then(|| self.anchors.next(&words(contents(self.rest))));
                let id = anchor.map(|anchor| format!(r#" id="{}""#, Escaped(&format!("{}{anchor}", self.id_prefix))));
                self.open(["h1", "h2", "h3", "h4", "h5", "h6"][*level as usize - 1], &id.unwrap_or_default());
            }
            Tag::BlockQuote(None) => self.open("blockquote", ""),
            Tag::BlockQuote(Some(kind)) => {
                let name = match kind {
                    BlockQuoteKind::Note => "note",
                    BlockQuoteKind::Tip => "tip",
                    BlockQuoteKind::Important => "important",
                    BlockQuoteKind::Warning => "warning",
                    BlockQuoteKind::Caution => "caution",
                };
                self.open("blockquote", &format!(r#" class="md-alert md-{name}""#));
                put!(self.out, "<strong>{name}</strong>");
            }
            Tag::List(None) => self.open("ul", ""),
            Tag::List(Some(1)) => self.open("ol", ""),
            Tag::List(Some(first)) => self.open("ol", &format!(r#" start="{first}""#)),
            Tag::Item => self.open("li", ""),
            Tag::FootnoteDefinition(label) => {
                let (number, prefix) = (self.footnote(label), Escaped(self.id_prefix));
                self.open("ol", &format!(r#" class="md-footnote" id="{prefix}note:{number}" start="{number}""#));
                self.open("li", "");
            }
            Tag::Table(columns) => {
                self.columns.clone_from(columns);
                self.open("table", "");
            }
            Tag::TableHead | Tag::TableRow => {
                if *tag == Tag::TableHead {
                    self.open("thead", "");
                }
                self.open("tr", "");
                self.column = 0;
            }
            Tag::TableCell => {
                let class = match self.columns.get(self.column) {
                    Some(Alignment::Center) => r#" class="md-center""#,
                    Some(Alignment::Right) => r#" class="md-right""#,
                    _ => "",
                };
                self.column += 1;
                self.open(if self.open.ends_with(&["thead", "tr"]) { "th" } else { "td" }, class);
            }
            Tag::Emphasis => self.open("em", ""),
            Tag::Strong => self.open("strong", ""),
            Tag::Strikethrough => self.open("del", ""),
            Tag::Link { link_type: LinkType::Email, dest_url, title, .. } => {
                self.link(&format!("mailto:{dest_url}"), title)
            }
            Tag::Link { dest_url, title, .. } => self.link(dest_url, title),
            // The parser's other extensions are switched off.
            _ => {}
        }
        self.marks.push(mark);
    }

    fn fits(&self, element: &str) -> bool {
        let parent = self.open.last().copied().unwrap_or_default();
        self.open.len() < DEEPEST && raw::parents(element).is_none_or(|parents| parents.contains(&parent))
    }

    fn open(&mut self, element: &'static str, attributes: &str) {
        if self.fits(element) {
            put!(self.out, "<{element}{attributes}>");
            self.open.push(element);
        }
    }

    fn close_to(&mut self, depth: usize) {
        for element in self.open.drain(depth.min(self.open.len())..).rev() {
            put!(self.out, "</{element}>");
        }
    }

    /// How many of the open elements belong to markdown, which a raw tag must not close.
    fn floor(&self) -> usize {
        self.marks.last().map_or(0, |mark| mark + 1).min(self.open.len())
    }

    /// Closes a raw table that is between cells, out of which a browser would move anything else.
    fn leave_grid(&mut self) {
        while self.open.len() > self.floor() && matches!(self.open.last(), Some(&("table" | "thead" | "tbody" | "tr")))
        {
            self.close_to(self.open.len() - 1);
        }
    }

    /// Takes the events up to the end of the construct that has just started.
    fn take_contents(&mut self) -> Events<'a> {
        let contents = contents(self.rest);
        self.rest = self.rest.get(contents.len() + 1..).unwrap_or_default();
        contents
    }

    fn in_link(&self) -> bool {
        self.open.contains(&"a")
    }

    fn prose(&mut self, text: &str, before: Option<char>) {
        let found = (!self.in_link()).then(|| references(text, before)).into_iter().flatten();
        Link::weave(
            &mut self.out,
            text,
            found.filter_map(|(range, found)| Some((range, Link::of(found, self.links)?))),
        );
        self.before = text.chars().next_back();
    }

    fn link(&mut self, target: &str, title: &str) {
        match Link::to(target, self.id_prefix, self.links).filter(|_| !self.in_link()) {
            Some(link) if title.is_empty() => self.open("a", &link.attributes()),
            Some(link) => self.open("a", &format!(r#"{} title="{}""#, link.attributes(), Escaped(title))),
            // With no `href` it leads nowhere, and a reader can still learn what was meant.
            None => self.open("a", &format!(r#" title="{}""#, Escaped(target))),
        }
    }

    fn image(&mut self, target: &str, description: &str, size: &str) {
        if let Some(src) = Relative::parse(target).and_then(|target| self.links.image(&target.path)) {
            return put!(
                self.out,
                r#"<img src="{}" alt="{}"{size} loading="lazy">"#,
                Escaped(&src),
                Escaped(description)
            );
        }
        let depth = self.open.len();
        if !self.in_link() {
            self.link(target, "");
        }
        let words = if description.is_empty() { "image" } else { description };
        put!(self.out, r#"<span class="md-image">{}</span>"#, Escaped(words));
        self.close_to(depth);
    }

    fn footnote(&mut self, label: &str) -> usize {
        let next = self.footnotes.len() + 1;
        *self.footnotes.entry(label.to_lowercase()).or_insert(next)
    }

    fn fence(&mut self, Fence { treatment, language, code }: &Fence) {
        let drawn = match treatment {
            Treatment::Math => formula(code, true),
            Treatment::Diagram => diagram::draw(code, self.links),
            Treatment::Listing | Treatment::Unclosed => None,
        };
        if let Some(html) = drawn {
            return self.out.push_str(&html);
        }
        let class = if *treatment == Treatment::Listing { "" } else { r#" class="md-failed""# };
        put!(self.out, r#"<pre{class} tabindex="0"><code>"#);
        code::highlight(&mut self.out, code.strip_suffix('\n').unwrap_or(code), language);
        self.out.push_str("</code></pre>");
    }

    fn html_block(&mut self, html: &str) {
        if matches!(raw::pieces(html.trim_start()).next(), Some(Piece::Text(text)) if !text.trim().is_empty()) {
            // Most likely XML that is being talked about, whose lines matter.
            self.leave_grid();
            put!(self.out, r#"<p class="md-typed">{}</p>"#, Escaped(html.trim_end()));
        } else {
            self.raw(html);
        }
    }

    fn raw(&mut self, html: &str) {
        for piece in raw::pieces(html) {
            match piece {
                Piece::Text(text) => put!(self.out, "{}", Escaped(&htmlize::unescape(text))),
                Piece::Tag(tag) if tag.closes => {
                    match self.open[self.floor()..].iter().rposition(|open| *open == tag.element) {
                        Some(at) => self.close_to(self.floor() + at),
                        None => put!(self.out, "{}", Escaped(tag.source)),
                    }
                }
                Piece::Tag(tag) => self.raw_element(&tag),
            }
        }
    }

    fn raw_element(&mut self, tag: &RawTag) {
        let attribute = |name| htmlize::unescape(tag.attribute(name).unwrap_or_default());
        let number =
            |name| attribute(name).parse::<u16>().map(|value| format!(r#" {name}="{value}""#)).unwrap_or_default();
        if raw::parents(tag.element).is_none() {
            self.leave_grid();
        } else if self.open.len() > self.floor() && self.open.last() == Some(&tag.element) {
            // HTML lets the end of an item or a cell go unsaid.
            self.close_to(self.open.len() - 1);
        }
        // In a sentence, as in "wrap it in a <div>", only the tags that style words are markup.
        let in_sentence = self.open.last() == Some(&"p") && self.open.len() == self.floor();
        if !self.fits(tag.element) || (in_sentence && raw::is_block(tag.element)) {
            return put!(self.out, "{}", Escaped(tag.source));
        }
        match tag.element {
            "br" | "hr" => put!(self.out, "<{}>", tag.element),
            "img" => self.image(&attribute("src"), &attribute("alt"), &number("width")),
            "a" => self.link(&attribute("href"), ""),
            "td" | "th" => self.open(tag.element, &(number("colspan") + &number("rowspan"))),
            element if attribute("align") == "center" => self.open(element, r#" class="md-center""#),
            element => self.open(element, ""),
        }
    }
}

fn formula(tex: &str, display: bool) -> Option<String> {
    static INLINE: Memo<String> = Memo::new();
    static DISPLAY: Memo<String> = Memo::new();
    if display { &DISPLAY } else { &INLINE }.get(tex, || typeset(tex, display).ok()).as_deref().cloned()
}

/// The events before the end of the construct that they are inside.
fn contents(events: Events<'_>) -> Events<'_> {
    let mut depth = 0;
    let end = events.iter().position(|(event, _)| {
        depth += i32::from(matches!(event, Event::Start(_))) - i32::from(matches!(event, Event::End(_)));
        depth < 0
    });
    &events[..end.unwrap_or(events.len())]
}

fn words(events: Events) -> String {
    let words = events.iter().map(|(event, _)| match event {
        Event::Text(text) | Event::Code(text) | Event::Html(text) | Event::InlineMath(text) => text,
        Event::SoftBreak => " ",
        _ => "",
    });
    words.collect()
}
