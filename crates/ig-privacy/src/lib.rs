#![doc = include_str!("../README.md")]
#![cfg_attr(docsrs, feature(doc_cfg))]

mod action;
mod audit;
mod builder;
mod chat;
mod content;
mod detect;
mod echoes;
mod encoded;
mod engine;
mod error;
mod field;
pub mod files;
mod hidden_types;
pub mod json;
mod loose;
mod names;
#[cfg(feature = "ner")]
pub mod ner;
mod occurrence;
mod origin;
mod passage;
mod phrases;
mod placeholder;
mod policy;
mod protect;
mod quoting;
mod restore;
mod secrets;
mod session;
mod text;
mod vault;

pub use action::Action;
pub use audit::{AuditEvent, AuditKind, Summary};
pub use builder::PrivacyBuilder;
pub use chat::ABOUT_PLACEHOLDERS;
pub use content::{Content, Json, JsonText};
pub use detect::BuiltInDetector;
pub use echoes::Echoes;
pub use engine::Privacy;
pub use error::{ConfigError, Error};
pub use field::{FieldRule, Schema};
pub use ig_core::{KeyRing, MasterKey};
pub use ig_privacy_traits::{
    AsyncDetector, Class, Detection, Detector, DetectorError, EntityType, InvalidEntityType,
    async_trait,
};
pub use ig_store_traits::UnixMillis;
pub use occurrence::Occurrence;
pub use origin::{Origin, Source};
pub use placeholder::{Placeholder, PlaceholderStyle};
pub use policy::{Policy, PolicyConfig};
pub use restore::{Grant, Recipient, RestoreOptions, Revealed, StreamRestorer, Withheld, World};
pub use secrets::Secrets;
pub use session::Session;
pub use vault::InMemoryVault;
