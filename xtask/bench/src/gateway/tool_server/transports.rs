//! As little HTTP and stdio as the tool server's callers need.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use super::answers::Answers;

/// The path that tells how many calls there have been.
pub(super) const CALLS: &str = "/calls";

/// `arguments` are the transport and the number of tools.
pub async fn serve(mut arguments: impl Iterator<Item = String>) -> Result<()> {
    let transport = arguments.next().context("no transport")?;
    let answers = Answers::new(arguments.next().context("no number of tools")?.parse()?)?;
    if transport == "stdio" {
        return serve_stdio(answers);
    }
    let answers = Arc::new(Mutex::new(answers));
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    println!("{}", listener.local_addr()?);
    loop {
        let (stream, _) = listener.accept().await?;
        stream.set_nodelay(true)?;
        tokio::spawn(serve_connection(stream, Arc::clone(&answers)));
    }
}

fn serve_stdio(mut answers: Answers) -> Result<()> {
    let mut input = BufReader::new(io::stdin());
    let mut output = BufWriter::new(io::stdout());
    let mut line = String::new();
    let mut reply = Vec::new();
    while input.read_line(&mut line)? > 0 {
        if let Some(mut rest) = answers.write(line.as_bytes(), &mut reply)? {
            rest.read_to_end(&mut reply)?;
        }
        if !reply.is_empty() {
            reply.push(b'\n');
            output.write_all(&reply)?;
        }
        if input.buffer().is_empty() {
            output.flush()?;
        }
        line.clear();
        reply.clear();
    }
    Ok(())
}

async fn serve_connection(mut stream: TcpStream, answers: Arc<Mutex<Answers>>) -> Result<()> {
    let mut received = Vec::with_capacity(4096);
    while stream.read_buf(&mut received).await? > 0 {
        let Some(request) = Request::parse(&received)? else { continue };
        let mut body = Vec::new();
        let (status, rest) = request.answer(&mut answers.lock().unwrap(), &mut body)?;
        let rest_len = rest.as_ref().map(File::metadata).transpose()?.map_or(0, |it| it.len());
        let mut response = format!(
            "HTTP/1.1 {status}\r\nContent-Type: application/json\r\nContent-Length: {}\r\n\r\n",
            body.len() as u64 + rest_len
        )
        .into_bytes();
        response.append(&mut body);
        stream.write_all(&response).await?;
        if let Some(rest) = rest {
            send_file(rest, &mut stream).await?;
        }
        if !request.stays_open {
            break;
        }
        received.clear();
    }
    Ok(())
}

async fn send_file(mut file: File, stream: &mut TcpStream) -> Result<()> {
    let mut piece = vec![0; 256 << 10];
    loop {
        let len = file.read(&mut piece)?;
        if len == 0 {
            return Ok(());
        }
        stream.write_all(&piece[..len]).await?;
        tokio::task::yield_now().await;
    }
}

struct Request<'a> {
    method: &'a str,
    path: &'a str,
    body: &'a [u8],
    stays_open: bool,
}

impl<'a> Request<'a> {
    /// `None` until all of it has come.
    fn parse(received: &'a [u8]) -> Result<Option<Self>> {
        let mut headers = [httparse::EMPTY_HEADER; 32];
        let mut head = httparse::Request::new(&mut headers);
        let httparse::Status::Complete(start) = head.parse(received)? else { return Ok(None) };
        let length = head.headers.iter().find(|it| it.name.eq_ignore_ascii_case("content-length"));
        let length: usize = str::from_utf8(length.map_or(b"0", |it| it.value))?.parse()?;
        Ok(received.get(start..start + length).map(|body| Self {
            method: head.method.unwrap_or_default(),
            path: head.path.unwrap_or_default(),
            body,
            stays_open: head.version == Some(1),
        }))
    }

    /// Writes the reply's body, and returns its status and any file in which the body goes on.
    fn answer(
        &self,
        answers: &mut Answers,
        body: &mut Vec<u8>,
    ) -> Result<(&'static str, Option<File>)> {
        let mut rest = None;
        match (self.method, self.path) {
            ("GET", CALLS) => body.extend(answers.calls.to_string().bytes()),
            ("POST", _) => rest = answers.write(self.body, body)?,
            _ => return Ok(("405 Method Not Allowed", None)),
        }
        Ok((if body.is_empty() { "202 Accepted" } else { "200 OK" }, rest))
    }
}
