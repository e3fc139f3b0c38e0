//! Chains of signed memory, and `MemoryStore` on each backend.

use std::{hint::black_box, sync::Arc, time::Instant};

use anyhow::{Result, ensure};
use hmac::{Hmac, Mac};
use ig_provenance::{InMemoryBackend, MemoryBackend, MemoryStore, SessionKey, verify_chain};
use ig_store::{PostgresStore, RedisStore, SqliteStore};
use sha2::{Digest, Sha256};

use crate::setup::{self, Setup};
use crate::table::{self, grouped};
use crate::timing::side_by_side;

const KEY: [u8; 32] = [7; 32];

pub async fn chains() -> Result<()> {
    let key = SessionKey::from_bytes(&KEY)?;
    let mac = Hmac::<Sha256>::new_from_slice(&KEY)?;
    table::start(
        "Memory, in µs",
        "Entries | Bytes each | Write one | Cite one | Bare hashes | Verify the chain | Ours / bare",
    );
    for (entries, bytes) in [(100, 256), (10_000, 256), (100, 65_536)] {
        let store = MemoryStore::new("session", key.clone());
        let (ids, [write, _, cite]) = write_read_and_cite(&store, entries, bytes).await?;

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
            "| {} | {} | {write:.1} | {cite:.1} | {bare:.1} | {ours:.1} | {:.2}x |",
            grouped(entries as f64),
            grouped(bytes as f64),
            ours / bare
        );
    }
    Ok(())
}

pub async fn backends(setup: Setup) -> Result<()> {
    let (key, folder) = (SessionKey::from_bytes(&KEY)?, tempfile::tempdir()?);
    let backends: [(_, Arc<dyn MemoryBackend>); _] = [
        ("In memory", Arc::new(InMemoryBackend::default())),
        ("SQLite", Arc::new(SqliteStore::open(folder.path().join("memory.db"))?)),
        ("Redis", Arc::new(RedisStore::connect(&setup::redis_url()?).await?)),
        ("Postgres", Arc::new(PostgresStore::connect(&setup::postgres_url()?).await?)),
    ];
    // The servers may have been used before.
    let (session, entries) = (fastrand::u64(..).to_string(), setup.size(2000));
    table::start(
        &format!("`MemoryStore` with {} entries of 256 bytes, in µs", grouped(entries as f64)),
        "Backend | Write one | Read one | Cite one | Reopen and verify, for each entry",
    );
    for (name, backend) in backends {
        let open = || MemoryStore::with_backend(&session, key.clone(), backend.clone());
        let (_, [write, read, cite]) = write_read_and_cite(&open(), entries, 256).await?;
        let started = Instant::now();
        ensure!(open().count().await? == entries as u64, "{name} lost entries");
        let reopen = micros_each(started, entries);
        println!("| {name} | {write:.1} | {read:.1} | {cite:.1} | {reopen:.1} |");
    }
    Ok(())
}

/// The entries' ids, and the mean microseconds of each step.
async fn write_read_and_cite(
    store: &MemoryStore,
    entries: usize,
    bytes: usize,
) -> Result<(Vec<String>, [f64; 3])> {
    let (mut ids, started) = (Vec::new(), Instant::now());
    for _ in 0..entries {
        ids.push(store.write(vec![b'x'; bytes]).await?);
    }
    let (write, started) = (micros_each(started, entries), Instant::now());
    for id in &ids {
        ensure!(store.read(id).await?.data.len() == bytes, "{id} came back changed");
    }
    let (read, started) = (micros_each(started, entries), Instant::now());
    for id in &ids {
        ensure!(store.cite(&[id]).await?.envelopes.len() == 1, "{id} was not cited");
    }
    Ok((ids, [write, read, micros_each(started, entries)]))
}

fn micros_each(started: Instant, count: usize) -> f64 {
    started.elapsed().as_secs_f64() * 1e6 / count as f64
}
