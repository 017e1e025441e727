//! Reading requests. rmcp drops a line that it can't parse, which would leave the host waiting for ever.

use rmcp::RoleServer;
use rmcp::service::RxJsonRpcMessage;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};

/// Past this a line is not even searched for its id.
const READ_LIMIT: u64 = 64 << 20;
const SIZE_LIMIT: usize = 16 << 20;
/// A parsed value takes some forty times the room of `1,`.
const VALUE_LIMIT: usize = 500_000;

/// Marks a request whose arguments could not be read, with the reason.
#[derive(Clone)]
pub struct Unreadable(pub String);

pub struct Incoming<R> {
    input: BufReader<R>,
    /// Kept here, since reading may be cancelled in the middle of a line.
    line: Vec<u8>,
}

/// As much of a request as is needed to answer it. What serde skips, it skips at any depth and without checking.
#[derive(Deserialize)]
struct Envelope {
    id: Value,
    method: String,
    #[serde(default)]
    params: Addressee,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct Addressee {
    name: String,
    _meta: serde_json::Map<String, Value>,
}

impl<R: AsyncRead + Unpin> Incoming<R> {
    pub fn new(input: R) -> Self {
        Self { input: BufReader::new(input), line: Vec::new() }
    }

    /// The next message, or `None` at the end of input.
    pub async fn next(&mut self) -> Option<RxJsonRpcMessage<RoleServer>> {
        loop {
            (&mut self.input).take(READ_LIMIT).read_until(b'\n', &mut self.line).await.ok()?;
            let line = Some(std::mem::take(&mut self.line)).filter(|line| !line.is_empty())?;
            if let Some(message) = parse(&line).map_or_else(|why| stand_in(&line, why), Some) {
                return Some(message);
            }
        }
    }
}

fn parse(line: &[u8]) -> Result<RxJsonRpcMessage<RoleServer>, String> {
    if line.len() > SIZE_LIMIT || memchr::memchr_iter(b',', line).count() > VALUE_LIMIT {
        return Err(format!(
            "they are too large; a call takes at most {} MB and {VALUE_LIMIT} values",
            SIZE_LIMIT >> 20
        ));
    }
    serde_json::from_slice(line).map_err(|error| match error.to_string() {
        deep if deep.starts_with("recursion limit") => "they are nested more than 120 deep".into(),
        other => format!("they are not valid JSON ({})", backchannel_text::clip(&other, 200)),
    })
}

/// The same request without its arguments, to be refused in the usual way.
fn stand_in(line: &[u8], why: String) -> Option<RxJsonRpcMessage<RoleServer>> {
    let Envelope { id, method, params } = serde_json::from_slice(line).ok()?;
    let mut message =
        parse(json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }).to_string().as_bytes()).ok()?;
    message.insert_extension(Unreadable(why));
    Some(message)
}
