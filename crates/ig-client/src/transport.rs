//! How requests reach the gateway: HTTP and TLS by default, or your own [`Transport`].

pub use ig_http::{Bytes, async_trait, http, rustls};
pub use ig_http::{HttpTransport, InvalidInput, SendError, Transport, TransportError};
pub use ig_http::{ResponseBody, parse_url, retry_after, secret_header};
