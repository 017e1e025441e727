//! The texts that agents follow: ours, compiled in, and the person's, in `protocols/` in the data directory.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use backchannel_schema::{Home, Result, refuse};
use backchannel_text::{clip, one_line, plain};
use serde::Serialize;

const PRELUDE: &str = "prelude";

/// These hold the safeguards, so a file cannot replace them.
const FIXED: [&str; 4] = [PRELUDE, "LIVE_loop", "keeper", "twin"];

/// With the prelude, and escaped as JSON, it still fits one reply.
const MOST_BYTES: u64 = 20_000;

backchannel_schema::vocabulary! {
    /// Whose a protocol is: the person's, or ours.
    Layer { Home = "home", Brane = "brane" }
}

#[derive(Debug, Serialize)]
pub struct Protocol {
    pub name: String,
    pub description: String,
    pub from: Layer,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<PathBuf>,
    #[serde(skip)]
    pub text: String,
}

#[derive(Debug, Serialize)]
pub struct Ignored {
    pub path: PathBuf,
    pub reason: String,
}

#[derive(Debug, Serialize)]
pub struct Catalogue {
    /// The person's first. One of ours that they have replaced is left out.
    pub protocols: Vec<Protocol>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ignored: Vec<Ignored>,
}

/// `/live-loop` and `LIVE_loop.md` are one name.
fn key(name: &str) -> String {
    name.trim().trim_start_matches('/').to_lowercase().trim_end_matches(".md").replace('-', "_")
}

impl Protocol {
    fn new(name: &str, text: &str, from: Layer, path: Option<PathBuf>) -> Self {
        Self { name: name.to_owned(), description: describe(text), from, path, text: text.to_owned() }
    }
}

/// The `description` of its front matter, or else its first line of prose.
fn describe(text: &str) -> String {
    let (fields, body) = backchannel_text::front_matter::split(text);
    let declared = fields.iter().find(|(key, _)| key == "description").map(|(_, value)| value.as_str());
    let prose = || body.lines().find(|line| line.contains(char::is_alphanumeric) && !line.starts_with('#'));
    let line = declared.or_else(prose);
    clip(&one_line(line.unwrap_or_default()), 160).into_owned()
}

fn ours() -> impl Iterator<Item = Protocol> {
    backchannel_conventions::protocols().map(|document| Protocol::new(document.id, document.text, Layer::Brane, None))
}

pub fn catalogue(home: &Home) -> Catalogue {
    let files = fs::read_dir(home.join("protocols")).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut files: Vec<_> =
        files.filter(|path| path.extension().is_some_and(|end| end.eq_ignore_ascii_case("md"))).collect();
    files.sort();
    let mut found = Catalogue { protocols: Vec::new(), ignored: Vec::new() };
    for path in files {
        match load(&path) {
            Ok(protocol) => found.protocols.push(protocol),
            Err(reason) => found.ignored.push(Ignored { path, reason }),
        }
    }
    let replaced: Vec<_> = found.protocols.iter().map(|protocol| key(&protocol.name)).collect();
    found.protocols.extend(ours().filter(|protocol| !replaced.contains(&key(&protocol.name))));
    found
}

fn load(path: &Path) -> Result<Protocol, String> {
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    if FIXED.iter().any(|fixed| key(fixed) == key(&name)) {
        return Err(format!("{name} cannot be replaced; give yours another name"));
    }
    if !path.is_file() {
        return Err("not a regular file".to_owned());
    }
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MOST_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| error.to_string())?;
    if bytes.len() as u64 > MOST_BYTES {
        return Err(format!("longer than {MOST_BYTES} bytes; split it"));
    }
    let text =
        String::from_utf8(bytes).ok().filter(|text| !text.contains('\0')).ok_or("not UTF-8 text; save it as UTF-8")?;
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    let text: String = text.trim().lines().flat_map(|line| [line.trim_end(), "\n"]).collect();
    Ok(Protocol::new(&name, &plain(&text), Layer::Home, Some(path.to_owned())))
}

/// The person's protocol of that name, or else ours, unless `from` picks the layer.
pub fn find(home: &Home, name: &str, from: Option<Layer>) -> Result<Protocol> {
    let Catalogue { protocols, ignored } = catalogue(home);
    let names = protocols.iter().map(|protocol| protocol.name.as_str()).collect::<Vec<_>>().join(", ");
    let wanted =
        |protocol: &Protocol| key(&protocol.name) == key(name) && from.is_none_or(|from| from == protocol.from);
    if let Some(protocol) = protocols.into_iter().chain(ours()).find(wanted) {
        return Ok(protocol);
    }
    match ignored
        .iter()
        .find(|file| file.path.file_name().is_some_and(|file| key(&file.to_string_lossy()) == key(name)))
    {
        Some(Ignored { path, reason }) => refuse!("`name`: {} is ignored: {reason}", path.display()),
        None => refuse!("`name`: there is no protocol {:?} there. There are: {}", clip(name, 60), clip(&names, 2000)),
    }
}

/// What an agent reads for `protocol`: the prelude, and then its text.
pub fn with_prelude(protocol: &Protocol) -> String {
    match ours().find(|ours| ours.name == PRELUDE && protocol.name != PRELUDE) {
        Some(prelude) => format!("{}\n{}", prelude.text, protocol.text),
        None => protocol.text.clone(),
    }
}
