//! The secret of one run of the console, and the passes that are signed with it.
//!
//! The secret reaches the browser in the link's fragment, which is never sent anywhere, and comes back in a header.
//! It is not a cookie, since a browser sends those to every port of a host, an agent's own server included.
//!
//! A picture or a frame cannot send a header, and a sandboxed document can read its own address. So each of those is
//! given a *pass*: an address that opens that one thing, and tells nothing of the secret.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use hmac::{Hmac, KeyInit, Mac};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use sha2::Sha256;

/// Where the addresses of passes begin.
pub const OPEN: &str = "/open/";

const TICKET_LIFE: Duration = Duration::from_secs(120);

pub struct Access {
    secret: String,
    ticket: Mutex<Option<(String, Instant)>>,
    pub(crate) port: u16,
    /// False when an agent started the console, and so has seen its link.
    pub is_person: bool,
}

impl Access {
    pub(crate) fn new(port: u16, is_person: bool) -> Self {
        Self { secret: random(), ticket: Mutex::new(None), port, is_person }
    }

    pub(crate) fn link(&self) -> String {
        format!("http://127.0.0.1:{}/#key={}", self.port, self.secret)
    }

    /// A link that works once. It is for a browser's command line, which every local user can read.
    pub(crate) fn single_use_link(&self) -> String {
        let ticket = random();
        let link = format!("http://127.0.0.1:{}/#ticket={ticket}", self.port);
        *self.ticket.lock().unwrap_or_else(PoisonError::into_inner) = Some((ticket, Instant::now()));
        link
    }

    /// The secret, in exchange for the ticket of [`Access::single_use_link`].
    pub(crate) fn redeem(&self, offered: &str) -> Option<&str> {
        let mut ticket = self.ticket.lock().unwrap_or_else(PoisonError::into_inner);
        let (_, issued) = ticket.take_if(|(ticket, _)| self.are_equal(ticket, offered))?;
        (issued.elapsed() < TICKET_LIFE).then_some(&self.secret)
    }

    pub(crate) fn admits(&self, offered: &str) -> bool {
        self.are_equal(&self.secret, offered)
    }

    /// The address that opens one `subject` and all below it, for a route `/open/{pass}/KIND/{subject}/...`.
    pub fn pass(&self, kind: &str, subject: &str) -> String {
        let scope = format!("{kind}/{}", segment(subject));
        format!("{OPEN}{}/{scope}/", self.sign(&scope))
    }

    /// Whether `path`, which follows [`OPEN`], starts with a true pass.
    pub(crate) fn honours(&self, path: &str) -> bool {
        let parts: Vec<_> = path.splitn(4, '/').collect();
        matches!(parts[..], [pass, kind, subject, _] if self.are_equal(&self.sign(&format!("{kind}/{subject}")), pass))
    }

    fn sign(&self, text: &str) -> String {
        let mut mac = Hmac::<Sha256>::new_from_slice(self.secret.as_bytes()).expect("HMAC takes a key of any length");
        mac.update(text.as_bytes());
        mac.finalize().into_bytes()[..16].iter().map(|byte| format!("{byte:02x}")).collect()
    }

    /// Comparing signatures takes a time that says nothing of the texts.
    fn are_equal(&self, one: &str, other: &str) -> bool {
        self.sign(&format!("={one}")) == self.sign(&format!("={other}"))
    }
}

/// `text` as one segment of a path, or one value of a query.
pub fn segment(text: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
    utf8_percent_encode(text, RESERVED).to_string()
}

fn random() -> String {
    uuid::Uuid::new_v4().simple().to_string()
}
