//! Capability tokens that a holder can narrow and hand on, without the master key.
//!
//! A token is a header, a list of caveats and a chain of HMACs over them, in the bytes of
//! IntentGate's schema 4. A [`Token`] can be read and narrowed. Only a [`VerifiedToken`] can be
//! checked.
//!
//! ```
//! use ig_capability::{Context, KeyRing, MasterKey, Mint, Restrictions, Token};
//!
//! let keys = KeyRing::new(MasterKey::generate()?);
//! let parent = Mint::new("bot")
//!     .restrict(Restrictions::new().allow_tools(["read_*", "write_*"]))
//!     .issue(keys.current())?;
//!
//! // The holder needs no key for this.
//! let child = parent.attenuate(Restrictions::new().deny_tools(["write_*"]))?.encode();
//!
//! let verified = Token::decode(child.expose())?.verify(&keys)?;
//! let now = 1_800_000_000;
//! assert!(verified.check(&Context::tool_call("read_file", now))?.is_empty());
//! let refusal = verified.check(&Context::tool_call("write_file", now)).unwrap_err();
//! assert_eq!(refusal.to_string(), r#"caveat 2 (tool_deny): tool "write_file" is forbidden"#);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! An [`ArgumentRule`] also narrows what a tool may be called with.
//!
//! Without the `std` feature the crate is `no_std`, and [`Mint::issue_at`] takes the time and the
//! random bytes as arguments.
#![no_std]

extern crate alloc;

mod argument;
mod caveat;
mod check;
mod context;
mod error;
mod glob;
mod header;
mod lineage;
mod mint;
mod quota;
mod refusal;
mod restrictions;
mod token;
mod wire;

pub use argument::{ArgumentFault, ArgumentRule, InvalidRule, Literal};
pub use caveat::{Caveat, CaveatKind};
pub use check::VerifiedToken;
pub use context::Context;
pub use error::{BuildError, TokenError};
pub use glob::{Glob, MalformedGlob};
pub use header::Header;
pub use ig_core::{KeyRing, MasterKey, SecretString};
pub use mint::Mint;
pub use quota::{Quota, QuotaKind, Quotas};
pub use refusal::{Reason, Refusal};
pub use restrictions::Restrictions;
pub use token::{Limits, Token};
