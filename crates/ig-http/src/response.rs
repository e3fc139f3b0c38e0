//! The body of a response, decompressed as it arrives.

use std::io::{self, Write};
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::{fmt, mem};

use bytes::{Buf, Bytes};
use flate2::write::MultiGzDecoder;
use http::Response;
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH};
use http_body::{Body, Frame, SizeHint};
use hyper::body::Incoming;

/// The body of a response. If the server compressed it, it is decompressed a few tens of kilobytes
/// at a time, so a limit on what is read from it is also a limit on memory.
pub struct ResponseBody {
    incoming: Incoming,
    gzip: Option<Box<Gunzip>>,
}

struct Gunzip {
    decoder: MultiGzDecoder<Vec<u8>>,
    /// What has arrived, and is not yet decompressed.
    input: Bytes,
    /// Whether the decoder has had input since its end was checked. An empty body needs no check.
    is_under_way: bool,
}

/// Wraps a response so that its body is decompressed, and removes the headers that describe the
/// compression.
pub(crate) fn decode(response: Response<Incoming>) -> Response<ResponseBody> {
    let (mut head, incoming) = response.into_parts();
    let is_gzip = head.headers.get(CONTENT_ENCODING).is_some_and(|coding| {
        let coding = coding.as_bytes();
        coding.eq_ignore_ascii_case(b"gzip") || coding.eq_ignore_ascii_case(b"x-gzip")
    });
    if is_gzip {
        head.headers.remove(CONTENT_ENCODING);
        head.headers.remove(CONTENT_LENGTH);
    }
    Response::from_parts(head, ResponseBody { incoming, gzip: is_gzip.then(Gunzip::new) })
}

impl Gunzip {
    fn new() -> Box<Self> {
        let decoder = MultiGzDecoder::new(Vec::new());
        Box::new(Self { decoder, input: Bytes::new(), is_under_way: false })
    }

    fn poll_data(
        &mut self,
        incoming: &mut Incoming,
        context: &mut Context<'_>,
    ) -> Poll<io::Result<Option<Bytes>>> {
        loop {
            while !self.input.is_empty() {
                let output = self.step().map_err(damaged)?;
                if !output.is_empty() {
                    return Poll::Ready(Ok(Some(output)));
                }
            }
            let Some(frame) = ready!(Pin::new(&mut *incoming).poll_frame(context)) else {
                if mem::take(&mut self.is_under_way) {
                    self.decoder.try_finish().map_err(damaged)?;
                }
                return Poll::Ready(Ok(None));
            };
            self.input = frame.map_err(io::Error::other)?.into_data().unwrap_or_default();
        }
    }

    /// One write takes only as much input as fills the decoder's buffer.
    fn step(&mut self) -> io::Result<Bytes> {
        self.is_under_way = true;
        let taken = self.decoder.write(&self.input)?;
        if taken == 0 {
            return Err(io::ErrorKind::WriteZero.into());
        }
        self.input.advance(taken);
        // Flush, so that an event does not wait in the decoder's buffer until the next one arrives.
        self.decoder.flush()?;
        Ok(mem::take(self.decoder.get_mut()).into())
    }
}

fn damaged(cause: io::Error) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, format!("its gzip data is damaged ({cause})"))
}

impl Body for ResponseBody {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        let Self { incoming, gzip } = self.get_mut();
        let Some(gzip) = gzip else {
            return Pin::new(incoming).poll_frame(context).map_err(io::Error::other);
        };
        let data = ready!(gzip.poll_data(incoming, context));
        Poll::Ready(data.map(|data| data.map(Frame::data)).transpose())
    }

    fn is_end_stream(&self) -> bool {
        self.gzip.is_none() && self.incoming.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        if self.gzip.is_some() { SizeHint::default() } else { self.incoming.size_hint() }
    }
}

impl fmt::Debug for ResponseBody {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ResponseBody").finish_non_exhaustive()
    }
}
