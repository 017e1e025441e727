//! The HTML of one exported narrative.

use backchannel_brane_server::events::{Event, kind};
use backchannel_brane_server::payloads;
use backchannel_html::{Links, data_url, render, style_sheet_for};
use backchannel_schema::{Home, Stamp};
use backchannel_text::{clip, one_line};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use serde_json::Value;

use super::Excerpt;
use crate::fold::Fold;
use crate::widgets::{base_name, size};

/// The renderer already lets nothing through. This holds the browser to the same.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:; base-uri 'none'; form-action 'none'";

const CSS: &str = concat!(include_str!("../../assets/tokens.css"), include_str!("export.css"));

/// Of attachments in one file. Those that do not fit are named.
const MOST_ATTACHED: u64 = 100 << 20;

pub fn write(excerpt: &Excerpt, home: &Home, links: &dyn Links) -> String {
    let narrative = &excerpt.narrative;
    let nid = narrative.id.as_str();
    let title = narrative.title.as_deref().map_or_else(|| nid.to_owned(), one_line);
    let mut rows = Rows { nid, home, links, room: MOST_ATTACHED };
    let mut day = None;
    let body = html! {
        header #top {
            p.kicker { @if title != nid { code { (nid) } " · " } (one_line(&narrative.agent_type))
                @if let Some(fold) = &narrative.fold { " in " (one_line(base_name(fold))) }
            }
            h1 { (title) }
            // The summary may tell of what an excerpt leaves out.
            @if let Some(summary) = narrative.summary.as_deref().filter(|_| excerpt.is_whole()) {
                p.summary { (one_line(summary)) }
            }
            p.meta {
                @if excerpt.is_whole() { (count(excerpt.total)) }
                @else { "An excerpt: " (excerpt.events.len()) " of " (count(excerpt.total)) }
            }
        }
        main {
            @for (index, (skipped, event)) in excerpt.events.iter().enumerate() {
                @if index > 0 && *skipped > 0 { p.gap { (count(*skipped)) " left out" } }
                @let at = Stamp(event.time).local();
                @if day.replace(at.date_naive()) != Some(at.date_naive()) {
                    h2.day { (at.format("%A %-d %B %Y")) " " span { (at.format("UTC%:z")) } }
                }
                (rows.article(event))
            }
        }
        footer.meta { "Exported from Backchannel on " (Stamp::now().local().format("%-d %B %Y")) }
    };
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta http-equiv="x-dns-prefetch-control" content="off";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                style { (PreEscaped(CSS)) (PreEscaped(style_sheet_for(&body.0))) }
            }
            body { (body) }
        }
    };
    page.into_string()
}

fn count(events: usize) -> String {
    format!("{events} event{}", if events == 1 { "" } else { "s" })
}

struct Rows<'a> {
    nid: &'a str,
    home: &'a Home,
    links: &'a dyn Links,
    /// The bytes that attachments may still take.
    room: u64,
}

impl Rows<'_> {
    fn article(&mut self, event: &Event) -> Markup {
        let (class, who) = match event.kind.as_str() {
            kind::NARRATION => ("own", html! { (self.nid) }),
            kind::HUMAN_SIGNAL => ("person", html! { "User" }),
            kind::AGENT_SIGNAL => {
                ("peer", html! { "From " (self.cite(&event.source.as_deref().unwrap_or("an agent").into())) })
            }
            other => ("aside", html! { (one_line(&clip(other, 60)).replace('_', " ")) }),
        };
        let (seq, at) = (event.seq, Stamp(event.time));
        html! {
            article class=(class) id={ "seq-" (seq) } {
                header.meta {
                    strong { (who) }
                    @if event.meta.as_ref().is_some_and(|meta| meta["subagent"] == true) { span { "subagent" } }
                    time datetime=(at) { (at.local().format("%H:%M")) }
                    @for cited in &event.re { span { "re " (self.cite(cited)) } }
                    a.seq href={ "#seq-" (seq) } { "#" (seq) }
                }
                @if let Some(text) = event.content.as_deref().filter(|text| !text.trim().is_empty()) {
                    (PreEscaped(render(text, &format!("in-{seq}:"), self.links)))
                }
                @for name in &event.payloads { (self.attachment(name)) }
            }
        }
    }

    /// A seq of this narrative, `nid:seq` or `nid`.
    fn cite(&self, cited: &Value) -> Markup {
        let (text, address) = match cited.as_str() {
            Some(text) => {
                let (nid, seq) = text.split_once(':').map_or((text, None), |(nid, seq)| (nid, seq.parse().ok()));
                (text.to_owned(), self.links.narrative(nid, seq))
            }
            None => (format!("#{cited}"), cited.as_i64().and_then(|seq| self.links.narrative(self.nid, Some(seq)))),
        };
        let text = one_line(&clip(&text, 100));
        html! { @if let Some(address) = address { a href=(address) { (text) } } @else { (text) } }
    }

    fn attachment(&mut self, name: &str) -> Markup {
        let shown = base_name(name);
        let absent = |why: &str| html! { p.attachment { code { (shown) } " " span.meta { (why) } } };
        // A link among the payloads must lead no further than one in a fold.
        let path = Fold::at(&payloads::locate(self.home, "")).and_then(|folder| folder.find(name)).ok();
        let Some((length, path)) = path.and_then(|path| Some((path.metadata().ok()?.len(), path))) else {
            return absent("no longer stored");
        };
        if length > self.room {
            return absent(&format!("{}, left out: a file holds {} of attachments", size(length), size(MOST_ATTACHED)));
        }
        let Ok(bytes) = std::fs::read(&path) else { return absent("could not be read") };
        self.room -= length;
        // In an `img`, an SVG runs no script and loads nothing. All else can only be saved.
        match mime_guess::from_path(name).first_raw() {
            Some(kind @ ("image/png" | "image/jpeg" | "image/gif" | "image/webp" | "image/avif" | "image/svg+xml")) => {
                html! { img.attachment src=(PreEscaped(data_url(kind, &bytes))) alt=(shown); }
            }
            _ => html! {
                p.attachment {
                    a href=(PreEscaped(data_url("application/octet-stream", &bytes))) download=(shown) { code { (shown) } }
                    " " span.meta { (size(length)) }
                }
            },
        }
    }
}
