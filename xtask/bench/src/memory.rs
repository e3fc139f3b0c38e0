//! Chains of signed memory.

use std::hint::black_box;
use std::time::Instant;

use anyhow::Result;
use hmac::{Hmac, Mac};
use ig_provenance::{MemoryStore, SessionKey, verify_chain};
use sha2::{Digest, Sha256};

use crate::timing::side_by_side;

const KEY: [u8; 32] = [7; 32];

pub async fn run() -> Result<()> {
    let key = SessionKey::from_bytes(&KEY)?;
    let mac = Hmac::<Sha256>::new_from_slice(&KEY)?;
    println!("\nSigned memory (µs)");
    println!("entries   bytes  write one  cite one  bare hashes  verify chain  of bare");
    for (entries, bytes) in [(100, 256), (10_000, 256), (100, 65_536)] {
        let (store, mut ids) = (MemoryStore::new("session", key.clone()), Vec::new());
        let started = Instant::now();
        for _ in 0..entries {
            ids.push(store.write(vec![b'x'; bytes]).await?);
        }
        let written = Instant::now();
        for id in &ids {
            black_box(store.cite(&[id]).await?);
        }
        let [write, cite] =
            [written - started, written.elapsed()].map(|all| (all / entries).as_secs_f64() * 1e6);

        let chain = store.cite(&ids).await?.envelopes;
        let canonical = chain.iter().map(|envelope| envelope.entry.canonical_bytes());
        let canonical = canonical.collect::<Result<Vec<_>, _>>()?;
        let hashes = || {
            chain.iter().zip(&canonical).all(|(envelope, bytes)| {
                black_box(Sha256::digest(bytes));
                mac.clone().chain_update(bytes).finalize().into_bytes()[..] == envelope.hmac
            })
        };
        let [bare, ours] =
            side_by_side([&hashes, &|| verify_chain(&key, black_box(&chain)).is_ok()]);
        println!(
            "{entries:>7}{bytes:>8}{write:>11.1}{cite:>10.1}{bare:>13.1}{ours:>14.1}{:>8.2}x",
            ours / bare
        );
    }
    Ok(())
}
