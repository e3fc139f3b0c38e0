#![doc = include_str!("../README.md")]

mod answer;
mod api;
mod conversation;
mod error;
mod json;
mod memory;
mod request;
mod settings;

pub use answer::{Answer, Usage};
pub use api::Api;
pub use conversation::{Conversation, Exchange};
pub use error::Error;
pub use memory::Memory;
