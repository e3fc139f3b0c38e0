//! The applications that people sign in through.

mod client;
mod documents;
mod redirect;
mod registry;
mod throttle;

pub(super) use client::{Client, ClientIdentity, ClientMetadata, Credentials};
pub(super) use documents::Documents;
pub(super) use redirect::RedirectUri;
pub(super) use registry::Registry;
pub(super) use throttle::Throttle;
