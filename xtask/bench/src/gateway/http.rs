//! One HTTP request on a connection of its own.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

/// Returns the body of a 200. `target` is the method and the path. HTTP/1.0 has no chunks to decode.
pub fn send(address: SocketAddr, target: &str, headers: &[String], body: &str) -> Result<String> {
    let mut stream = TcpStream::connect(address)?;
    stream.set_read_timeout(Some(Duration::from_mins(3)))?;
    stream.write_all(request(address, &format!("{target} HTTP/1.0"), headers, body).as_bytes())?;
    let mut reply = String::new();
    stream.read_to_string(&mut reply)?;
    ensure!(reply.split(' ').nth(1) == Some("200"), "{target} failed: {reply:.500}");
    reply.drain(..reply.find("\r\n\r\n").context("no body")? + 4);
    Ok(reply)
}

pub fn request(address: SocketAddr, first_line: &str, headers: &[String], body: &str) -> String {
    let headers: String = headers.iter().map(|header| format!("{header}\r\n")).collect();
    format!(
        "{first_line}\r\nHost: {address}\r\n{headers}Content-Type: application/json\r\n\
         Content-Length: {}\r\n\r\n{body}",
        body.len()
    )
}

pub fn bearer(token: &str) -> String {
    format!("Authorization: Bearer {token}")
}
