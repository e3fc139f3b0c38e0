//! A stored value comes back in another process, and a record that was changed is never read.
//!
//! The input is a value, a NUL, and bytes to XOR into its record or to add to it.
#![no_main]

use std::sync::Arc;

use ig_core::crypto::sha256;
use ig_privacy::{InMemoryVault, Privacy, RestoreOptions};
use ig_store_traits::VaultStore;
use pollster::block_on;
use serde_json::json;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut parts = input.splitn(2, |byte| *byte == 0);
    let value = json!({"diagnosis": String::from_utf8_lossy(parts.next().unwrap())});
    let damage = parts.next().unwrap_or_default();
    let open = |store: &Arc<InMemoryVault>| {
        let privacy = Privacy::builder().key(fuzz::key()).store(Arc::clone(store) as _);
        block_on(privacy.build().unwrap().open("s"))
    };

    let (store, scope) = (Arc::default(), sha256(b"ig-privacy scope s"));
    let writer = open(&store).unwrap();
    let protected = writer.protect_sync(&value).unwrap();
    let trusted = RestoreOptions::trusted();
    assert_eq!(
        open(&store).unwrap().restore(&protected, &trusted).unwrap(),
        writer.restore(&protected, &trusted).unwrap(),
    );

    let genuine = block_on(store.read(scope, 0)).unwrap().records;
    let mut records = genuine.clone();
    match records.last_mut() {
        Some(last) => {
            last.iter_mut().zip(damage).for_each(|(byte, damage)| *byte ^= damage);
            last.extend(damage.iter().skip(last.len()));
        }
        None => records.push(damage.into()),
    }
    let (is_intact, copy) = (records == genuine, Arc::<InMemoryVault>::default());
    let _ = block_on(copy.append(scope, 0..0, records, i64::MAX)).unwrap();
    assert_eq!(open(&copy).is_ok(), is_intact);
});
