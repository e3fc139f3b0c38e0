//! Decode, verify and check of a token, with no cache.

use std::hint::black_box;

use anyhow::Result;
use hmac::{Hmac, Mac};
use ig_capability::{Context, KeyRing, MasterKey, Mint, Restrictions, Token};
use ig_core::base64url;
use macaroon::{Format, Macaroon, MacaroonKey, Verifier};
use sha2::Sha256;

#[cfg(feature = "slow-peers")]
use crate::biscuit::check as biscuit_check;
use crate::{report::Report, table, timing::side_by_side};

const KEY: [u8; 32] = [7; 32];
const NOW: i64 = 1_800_000_000;

/// The least that `macaroon` must take of our time, at 3 and 10 caveats.
const TARGET: f64 = 2.0;

pub fn run(report: &mut Report) -> Result<()> {
    macaroon::initialize().map_err(|error| anyhow::anyhow!("{error:?}"))?;
    let keys = KeyRing::new(MasterKey::from_bytes(&KEY)?);
    let check = |text: &str| {
        let token = Token::decode(black_box(text)).and_then(|token| token.verify(&keys));
        token.is_ok_and(|token| token.check(&Context::tool_call("read_invoice", NOW)).is_ok())
    };

    table::start(
        "Tokens, in µs",
        "Caveats | Bare HMAC chain | Ours | Ours / bare | `macaroon` 0.3 | `macaroon` / ours | \
         `biscuit-auth` 6 | `biscuit-auth` / ours | Narrowed by Python | Any other spelling",
    );
    let root = Restrictions::new().expires_at(NOW + 3600).allow_tools(["search", "read_*"]);
    let root = Mint::new("support-agent").restrict(root).issue(keys.current())?;
    for caveats in [3, 10, 100] {
        let token = narrowed(root.clone(), caveats, NOW, 100)?;
        let (text, parts) = (token.encode(), token.signed_parts().collect::<Vec<_>>());
        // The Python SDK puts a space after every comma and colon.
        let spaced = token.to_json().expose().replace(',', ", ").replace(':', ": ");
        let sorted = serde_json::from_str::<serde_json::Value>(&spaced)?.to_string();
        let ([spaced, sorted], peer) =
            ([spaced, sorted].map(base64url::encode), macaroon_check(&token));

        let [bare, ours, peer, biscuit, spaced, sorted] = side_by_side([
            &|| bare_chain(black_box(&parts)) != [0; 32],
            &|| check(text.expose()),
            &peer,
            &biscuit_check(&token, NOW)?,
            &|| check(&spaced),
            &|| check(&sorted),
        ]);
        let [over_bare, over_macaroon, over_biscuit] = [ours / bare, peer / ours, biscuit / ours];
        println!(
            "| {caveats} | {bare:.2} | {ours:.2} | {over_bare:.2}x | {peer:.2} | {over_macaroon:.2}x | \
             {biscuit:.1} | {over_biscuit:.1}x | {spaced:.2} | {sorted:.2} |"
        );
        if caveats <= 10 {
            let work = format!("A token of {caveats} caveats, beside `macaroon`");
            report.at_least(&work, over_macaroon, TARGET, "x");
        }
        if caveats == 3 {
            report.headline("A token", "macaroon", over_macaroon, Some(TARGET));
            report.headline("A token", "biscuit-auth", over_biscuit, None);
        }
    }
    Ok(())
}

#[cfg(not(feature = "slow-peers"))]
fn biscuit_check(_: &Token, _: i64) -> Result<fn() -> bool> {
    anyhow::bail!("the peer needs the feature `slow-peers`")
}

/// Narrows `token` until it has `caveats`. Every fourth that it adds is a budget of `calls`.
pub fn narrowed(mut token: Token, caveats: usize, now: i64, calls: u64) -> Result<Token> {
    for step in token.caveats().len()..caveats {
        token = token.attenuate(match step % 4 {
            0 => Restrictions::new().deny_tools(["delete_*", "read_secret"]),
            1 => Restrictions::new().expires_at(now + 600),
            2 => Restrictions::new().allow_tools(["read_invoice", "read_contact"]),
            _ => Restrictions::new().max_calls(calls),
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
