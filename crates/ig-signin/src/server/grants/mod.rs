//! What clients have been given: codes, sign-ins and their tokens.

mod codes;
mod refresh_token;
mod request;
mod services;
mod sign_in;
mod sign_ins;

pub(super) use codes::{Codes, Redemption};
pub(super) use request::Request;
pub(super) use services::Services;
pub(super) use sign_ins::{SignIns, Tokens};
