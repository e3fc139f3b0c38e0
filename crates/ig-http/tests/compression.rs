//! Replies in gzip, from a server on loopback.
#![cfg(test)]

use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use http_body_util::BodyExt;
use ig_http::http::{Request, Response};
use ig_http::{Bytes, HttpTransport, ResponseBody, read_body, root_cause};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

/// A response whose head has arrived. Its body is what is written to `server` until that closes.
struct Exchange {
    request: String,
    server: TcpStream,
    response: Response<ResponseBody>,
}

async fn begin() -> Exchange {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let request = Request::get(format!("http://{}/", listener.local_addr().unwrap()));
    let request = request.body(Bytes::new()).unwrap();
    let response = tokio::spawn(HttpTransport::for_url(request.uri()).unwrap().stream(request));
    let mut server = listener.accept().await.unwrap().0;
    let mut request = Vec::with_capacity(4096);
    server.read_buf(&mut request).await.unwrap();
    server.write_all(b"HTTP/1.1 200 OK\r\nContent-Encoding: GZIP\r\n\r\n").await.unwrap();
    let response = response.await.unwrap().unwrap();
    Exchange { request: String::from_utf8(request).unwrap(), server, response }
}

async fn read(compressed: &[u8], limit: usize) -> Result<Bytes, String> {
    let Exchange { mut server, mut response, .. } = begin().await;
    server.write_all(compressed).await.unwrap();
    drop(server);
    read_body(response.body_mut(), limit).await.map_err(|error| root_cause(&error))
}

fn gzip(plain: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(plain).unwrap();
    encoder.finish().unwrap()
}

#[tokio::test]
async fn a_request_names_its_client_and_asks_for_gzip() {
    let Exchange { request, response, .. } = begin().await;
    assert!(request.contains("user-agent: ig-http/"), "{request}");
    assert!(request.contains("accept-encoding: gzip\r\n"), "{request}");
    assert!(!response.headers().contains_key("content-encoding"));
}

#[tokio::test]
async fn a_reply_is_read_whole() {
    let text = (0..50_000).map(|number| number.to_string()).collect::<String>();
    assert_eq!(read(&gzip(text.as_bytes()), text.len()).await.unwrap(), text);
    assert_eq!(read(&[gzip(b"one "), gzip(b"two")].concat(), 100).await.unwrap(), "one two");
    assert_eq!(read(b"", 100).await.unwrap(), "");
}

#[tokio::test]
async fn an_event_is_passed_on_before_the_next_arrives() {
    let Exchange { mut server, mut response, .. } = begin().await;
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    for event in ["data: 1\n\n", "data: 2\n\n"] {
        encoder.write_all(event.as_bytes()).unwrap();
        encoder.flush().unwrap();
        server.write_all(&std::mem::take(encoder.get_mut())).await.unwrap();
        let frame = response.body_mut().frame().await.unwrap().unwrap();
        assert_eq!(frame.into_data().unwrap(), event);
    }
}

#[tokio::test]
async fn the_limit_counts_what_a_reply_expands_to() {
    let compressed = gzip(&vec![b' '; 4 << 20]);
    assert!(read(&compressed, 1 << 20).await.unwrap_err().contains("longer than the limit"));

    let Exchange { mut server, mut response, .. } = begin().await;
    server.write_all(&compressed).await.unwrap();
    let frame = response.body_mut().frame().await.unwrap().unwrap();
    assert!(frame.into_data().unwrap().len() <= 128 << 10);
}

#[tokio::test]
async fn a_damaged_reply_is_an_error() {
    let whole = gzip(b"a reply");
    let cut = whole.split_last().unwrap().1;
    for damaged in [cut, b"this is not gzip at all", &[&whole, &b"and more"[..]].concat()] {
        assert!(read(damaged, 100).await.unwrap_err().contains("gzip data is damaged"));
    }
}
