#![doc = include_str!("../README.md")]

mod address;
mod body;
mod checked;
mod connector;
mod error;
mod header;
mod pooled;
mod proxy;
mod response;
mod retry;
mod tcp;
mod tls;
mod transport;
mod url;
mod verifier;

pub use address::{AddressPolicy, AddressRefused};
pub use body::{BodyError, read_body, read_body_with};
pub use error::{InvalidInput, SendError, TransportError, root_cause};
pub use header::secret_header;
pub use pooled::HttpTransport;
pub use response::ResponseBody;
pub use retry::retry_after;
pub use transport::Transport;
pub use url::parse_url;
pub use {async_trait::async_trait, bytes::Bytes, http, rustls};
