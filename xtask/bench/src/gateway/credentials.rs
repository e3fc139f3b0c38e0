//! What callers present, and the keys that the gateway checks it with.

use anyhow::{Context, Result};
use ig_capability::{MasterKey, Mint, Restrictions};
use ig_core::system;
use serde_json::Value;

use crate::tokens::narrowed;

/// Never spent, but stored and charged like any other.
const BUDGET: u64 = 1_000_000_000;

pub fn master_key() -> Result<MasterKey> {
    Ok(MasterKey::from_bytes(&[7; 32])?)
}

/// A token of a new family, with an expiry, a list of tools and `max_calls`.
pub fn token() -> Result<String> {
    token_of(0)
}

/// The same, narrowed until it has `caveats`.
pub fn token_of(caveats: usize) -> Result<String> {
    let now = system::unix_millis() / 1000;
    let limits = Restrictions::new().expires_at(now + 3600).allow_tools(["read_*"]);
    let root = Mint::new("bot").restrict(limits.max_calls(BUDGET)).issue(&master_key()?)?;
    Ok(narrowed(root, caveats, now, BUDGET)?.encode().expose().into())
}

/// An ES256 JWT for `jwt.toml`, and its public key.
pub fn jwt_and_key() -> Result<(String, String)> {
    let made: Value =
        serde_json::from_str(include_str!("../../../../crates/ig-gate/tests/gate/pyjwt.json"))?;
    let part = |name| made[name]["ES256"].as_str().map(String::from).context("no ES256");
    Ok((part("good")?, part("pem")?))
}
