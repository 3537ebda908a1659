//! Just enough of an HTTP client to send a call now and read its reply later.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use serde_json::Value;

pub struct Http<S = TcpStream>(pub BufReader<S>);

pub fn connect(port: u16) -> TcpStream {
    let tcp = TcpStream::connect(("127.0.0.1", port)).unwrap();
    tcp.set_nodelay(true).unwrap();
    tcp.set_read_timeout(Some(Duration::from_secs(300))).unwrap();
    tcp
}

impl<S: Read + Write> Http<S> {
    pub fn new(stream: S) -> Self {
        Self(BufReader::new(stream))
    }

    /// `line` is the method and the path. An empty `token` is none.
    pub fn send(&mut self, line: &str, token: &str, body: &str) -> &mut Self {
        let token =
            if token.is_empty() { String::new() } else { format!("Authorization: Bearer {token}\r\n") };
        self.raw(&format!(
            "{line} HTTP/1.1\r\nHost: test\r\n{token}Content-Length: {}\r\n\r\n{body}",
            body.len()
        ))
    }

    pub fn raw(&mut self, text: &str) -> &mut Self {
        self.0.get_mut().write_all(text.as_bytes()).unwrap();
        self
    }

    pub fn reply(&mut self) -> Reply {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            assert_ne!(self.0.read_line(&mut head).unwrap(), 0, "closed after {head:?}");
        }
        let len = head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
        let mut body = vec![0; len.parse().unwrap()];
        self.0.read_exact(&mut body).unwrap();
        Reply { status: head[9..12].parse().unwrap(), text: String::from_utf8(body).unwrap() }
    }
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub text: String,
}

impl Reply {
    #[track_caller]
    pub fn ok(&self) -> Value {
        assert_eq!(self.status, 200, "{}", self.text);
        serde_json::from_str(&self.text).unwrap()
    }

    #[track_caller]
    pub fn refuses(&self, status: u16, cause: &str) {
        let body: Value = serde_json::from_str(&self.text).unwrap();
        assert!(self.status == status && body["error"].as_str().unwrap().contains(cause), "{self:?}");
    }
}

pub fn bytes(field: &Value) -> Vec<u8> {
    hex::decode(field.as_str().unwrap()).unwrap()
}
