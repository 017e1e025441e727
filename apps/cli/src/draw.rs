//! `backchannel draw`

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use backchannel_diagrams::{Diagram, Error, Page};
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use serde_json::json;

use crate::App;

const MOST_BYTES: u64 = 16 << 20;

#[derive(clap::Args)]
pub struct Args {
    /// Mermaid source, or markdown with mermaid fences; - for standard input
    file: PathBuf,
    /// The most columns to use
    #[arg(long, value_name = "N", default_value_t = Page::default().width)]
    width: usize,
    /// Print each diagram's line, with its drawing or its error, as JSON
    #[arg(long)]
    json: bool,
}

/// Mermaid, and the line of the file on which it starts.
struct Source {
    line: usize,
    text: String,
}

pub fn run(app: &mut App, args: Args) -> Result<()> {
    let name = if args.file == Path::new("-") { "standard input".into() } else { args.file.to_string_lossy() };
    let text = read(&args.file).with_context(|| name.to_string())?;
    let mut sources = fences(text.trim_start_matches('\u{feff}'));
    let fenced = !sources.is_empty();
    if !fenced {
        if args.file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md")) {
            bail!("{name} has no ```mermaid fence");
        }
        sources.push(Source { line: 1, text });
    }
    let page = Page { width: args.width, frame: false };
    let (mut rows, mut drawings, mut failures) = (Vec::new(), Vec::new(), Vec::new());
    for Source { line: first, text } in sources {
        let why = match Diagram::from_mermaid(&text).and_then(|diagram| diagram.draw(page)) {
            Ok(drawing) => {
                rows.push(json!({ "line": first, "drawing": drawing }));
                drawings.push(drawing);
                continue;
            }
            Err(Error::Syntax { line, message }) => format!("line {}: {message}", first + line - 1),
            Err(error) if fenced => format!("line {first}: {error}"),
            Err(error) => error.to_string(),
        };
        rows.push(json!({ "line": first, "error": why }));
        failures.push(format!("{name}: {why}"));
    }
    if args.json {
        app.terminal.json(&rows)?;
    } else if !drawings.is_empty() {
        app.terminal.line(drawings.join("\n\n"))?;
    }
    if !failures.is_empty() {
        bail!("{}", failures.join("\n"));
    }
    Ok(())
}

fn read(file: &Path) -> Result<String> {
    let input: Box<dyn Read> =
        if file == Path::new("-") { Box::new(std::io::stdin()) } else { Box::new(std::fs::File::open(file)?) };
    let text = std::io::read_to_string(input.take(MOST_BYTES + 1))?;
    if text.len() as u64 > MOST_BYTES {
        bail!("it is over {} MB; draw a part of it", MOST_BYTES >> 20);
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

fn fences(markdown: &str) -> Vec<Source> {
    let mut sources = Vec::new();
    let (mut line, mut counted) = (1, 0);
    let mut events = Parser::new(markdown).into_offset_iter();
    while let Some((event, range)) = events.next() {
        let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) = event else { continue };
        // Some site generators write the language as `{mermaid}`.
        let language = info.split(|c: char| !c.is_alphanumeric() && c != '-').find(|word| !word.is_empty());
        if language.is_some_and(|language| language.eq_ignore_ascii_case("mermaid")) {
            line += markdown[std::mem::replace(&mut counted, range.start)..range.start].matches('\n').count();
            let mut text = String::new();
            while let Some((Event::Text(part), _)) = events.next() {
                text.push_str(&part);
            }
            sources.push(Source { line: line + 1, text });
        }
    }
    sources
}
