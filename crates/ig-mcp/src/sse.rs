//! Writes the event streams of both HTTP transports.
//!
//! ```
//! use ig_mcp::sse::Frame;
//!
//! assert_eq!(Frame::Message("{\n}".into()).into_bytes(), b"event: message\ndata: { }\n\n");
//! ```

use http::{HeaderMap, header::ACCEPT};

use crate::jsonrpc::on_one_line;

/// The media type of an event stream.
pub const MEDIA_TYPE: &str = "text/event-stream";

/// What comes before a message, which must be on one line.
pub const BEFORE_MESSAGE: &[u8] = b"event: message\ndata: ";

/// What ends an event.
pub const AFTER_DATA: &[u8] = b"\n\n";

/// One piece of an event stream.
#[derive(Debug)]
#[non_exhaustive]
pub enum Frame {
    /// A whole JSON-RPC message.
    Message(String),
    /// The first event on the HTTP+SSE transport: the URL to post messages to.
    Endpoint(String),
    /// A comment, which opens a stream or shows that it is still alive.
    KeepAlive,
}

impl Frame {
    /// The bytes to send.
    pub fn into_bytes(self) -> Vec<u8> {
        match self {
            Self::Message(message) => {
                [BEFORE_MESSAGE, on_one_line(message).as_slice(), AFTER_DATA].concat()
            }
            Self::Endpoint(url) => {
                [b"event: endpoint\ndata: ", on_one_line(url).as_slice(), AFTER_DATA].concat()
            }
            Self::KeepAlive => b":\n\n".into(),
        }
    }
}

/// Whether a request with these headers may be answered with an event stream.
pub fn is_accepted(headers: &HeaderMap) -> bool {
    let covers_streams = |range: &str| {
        [MEDIA_TYPE, "text/*", "*/*"].iter().any(|it| it.eq_ignore_ascii_case(range.trim()))
    };
    let lists = headers.get_all(ACCEPT).iter().filter_map(|value| value.to_str().ok());
    !headers.contains_key(ACCEPT)
        || lists.flat_map(|list| list.split([',', ';'])).any(covers_streams)
}
