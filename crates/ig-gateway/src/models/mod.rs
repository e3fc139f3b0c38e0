//! Serves `/models/NAME`: checks the caller, has `ig-models` protect the request, and relays it.

mod admission;
mod failure;
mod grants;
mod relay;
mod reply;
mod route;
mod sender;

pub(crate) use admission::{Admitted, admit};
pub(crate) use failure::Failure;
pub(crate) use relay::relay;
pub(crate) use route::{PREFIX, Route};
pub(crate) use sender::Credential;
