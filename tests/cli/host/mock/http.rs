//! HTTP/1.1, one request to a connection.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};

use itertools::Itertools;
use reqwest::Url;
use serde_json::{Value, json};

const LARGEST_PAGE: usize = 100;

pub struct Request {
    pub method: String,
    /// As it was sent.
    pub target: String,
    pub is_for_a_proxy: bool,
    /// Still percent-encoded.
    pub path: String,
    pub query: BTreeMap<String, String>,
    headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
}

impl Request {
    pub fn read(stream: &mut impl Read) -> Option<Self> {
        let (mut stream, mut head) = (BufReader::new(stream), Vec::new());
        while !head.ends_with(b"\r\n\r\n") {
            stream.read_until(b'\n', &mut head).ok().filter(|length| *length > 0)?;
        }
        let mut headers = [httparse::EMPTY_HEADER; 64];
        let mut parsed = httparse::Request::new(&mut headers);
        parsed.parse(&head).ok()?;
        let named =
            |header: &httparse::Header| (header.name.to_lowercase(), String::from_utf8_lossy(header.value).into());
        let headers: BTreeMap<String, String> = parsed.headers.iter().map(named).collect();
        let mut body = vec![0; headers.get("content-length").map_or(Ok(0), |length| length.parse()).ok()?];
        stream.read_exact(&mut body).ok()?;
        let (target, root) = (parsed.path?.to_owned(), Url::parse("http://localhost").ok()?);
        let url = root.join(&target).unwrap_or(root);
        Some(Self {
            method: parsed.method?.to_owned(),
            is_for_a_proxy: !target.starts_with('/'),
            path: url.path().to_owned(),
            query: url.query_pairs().into_owned().collect(),
            target,
            headers,
            body,
        })
    }

    pub fn segments(&self) -> Vec<&str> {
        self.path.split('/').skip(1).collect()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    /// The page of `items` that is asked for, with a link to the next.
    pub fn page(&self, items: impl IntoIterator<Item = Value>, default_size: usize) -> Reply {
        let number = |name: &str| self.query.get(name).and_then(|text| text.parse::<usize>().ok());
        let (size, page) = (number("per_page").unwrap_or(default_size).min(LARGEST_PAGE), number("page").unwrap_or(1));
        let mut rest = items.into_iter().skip(size * (page - 1));
        let mut reply = Reply::json(200, &rest.by_ref().take(size).collect());
        if rest.next().is_some() {
            let mut url = Url::parse(&format!("http://{}{}", self.header("host").unwrap(), self.path)).unwrap();
            url.query_pairs_mut().extend_pairs(self.query.iter().filter(|(name, _)| *name != "page"));
            let link = |(page, relation)| format!("<{url}&page={page}>; rel=\"{relation}\"");
            reply.headers.push(("link".into(), [(1, "first"), (page + 1, "next")].into_iter().map(link).join(", ")));
        }
        reply
    }
}

pub struct Reply {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn json(status: u16, body: &Value) -> Self {
        Self {
            status,
            headers: vec![("content-type".into(), "application/json".into())],
            body: body.to_string().into(),
        }
    }

    pub fn error(status: u16, message: &str) -> Self {
        Self::json(status, &json!({"message": message}))
    }

    pub fn file(body: Vec<u8>) -> Self {
        Self { status: 200, headers: Vec::new(), body }
    }

    pub fn empty() -> Self {
        Self { status: 204, headers: Vec::new(), body: Vec::new() }
    }

    pub fn write(&self, stream: &mut impl Write) {
        let headers = self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).join("");
        let (status, length) = (self.status, self.body.len());
        let head = format!("HTTP/1.1 {status} -\r\nconnection: close\r\ncontent-length: {length}\r\n{headers}\r\n");
        // The client may have timed out.
        drop(stream.write_all(&[head.as_bytes(), &self.body].concat()).and_then(|()| stream.flush()));
    }
}

pub fn decoded(segment: &str) -> String {
    percent_encoding::percent_decode_str(segment).decode_utf8_lossy().into_owned()
}
