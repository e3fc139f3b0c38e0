//! Finds personal data, swaps it for reversible placeholders, and restores it by grant.
//!
//! ```
//! use ig_privacy::{EntityType, Privacy, RestoreOptions};
//! use serde_json::json;
//!
//! let session = Privacy::new()?.session("conversation-7");
//! let record = json!({"email": "ines@fernmail.net", "ssn": 536904399, "password": "hunter2"});
//! assert_eq!(
//!     session.protect_sync(&record)?,
//!     json!({"email": "[EMAIL_1]", "ssn": "[US_SSN_1]", "password": "[BLOCKED_PASSWORD]"}),
//! );
//!
//! let mailer = RestoreOptions::allow([EntityType::EMAIL]).principal("send_mail");
//! assert_eq!(session.restore("[EMAIL_1], [US_SSN_1]", &mailer)?, "ines@fernmail.net, [US_SSN_1]");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The crate needs no particular async runtime.

mod audit;
mod builder;
mod content;
mod detect;
mod echoes;
mod engine;
mod error;
mod field;
pub mod files;
mod json;
mod names;
#[cfg(feature = "ner")]
pub mod ner;
mod passage;
mod phrases;
mod placeholder;
mod policy;
mod protect;
mod restore;
mod session;
mod vault;

pub use audit::{AuditEvent, AuditKind, Summary};
pub use builder::PrivacyBuilder;
pub use content::{Content, JsonText};
pub use detect::BuiltInDetector;
pub use echoes::Echoes;
pub use engine::Privacy;
pub use error::{ConfigError, Error};
pub use field::{FieldRule, Schema};
pub use ig_core::{KeyRing, MasterKey};
pub use ig_privacy_traits::{Class, Detection, EntityType};
pub use placeholder::{Placeholder, PlaceholderStyle};
pub use policy::{Action, Policy, PolicyConfig};
pub use restore::{Grant, RestoreOptions, StreamRestorer, Withheld};
pub use session::Session;
pub use vault::InMemoryVault;
