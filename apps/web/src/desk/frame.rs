//! A card's own markup, styles and script. They are only ever served behind a pass, which puts them in a sandbox.

use axum::response::{Html, IntoResponse, Response};
use backchannel_desk_server::cards::{self, Card, MARKUP, SCRIPT, STYLE};
use backchannel_schema::Result;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use serde::Deserialize;
use serde_json::json;

use super::desk_of;
use crate::assets::ASSETS;
use crate::console::Console;
use crate::routing::{Answer, OnDisk};

/// The page that is put together from a card's files. Beside them, so that their relative addresses work.
const PAGE: &str = "-";
/// Where a card finds `vendor/node_modules`.
const LIBRARIES: &str = "nm/";

/// Its id changes with the card's files, so the frame runs on undisturbed until they do.
pub fn embed(console: &Console, card: &Card) -> Markup {
    html! {
        iframe.desk-frame id={ "frame-" (card.look()) } data-keep sandbox="allow-scripts" title=(card.title())
            src={ (console.access.pass("card", &card.id)) (PAGE) } {}
    }
}

#[derive(Deserialize)]
pub struct Wanted {
    id: String,
    file: String,
}

pub fn serve(console: &Console, Wanted { id, file }: Wanted) -> Result<Response> {
    let desk = desk_of(console)?;
    let card = cards::find(&desk, &id)?;
    if file != PAGE {
        let path = file.strip_prefix(LIBRARIES).map_or_else(|| card.file(&file), |path| desk.library_file(path))?;
        return Ok(OnDisk(path).respond(console, console.live.editions()));
    }
    let relocated = |text: String| text.replace(&format!("\"/{LIBRARIES}"), &format!("\"./{LIBRARIES}"));
    let imports = relocated(json!(desk.import_map()?).to_string()).replace('<', "\\u003c");
    let has = |name| card.folder.join(name).exists();
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                title { (card.title()) }
                @for name in ["tokens.css", "markdown.css", "card/frame.css"] {
                    link rel="stylesheet" href={ (ASSETS) (name) };
                }
                @if has(STYLE) { link rel="stylesheet" href=(STYLE); }
                script type="importmap" { (PreEscaped(imports)) }
                script src={ (ASSETS) "card/frame.js" } {}
            }
            body {
                (PreEscaped(relocated(card.text(MARKUP)?.unwrap_or_default())))
                @if has(SCRIPT) { script src=(SCRIPT) {} }
            }
        }
    };
    Ok(Html(page.into_string()).into_response())
}
