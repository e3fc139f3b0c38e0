//! `biscuit-auth`, doing the work of one of our tokens.

use std::{hint::black_box, time::Duration};

use anyhow::Result;
use biscuit_auth::{AuthorizerBuilder, AuthorizerLimits, Biscuit, KeyPair};
use ig_capability::Token;

/// A check for each caveat. They share one block, so that there is only one signature to verify.
pub fn check(token: &Token, now: i64) -> Result<impl Fn() -> bool + use<>> {
    let mut builder = Biscuit::builder();
    for (index, caveat) in token.caveats().iter().enumerate() {
        let check = match caveat.tools.is_empty() {
            false => format!(r#"check if tool($t), ["read_invoice", "t{index}"].contains($t)"#),
            true => format!("check if time($now), $now < {}", now + 600 + index as i64),
        };
        builder = builder.check(check.as_str())?;
    }
    let keys = KeyPair::new();
    let (text, key) = (builder.build(&keys)?.to_base64()?, keys.public());

    // The default of 1 ms would fail a check whenever the thread is preempted.
    let limits = AuthorizerLimits { max_time: Duration::from_secs(1), ..Default::default() };
    let call = format!(r#"tool("read_invoice"); time({now}); allow if true;"#);
    let authorizer = AuthorizerBuilder::new().code(call)?.set_limits(limits);
    Ok(move || {
        Biscuit::from_base64(black_box(&text), key)
            .and_then(|token| authorizer.clone().build(&token)?.authorize())
            .is_ok()
    })
}
