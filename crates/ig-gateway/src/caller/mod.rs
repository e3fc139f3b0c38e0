//! Who is calling, and what the transport knows of the request.

mod credential;
mod evidence;
mod open_requests;
mod token_cache;

pub(crate) use credential::{Caller, Credential};
pub(crate) use evidence::{Binding, Channel, Client, Evidence, remote_ip};
pub(crate) use open_requests::OpenRequests;
pub(crate) use token_cache::{CachedToken, TokenCache, family_scope, scope_of, token_cache};
