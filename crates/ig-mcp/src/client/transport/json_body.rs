//! A response in JSON. It should be one document, but some servers stream one on each line.

use std::error::Error;

use bytes::{Bytes, BytesMut};
use futures_util::{Stream, StreamExt};
use ig_http::root_cause;
use serde::de::IgnoredAny;

use crate::client::error::UpstreamError;

/// Reads the documents of a body as they arrive, in bounded memory.
pub(super) struct JsonBody<S> {
    chunks: S,
    unread: BytesMut,
    /// How much of `unread` is known to hold no line break.
    searched: usize,
    /// Set once a line was not a complete document. The rest of the body is then read as one
    /// document.
    spans_lines: bool,
    limit: usize,
}

impl<S: Stream<Item = Result<Bytes, E>> + Unpin, E: Error + 'static> JsonBody<S> {
    /// Accepts documents of up to `limit` bytes.
    pub(super) fn new(chunks: S, limit: usize) -> Self {
        Self { chunks, unread: BytesMut::new(), searched: 0, spans_lines: false, limit }
    }

    /// The next document, which need not be valid, or `None` at the end.
    pub(super) async fn next(&mut self) -> Result<Option<BytesMut>, UpstreamError> {
        loop {
            if let Some(line) = self.take_line() {
                return Ok(Some(line));
            }
            if self.unread.len() > self.limit {
                return Err(UpstreamError::TooLong(self.limit));
            }
            let Some(chunk) = self.chunks.next().await else {
                self.searched = 0;
                return Ok(Some(self.unread.split()).filter(|rest| !rest.trim_ascii().is_empty()));
            };
            let chunk = chunk.map_err(|error| UpstreamError::Interrupted(root_cause(&error)))?;
            self.unread.extend_from_slice(&chunk);
        }
    }

    /// Reads the body to its end, which frees its connection for reuse.
    pub(super) async fn drain(mut self) {
        while let Some(Ok(_)) = self.chunks.next().await {}
    }

    /// The next line that has arrived, if it is a whole document within the limit.
    fn take_line(&mut self) -> Option<BytesMut> {
        while !self.spans_lines {
            let fresh = self.unread.get(self.searched..)?;
            let Some(offset) = memchr::memchr(b'\n', fresh) else {
                self.searched = self.unread.len();
                return None;
            };
            let end = std::mem::take(&mut self.searched) + offset;
            let line = self.unread.get(..end)?;
            let is_blank = line.trim_ascii().is_empty();
            self.spans_lines = end > self.limit
                || !is_blank && serde_json::from_slice::<IgnoredAny>(line).is_err();
            if !self.spans_lines {
                let line = self.unread.split_to(end + 1);
                if !is_blank {
                    return Some(line);
                }
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use std::convert::Infallible;

    use futures_util::{FutureExt, stream};
    use proptest::prelude::*;

    use super::*;

    fn documents(body: &[u8], chunk_size: usize) -> Result<Vec<Vec<u8>>, String> {
        let chunks = body.chunks(chunk_size).map(Bytes::copy_from_slice).map(Ok::<_, Infallible>);
        let mut body = JsonBody::new(stream::iter(chunks), 40);
        let mut documents = Vec::new();
        while let Some(found) = body.next().now_or_never().unwrap().map_err(|it| it.to_string())? {
            documents.push(found.trim_ascii().to_vec());
        }
        Ok(documents)
    }

    #[test]
    fn a_body_is_one_document_or_one_on_each_line() {
        assert_eq!(documents(b"{}\r\n\n[1]\n2", 3).unwrap(), [&b"{}"[..], b"[1]", b"2"]);
        assert_eq!(documents(b"{\n\"a\":\n1\n}\n", 3).unwrap(), [b"{\n\"a\":\n1\n}"]);
        assert_eq!(documents(&b"{}\n".repeat(100), 1000).unwrap().len(), 100);
        assert!(documents(&[b'1'; 41], 3).unwrap_err().contains("limit of 40"));
    }

    proptest! {
        #[test]
        fn the_size_of_the_chunks_makes_no_difference(body in "[{}1 \n]{0,90}", size in 1..20_usize) {
            prop_assert_eq!(documents(body.as_bytes(), size), documents(body.as_bytes(), 1000));
        }
    }
}
