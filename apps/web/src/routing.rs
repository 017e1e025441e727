//! Plain functions as routes: `fn(&Console, Args) -> Result<impl Answer>`, run where they may block.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::{RawPathParams, State};
use axum::http::{StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use axum::routing::MethodRouter;
use backchannel_schema::{Error, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio_util::io::ReaderStream;

use crate::console::Console;
use crate::live::Editions;

pub type Routes = Router<Arc<Console>>;

/// The arguments of a route that takes none.
#[derive(Deserialize)]
pub struct Nothing {}

/// What a route may return.
pub trait Answer: 'static {
    /// `begun` is how things stood before the route read anything.
    fn respond(self, console: &Console, begun: Editions) -> Response;

    /// What is sent in its place.
    fn failure(error: &Error, _: &Console) -> Response {
        error.to_string().into_response()
    }
}

/// A route that reads. Its arguments are the parameters of its path and its query.
pub fn get<A: DeserializeOwned + 'static, R: Answer>(show: fn(&Console, A) -> Result<R>) -> MethodRouter<Arc<Console>> {
    axum::routing::get(move |State(console), path: RawPathParams, uri: Uri| {
        answer(console, move |console| show(console, arguments(&path, uri.query().unwrap_or_default().as_bytes())?))
    })
}

/// A route that acts as the person. Its arguments are the parameters of its path and the fields of a form.
pub fn post<A: DeserializeOwned + 'static>(act: fn(&Console, A) -> Result<Done>) -> MethodRouter<Arc<Console>> {
    axum::routing::post(move |State(console), path: RawPathParams, form: Bytes| {
        answer(console, move |console| act(console, arguments(&path, &form)?))
    })
}

/// Runs `work` off the thread that serves.
pub async fn answer<R: Answer>(
    console: Arc<Console>,
    work: impl FnOnce(&Console) -> Result<R> + Send + 'static,
) -> Response {
    let begun = console.live.editions();
    let respond = move || match work(&console) {
        Ok(answer) => answer.respond(&console, begun),
        Err(error @ Error::Refused(_)) => (StatusCode::BAD_REQUEST, R::failure(&error, &console)).into_response(),
        Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, R::failure(&error, &console)).into_response(),
    };
    let outcome = tokio::task::spawn_blocking(respond).await;
    outcome.unwrap_or_else(|error| (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response())
}

/// A field that was left empty counts as absent.
fn arguments<A: DeserializeOwned>(path: &RawPathParams, form: &[u8]) -> Result<A> {
    let refusal = |error: &dyn std::fmt::Display| Error::Refused(format!("The request is not valid: {error}"));
    let mut fields: Vec<(String, String)> = serde_urlencoded::from_bytes(form).map_err(|error| refusal(&error))?;
    fields.retain(|(_, value)| !value.is_empty());
    fields.extend(path.iter().map(|(name, value)| (name.to_owned(), value.to_owned())));
    let together = serde_urlencoded::to_string(fields).map_err(|error| refusal(&error))?;
    serde_urlencoded::from_str(&together).map_err(|error| refusal(&error))
}

/// The answer to a form. The script clears the form and draws the page again.
#[derive(Default, Serialize)]
pub struct Done {
    /// Shown for a moment.
    pub notice: Option<String>,
    /// The page to go to.
    pub go: Option<String>,
}

impl Done {
    pub fn say(notice: impl Into<String>) -> Self {
        Self { notice: Some(notice.into()), go: None }
    }

    pub fn then_go(self, address: String) -> Self {
        Self { go: Some(address), ..self }
    }
}

impl Answer for Done {
    fn respond(self, _: &Console, _: Editions) -> Response {
        ([(header::CONTENT_TYPE, "application/json")], serde_json::json!(self).to_string()).into_response()
    }
}

/// A file behind a pass. Its name gives its type.
pub struct Raw {
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Answer for Raw {
    fn respond(self, _: &Console, _: Editions) -> Response {
        typed(Path::new(&self.name), self.bytes.into())
    }
}

/// The same, of any size.
pub struct OnDisk(pub PathBuf);

impl Answer for OnDisk {
    fn respond(self, _: &Console, _: Editions) -> Response {
        // Opening a named pipe would wait for ever.
        let Some(file) = self.0.is_file().then(|| File::open(&self.0).ok()).flatten() else {
            return (StatusCode::NOT_FOUND, "This file is gone, or cannot be read.").into_response();
        };
        typed(&self.0, Body::from_stream(ReaderStream::with_capacity(tokio::fs::File::from_std(file), 1 << 18)))
    }
}

fn typed(name: &Path, body: Body) -> Response {
    let kind = mime_guess::from_path(name).first_or_octet_stream();
    let charset = if kind.type_() == "text" { "; charset=utf-8" } else { "" };
    // A sandboxed frame has no origin, so even its own files are another's to it. The pass is the proof.
    let headers =
        [(header::CONTENT_TYPE, format!("{kind}{charset}")), (header::ACCESS_CONTROL_ALLOW_ORIGIN, "*".into())];
    (headers, body).into_response()
}

impl Answer for Response {
    fn respond(self, _: &Console, _: Editions) -> Response {
        self
    }
}
