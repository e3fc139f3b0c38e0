//! Decode, verify and check of a token, with no cache.

use std::hint::black_box;

use anyhow::Result;
use hmac::{Hmac, Mac};
use ig_capability::{Context, KeyRing, MasterKey, Mint, Restrictions, Token};
use ig_core::base64url;
use macaroon::{Format, Macaroon, MacaroonKey, Verifier};
use sha2::Sha256;

use crate::timing::side_by_side;

const KEY: [u8; 32] = [7; 32];
const NOW: i64 = 1_800_000_000;

/// At 3 and 10 caveats: the most that we may take of the bare chain, and the least that `macaroon`
/// must take of us.
const TARGETS: (f64, f64) = (2.2, 2.0);

pub fn run() -> Result<bool> {
    macaroon::initialize().map_err(|error| anyhow::anyhow!("{error:?}"))?;
    let keys = KeyRing::new(MasterKey::from_bytes(&KEY)?);
    let check = |text: &str| {
        let token = Token::decode(black_box(text)).and_then(|token| token.verify(&keys));
        token.is_ok_and(|token| token.check(&Context::tool_call("read_invoice", NOW)).is_ok())
    };

    println!("Decode, verify and check a token (µs)");
    println!("caveats  bare chain    ours  of bare  macaroon  of ours  from Python  any spelling");
    let mut targets_met = true;
    for caveats in [3, 10, 100] {
        let token = token(keys.current(), caveats)?;
        let (text, parts) = (token.encode(), token.signed_parts().collect::<Vec<_>>());
        // The Python SDK puts a space after every comma and colon.
        let spaced = token.to_json().expose().replace(',', ", ").replace(':', ": ");
        let sorted = serde_json::from_str::<serde_json::Value>(&spaced)?.to_string();
        let ([spaced, sorted], peer) =
            ([spaced, sorted].map(base64url::encode), macaroon_check(&token));

        let [bare, ours, peer, spaced, sorted] = side_by_side([
            &|| bare_chain(black_box(&parts)) != [0; 32],
            &|| check(text.expose()),
            &peer,
            &|| check(&spaced),
            &|| check(&sorted),
        ]);
        println!(
            "{caveats:>7}{bare:>12.2}{ours:>8.2}{:>8.2}x{peer:>10.2}{:>8.2}x{spaced:>13.2}{sorted:>14.2}",
            ours / bare,
            peer / ours,
        );
        targets_met &= caveats > 10 || (ours / bare <= TARGETS.0 && peer / ours >= TARGETS.1);
    }
    Ok(targets_met)
}

/// A minted token of three caveats, narrowed until it has `caveats`.
fn token(key: &MasterKey, caveats: usize) -> Result<Token> {
    let root = Restrictions::new().expires_at(NOW + 3600).allow_tools(["search", "read_*"]);
    let mut token = Mint::new("support-agent").restrict(root).issue(key)?;
    for step in 3..caveats {
        token = token.attenuate(match step % 4 {
            0 => Restrictions::new().deny_tools(["delete_*", "read_secret"]),
            1 => Restrictions::new().expires_at(NOW + 600),
            2 => Restrictions::new().allow_tools(["read_invoice", "read_customer"]),
            _ => Restrictions::new().max_calls(100),
        })?;
    }
    Ok(token)
}

/// The HMACs alone, over bytes that are ready, with nothing wiped.
fn bare_chain(parts: &[&[u8]]) -> [u8; 32] {
    parts.iter().fold(KEY, |key, part| {
        let mac = Hmac::<Sha256>::new_from_slice(&key).expect("any key length is valid");
        mac.chain_update(part).finalize().into_bytes().into()
    })
}

/// The same work in `macaroon`'s faster, binary format. Its caveats are short predicates, and
/// they are accepted without being evaluated.
fn macaroon_check(token: &Token) -> impl Fn() -> bool + use<> {
    let key = MacaroonKey::generate(&KEY);
    let mut macaroon =
        Macaroon::create(None, &key, token.header().id.as_str().into()).expect("valid");
    for caveat in token.caveats() {
        let number = Some(caveat.exp + caveat.max_calls).filter(|number| *number != 0);
        let value =
            number.map_or(caveat.agent.clone() + &caveat.tools.join(","), |it| it.to_string());
        macaroon.add_first_party_caveat(format!("{} = {value}", caveat.kind).into());
    }
    let text = macaroon.serialize(Format::V2).expect("valid");
    let mut verifier = Verifier::default();
    verifier.satisfy_general(|_| true);
    move || {
        Macaroon::deserialize(black_box(&text))
            .is_ok_and(|it| verifier.verify(&it, &key, Vec::new()).is_ok())
    }
}
