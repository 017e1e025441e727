//! Who gets in. Every request passes here, so a new route is closed unless it lies under `/assets/` or a pass.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{self, HeaderName, HeaderValue};
use axum::http::{Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use crate::access::{Access, OPEN};
use crate::assets::{self, ASSETS};
use crate::console::Console;

pub const WATCHING_ONLY: &str = "This console was started from an agent's shell, so it cannot speak for you. \
    Run `backchannel web` in a terminal of your own.";

pub async fn guard(State(console): State<Arc<Console>>, request: Request, next: Next) -> Response {
    let access = &console.access;
    let Some(origin) = own_origin(access, &request) else {
        return (StatusCode::MISDIRECTED_REQUEST, "The console answers only at 127.0.0.1 and localhost.")
            .into_response();
    };
    let is_pass = request.uri().path().starts_with(OPEN);
    let mut response = match turn_away(access, &request, &origin) {
        Some(answer) => answer,
        None => next.run(request).await,
    };
    let policy = if is_pass { sandbox_policy(&origin) } else { page_policy(&origin) };
    let headers = response.headers_mut();
    headers.insert(header::CONTENT_SECURITY_POLICY, policy.try_into().expect("the origin is one of two known texts"));
    headers.insert(header::REFERRER_POLICY, HeaderValue::from_static("no-referrer"));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.insert(header::X_DNS_PREFETCH_CONTROL, HeaderValue::from_static("off"));
    headers.insert("cross-origin-opener-policy", HeaderValue::from_static("same-origin"));
    headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    response
}

/// Any other `Host` is a site whose name has been pointed at this machine.
fn own_origin(access: &Access, request: &Request) -> Option<String> {
    let host = text_of(request, header::HOST)?;
    let (name, port) = host.split_once(':').unwrap_or((host, "80"));
    (matches!(name, "127.0.0.1" | "localhost") && port == access.port.to_string()).then(|| format!("http://{host}"))
}

/// The answer to a request that goes no further.
fn turn_away(access: &Access, request: &Request, origin: &str) -> Option<Response> {
    let forbid = |reason: &'static str| Some((StatusCode::FORBIDDEN, reason).into_response());
    let (path, reads) = (request.uri().path(), matches!(*request.method(), Method::GET | Method::HEAD));
    if let Some(pass) = path.strip_prefix(OPEN) {
        return if reads && access.honours(pass) { None } else { forbid("This address is not valid.") };
    }
    if reads && path.starts_with(ASSETS) {
        return None;
    }
    if text_of(request, header::ORIGIN).map_or(!reads, |sender| sender != origin) {
        return forbid("The console takes requests only from its own pages.");
    }
    let unknown = || Some((StatusCode::UNAUTHORIZED, "Open the link that `backchannel web` printed.").into_response());
    match text_of(request, header::AUTHORIZATION).and_then(|proof| proof.split_once(' ')) {
        Some(("Bearer", secret)) if access.admits(secret) => {
            if reads || access.is_person {
                None
            } else {
                forbid(WATCHING_ONLY)
            }
        }
        Some(("Ticket", ticket)) if !reads => {
            access.redeem(ticket).map(|secret| secret.to_owned().into_response()).or_else(unknown)
        }
        // A browser that opens an address sends no header. It gets the script, which asks again with the secret.
        None if reads && text_of(request, header::ACCEPT).is_some_and(|kinds| kinds.contains("text/html")) => {
            Some(assets::shell())
        }
        _ => unknown(),
    }
}

fn text_of(request: &Request, name: HeaderName) -> Option<&str> {
    request.headers().get(name).map(|value| value.to_str().unwrap_or_default())
}

/// Scripts come from `/assets/` and not from `'self'`, which would include what agents wrote. Math and diagrams are
/// laid out by `style` attributes.
fn page_policy(origin: &str) -> String {
    format!(
        "default-src 'none'; script-src {origin}{ASSETS}; style-src {origin}{ASSETS}; style-src-attr 'unsafe-inline'; \
         font-src {origin}{ASSETS} data:; img-src {origin}{ASSETS} {origin}{OPEN} data:; media-src {origin}{OPEN}; \
         frame-src {origin}{OPEN}; connect-src 'self'; form-action 'none'; base-uri 'none'; frame-ancestors 'none'"
    )
}

/// What an agent wrote may run scripts, in an origin of its own that reaches no storage and no other server.
fn sandbox_policy(origin: &str) -> String {
    format!(
        "sandbox allow-scripts; default-src {origin}{OPEN} {origin}{ASSETS} 'unsafe-inline' 'unsafe-eval' data: blob:; \
         form-action 'none'; base-uri 'none'; frame-ancestors {origin}"
    )
}
