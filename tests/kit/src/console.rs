//! A running console, and just enough HTTP to ask it anything, wrong requests included.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use crate::{World, usage};

pub struct Console {
    pub process: Child,
    pub port: u16,
    pub secret: String,
}

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    pub head: String,
    pub body: String,
}

impl Console {
    pub fn start(world: &World) -> Self {
        let mut command = world.command("backchannel");
        let mut process = command.arg("web").stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut link = String::new();
        BufReader::new(process.stdout.take().unwrap()).read_line(&mut link).unwrap();
        let (port, secret) = link.trim().strip_prefix("http://127.0.0.1:").unwrap().split_once("/#key=").unwrap();
        Self { port: port.parse().unwrap(), secret: secret.into(), process }
    }

    /// Sends the headers that the console's own script would, but for `changes`. An empty value leaves one out.
    pub fn send(&self, method: &str, path: &str, changes: &[(&str, &str)], body: &[u8]) -> Response {
        let usual = [
            ("Host", format!("127.0.0.1:{}", self.port)),
            ("Origin", format!("http://127.0.0.1:{}", self.port)),
            ("Authorization", format!("Bearer {}", self.secret)),
            ("Content-Length", body.len().to_string()),
        ];
        let kept = usual.iter().filter(|(name, _)| changes.iter().all(|(changed, _)| changed != name));
        let headers = kept.map(|(name, value)| (*name, value.as_str())).chain(changes.iter().copied());
        let head: String = headers
            .filter(|(_, value)| !value.is_empty())
            .map(|(name, value)| format!("{name}: {value}\r\n"))
            .collect();
        let mut stream = TcpStream::connect(("127.0.0.1", self.port)).unwrap();
        // HTTP/1.0 gets a plain body that ends with the connection. A refusal may end it before all is written.
        let _ = stream.write_all(&[format!("{method} {path} HTTP/1.0\r\n{head}\r\n").as_bytes(), body].concat());
        let mut reply = Vec::new();
        let _ = stream.read_to_end(&mut reply);
        let reply = String::from_utf8_lossy(&reply);
        let (head, body) = reply.split_once("\r\n\r\n").unwrap();
        Response { status: head[9..12].parse().unwrap(), head: head.into(), body: body.into() }
    }

    pub fn get(&self, path: &str) -> Response {
        usage::note("page", path);
        self.send("GET", path, &[], b"")
    }

    /// Posts a form, given as a query string.
    pub fn post(&self, path: &str, form: &str) -> Response {
        self.send("POST", path, &[], form.as_bytes())
    }

    /// Sends a message from the composer, with files by name.
    pub fn say(&self, nid: &str, text: &str, files: &[(&str, &[u8])]) -> Response {
        let mut body = format!("--cut\r\nContent-Disposition: form-data; name=\"text\"\r\n\r\n{text}").into_bytes();
        for (name, bytes) in files {
            let head =
                format!("\r\n--cut\r\nContent-Disposition: form-data; name=\"file\"; filename=\"{name}\"\r\n\r\n");
            body.extend([head.as_bytes(), bytes].concat());
        }
        body.extend(b"\r\n--cut--\r\n");
        self.send("POST", &format!("/n/{nid}/say"), &[("Content-Type", "multipart/form-data; boundary=cut")], &body)
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

impl Response {
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.status, 200, "{}", self.body);
        self.body
    }

    #[track_caller]
    pub fn refusal(self) -> String {
        assert_eq!(self.status, 400, "{}", self.body);
        self.body
    }
}

/// The values of an attribute in a page, in order.
pub fn attributes(page: &str, name: &str) -> Vec<String> {
    let values = page.split(&format!(" {name}=\"")).skip(1).map(String::from).collect::<Vec<_>>();
    values.iter().map(|rest| rest.split('"').next().unwrap().replace("&amp;", "&")).collect()
}
