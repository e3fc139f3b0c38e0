//! Secrets, HMAC, HKDF and the wire encodings that the other crates share.
//!
//! The crate is `no_std` and never reads a clock or a random source by itself. The `std` feature
//! adds the `system` module for callers who want the operating system's.
//!
//! ```
//! use ig_core::{KeyRing, MasterKey};
//!
//! let current = MasterKey::from_base64("MDEyMzQ1Njc4OWFiY2RlZg")?;
//! let keys = KeyRing::new(current).with_previous(MasterKey::from_bytes(&[7; 32])?);
//! assert_eq!(keys.iter().count(), 2);
//! # Ok::<(), ig_core::KeyError>(())
//! ```
#![no_std]

extern crate alloc;
#[cfg(any(test, feature = "std"))]
extern crate std;

pub mod base64url;
pub mod canonical_json;
mod code;
pub mod crypto;
pub mod header;
mod key;
pub mod length_prefixed;
mod printable;
mod secret;
pub mod strict;
#[cfg(feature = "std")]
pub mod system;
mod time;

pub use code::ErrorCode;
pub use key::{KeyError, KeyRing, MasterKey};
pub use printable::Printable;
pub use secret::{Secret, SecretBytes, SecretString, Wipe};
pub use time::seconds_rounded_up;
