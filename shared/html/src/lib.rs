//! Markdown as HTML, for the console's chat, files and wiki, and for exports.
//!
//! [`render`] walks the events of `backchannel_markdown`, the same that `narrate` takes its warnings from, so what
//! falls back to its source here is what the writer was warned of. The `writer` sets the text, `code` highlights it,
//! and `diagram` draws flowcharts as SVG. Surfaces differ only in where links lead, which they say through [`Links`].
//! Where there is room for only a line, [`unmarked()`] gives the words alone.
//!
//! The source is untrusted, and none of it is passed through: each tag and attribute is written here, and the rest is
//! escaped. The result has no script, loads no image but those that [`Links::image`] names, and closes all it opens.
//! It needs [`style_sheet`], and a content policy that allows `style` attributes and `data:` fonts. There is no I/O.

mod code;
mod diagram;
mod escape;
mod links;
mod memo;
mod raw;
mod styles;
mod unmarked;
mod writer;

pub use code::highlight_lines;
pub use links::{Links, NoLinks, Relative};
pub use styles::{data_url, style_sheet, style_sheet_for};
pub use unmarked::{unmarked, unmarked_excerpt};

/// One `<div class="markdown">`. The id of each heading and footnote starts with `id_prefix`, which keeps them apart
/// from the page's own and from those of other texts on it. A link to `#anchor` gets the prefix too.
pub fn render(source: &str, id_prefix: &str, links: &dyn Links) -> String {
    writer::write(&backchannel_text::plain(source), id_prefix, links)
}

/// As [`render`], for a file: a byte order mark is dropped, and front matter is shown as the YAML that it is.
pub fn render_file(source: &str, id_prefix: &str, links: &dyn Links) -> String {
    let source = backchannel_text::plain(source.trim_start_matches('\u{feff}'));
    match source.strip_prefix("---\n").and_then(|rest| rest.split_once("\n---\n")) {
        Some((matter, body)) if matter.lines().next().is_some_and(|line| line.contains(':')) => {
            render(&format!("~~~~~~yaml\n{matter}\n~~~~~~\n{body}"), id_prefix, links)
        }
        _ => render(&source, id_prefix, links),
    }
}
