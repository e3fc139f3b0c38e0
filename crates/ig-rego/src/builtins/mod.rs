//! The functions and operators that a policy may use.
//!
//! Each returns OPA's result or fails, and a failure denies the call. None has access to the
//! network or to files. A new builtin needs cases in `xtask/src/interop/opa/cases`, or the
//! comparison with OPA fails.

mod builtin;
mod collections;
mod context;
mod cost;
mod encodings;
mod glob;
mod json;
mod layout;
mod literals;
mod net;
mod numbers;
mod objects;
mod operators;
mod re2;
mod regexes;
mod semver;
mod sprintf;
mod strings;
mod table;
mod time;
mod unicode;
mod units;

pub(crate) use self::builtin::Builtin;
pub(crate) use self::context::Context;
pub(crate) use self::literals::Literals;
pub(crate) use self::operators::{EQUAL, operator};
pub(crate) use self::table::{PRINT, function, names};
