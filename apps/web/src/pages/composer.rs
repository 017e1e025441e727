//! The person's messages to an agent, with their attachments.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use axum::extract::multipart::{Multipart, MultipartError};
use axum::extract::{DefaultBodyLimit, Path, State};
use axum::response::Response;
use backchannel_brane_server::Nid;
use backchannel_brane_server::payloads::{self, MOST_BYTES, MOST_FILES};
use backchannel_brane_server::post::{self, Author, Message};
use backchannel_schema::{Error, Result, Stamp, keys, refuse};
use backchannel_text::clip;
use maud::{Markup, html};
use tempfile::NamedTempFile;

use crate::addresses;
use crate::console::Console;
use crate::routing::{Done, Routes, answer};
use crate::widgets::icon;

/// More than the longest text takes, so that `post` is the one to refuse it.
const TEXT_BYTES: usize = 4 << 20;

const CLIP: &str = "M19 11l-7 7a4.5 4.5 0 0 1-6.5-6.5l7.5-7.5a3 3 0 0 1 4.3 4.3l-7.4 7.4a1.5 1.5 0 0 1-2.2-2.2l6.5-6.5";

pub fn routes() -> Routes {
    let limit = DefaultBodyLimit::max(MOST_FILES * MOST_BYTES as usize + TEXT_BYTES);
    Routes::new().route("/n/{nid}/say", axum::routing::post(receive).layer(limit))
}

pub fn form(nid: &Nid, presence: &str) -> Markup {
    html! {
        form #composer .composer method="post" action={ (addresses::chat(nid, None)) "/say" }
            enctype="multipart/form-data" {
            div.panel {
                textarea #text name="text" rows="1" aria-label="Message" placeholder="Write to the agent" {}
                label.button.quiet title="Attach files" {
                    (icon(CLIP))
                    input #file type="file" name="file" multiple aria-label="Attach files";
                }
                button.primary { "Send" }
                output #attached .meta {}
            }
            p #presence .meta { (presence) }
        }
    }
}

#[derive(Default)]
struct Draft {
    text: Vec<u8>,
    /// Each under the name that the person knows it by.
    files: Vec<(PathBuf, NamedTempFile)>,
}

async fn receive(State(console): State<Arc<Console>>, Path(nid): Path<String>, mut form: Multipart) -> Response {
    let draft = read(&mut form).await;
    // A browser that is cut off while it uploads reports a lost connection, and not the refusal.
    while let Ok(Some(_)) = form.next_field().await {}
    answer(console, move |console| send(console, &nid, draft?)).await
}

async fn read(form: &mut Multipart) -> Result<Draft> {
    let broken =
        |error: MultipartError| Error::Refused(format!("The message did not arrive whole: {}", error.body_text()));
    let mut draft = Draft::default();
    while let Some(mut field) = form.next_field().await.map_err(broken)? {
        match field.file_name().map(|name| PathBuf::from(&*clip(name, 255))) {
            // A file input with nothing chosen is sent too.
            Some(name) if name.as_os_str().is_empty() => {}
            Some(_) if draft.files.len() == MOST_FILES => refuse!("At most {MOST_FILES} files can be attached."),
            Some(name) => {
                let mut file = NamedTempFile::new().map_err(|error| Error::file(&name, error))?;
                let mut bytes = 0;
                // One chunk past the limit is enough for `payloads::open` to refuse it.
                while bytes <= MOST_BYTES
                    && let Some(chunk) = field.chunk().await.map_err(broken)?
                {
                    bytes += chunk.len() as u64;
                    file.write_all(&chunk).map_err(|error| Error::file(&name, error))?;
                }
                draft.files.push((name, file));
            }
            None => {
                while let Some(chunk) = field.chunk().await.map_err(broken)? {
                    if draft.text.len() + chunk.len() > TEXT_BYTES {
                        refuse!("The message is too long; at most {} characters are accepted.", post::LONGEST_TEXT);
                    }
                    draft.text.extend(chunk);
                }
            }
        }
    }
    Ok(draft)
}

fn send(console: &Console, nid: &str, draft: Draft) -> Result<Done> {
    let nid = console.narrative(nid)?.id;
    let mut opened: Vec<(PathBuf, File)> = Vec::new();
    for (name, file) in &draft.files {
        opened.extend(payloads::open(std::slice::from_ref(name), |_| Ok(file.path().into()))?);
    }
    let message = Message {
        to: Some(&nid),
        // A browser sends each line break as CRLF.
        text: &String::from_utf8_lossy(&draft.text).replace("\r\n", "\n"),
        payloads: opened,
        ignore_mentions: !console.config().flag(&keys::MENTIONS),
        ..Message::default()
    };
    let posted = post::post(&console.brane, Author::PersonInConsole, message, Stamp::now().0)?;
    let notice = posted.warnings.first().map(|warning| format!("Sent. Line {}: {}", warning.line, warning.message));
    Ok(Done { notice, go: None })
}
