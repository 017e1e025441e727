//! The styles and scripts, compiled in, and the empty page that loads them.

use axum::extract::Path;
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use maud::{DOCTYPE, html};

use crate::desk;

/// Where the addresses of assets begin. They need no secret, and hold no data.
pub const ASSETS: &str = "/assets/";

/// A file under [`ASSETS`]. Every page loads each style sheet and script whose name has no folder.
#[derive(Clone, Copy)]
pub struct Asset {
    pub name: &'static str,
    pub text: &'static str,
}

macro_rules! compiled_in {
    ($($name:literal),+) => { &[$(Asset { name: $name, text: include_str!(concat!("../assets/", $name)) }),+] };
}

const OWN: &[Asset] = compiled_in![
    "tokens.css",
    "frame.css",
    "widgets.css",
    "pages.css",
    "chat.css",
    "icon.svg",
    "console.js",
    "session.js",
    "morph.js",
    "chat.js",
    "keys.js"
];

fn all() -> impl Iterator<Item = Asset> {
    let markdown = Asset { name: "markdown.css", text: backchannel_html::style_sheet() };
    OWN.iter().copied().chain([markdown]).chain(desk::ASSETS.iter().copied())
}

pub(crate) async fn serve(Path(name): Path<String>) -> Response {
    let Some(asset) = all().find(|asset| asset.name == name) else { return StatusCode::NOT_FOUND.into_response() };
    let kind = format!("{}; charset=utf-8", mime_guess::from_path(&name).first_or_text_plain());
    // Sandboxed frames have no origin, and fetch modules and fonts as strangers.
    ([(header::CONTENT_TYPE, kind.as_str()), (header::ACCESS_CONTROL_ALLOW_ORIGIN, "*")], asset.text).into_response()
}

pub(crate) fn shell() -> Response {
    let loaded =
        |suffix| all().map(|asset| asset.name).filter(move |name| name.ends_with(suffix) && !name.contains('/'));
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1, interactive-widget=resizes-content";
                title { "Backchannel" }
                link rel="icon" href={ (ASSETS) "icon.svg" };
                @for name in loaded(".css") { link rel="stylesheet" href={ (ASSETS) (name) }; }
                @for name in loaded(".js") { script type="module" src={ (ASSETS) (name) } {} }
            }
            body {
                div #app {}
                div #locked .locked hidden {
                    h1 { "This console is locked" }
                    p { "Open the link that " code { "backchannel web" } " printed. Each run has a new one." }
                }
                div #offline .offline role="status" hidden { "The console has stopped. This page is no longer live." }
                div #toast .toast role="status" popover="manual" {}
                noscript { p.locked { "The console needs JavaScript." } }
            }
        }
    };
    Html(page.into_string()).into_response()
}
