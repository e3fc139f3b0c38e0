//! What the in-process guard adds to the check of a token.

use std::cell::Cell;
use std::hint::black_box;

use anyhow::Result;
use ig_capability::{Context, KeyRing, MasterKey, Mint, Restrictions, Token};
use ig_core::system::unix_seconds;
use ig_guard::Guard;
use pollster::block_on;

use crate::{table, timing::side_by_side, tokens::narrowed};

const TOOL: &str = "read_invoice";
const ARGUMENTS: &str = r#"{"invoice":"INV-1042"}"#;
const CALLS: u64 = 1 << 60;

/// This many tokens do not fit in the guard's cache.
const UNSEEN_TOKENS: usize = 200_000;

pub fn run() -> Result<()> {
    let keys = KeyRing::new(MasterKey::generate()?);
    let now = unix_seconds();
    let context = Context::tool_call(TOOL, now).arguments(ARGUMENTS);
    let mint = |caveats| {
        let root = Restrictions::new().expires_at(now + 3600).allow_tools(["search", "read_*"]);
        let root = Mint::new("support-agent").restrict(root).issue(keys.current())?;
        narrowed(root, caveats, now, CALLS)
    };

    table::start(
        "The guard, in µs",
        "Caveats | Token check | The caveats alone | Guard | The guard adds to the caveats | \
         Guard, on a token's first call",
    );
    for caveats in [4, 10] {
        let guard = Guard::new(keys.clone());
        for number in 0..1000 {
            block_on(guard.revoke(&format!("another-token-{number}"), "benchmark"))?;
        }
        let admit =
            |bearer: &str| block_on(guard.admit(black_box(bearer), TOOL, ARGUMENTS)).is_ok();

        let token = mint(caveats)?;
        let bearer = token.encode();
        let verified = token.verify(&keys)?;
        let unseen = (0..UNSEEN_TOKENS).map(|_| Ok(mint(caveats)?.encode()));
        let unseen = unseen.collect::<Result<Vec<_>>>()?;
        let used = Cell::new(0);

        let [whole, caveats_alone, guarded, first] = side_by_side([
            &|| {
                let token = Token::decode(black_box(bearer.expose()));
                token.and_then(|it| it.verify(&keys)).is_ok_and(|it| it.check(&context).is_ok())
            },
            &|| black_box(&verified).check(&context).is_ok(),
            &|| admit(bearer.expose()),
            &|| admit(unseen[used.replace(used.get() + 1) % UNSEEN_TOKENS].expose()),
        ]);
        // The guard verifies a signature once, so that saving is not counted in its favour.
        let added = guarded - caveats_alone;
        println!(
            "| {caveats} | {whole:.2} | {caveats_alone:.2} | {guarded:.2} | {added:.2} | {first:.2} |"
        );
    }
    Ok(())
}
