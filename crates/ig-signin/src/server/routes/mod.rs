//! The endpoints.

mod authorize;
mod consent;
mod consent_page;
mod input;
mod metadata;
mod register;
mod router;
mod token;

pub use router::AuthorizationServer;
