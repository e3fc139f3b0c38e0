//! The suites of `ig-provenance`.

use std::collections::BTreeMap;
use std::time::UNIX_EPOCH;

use anyhow::{Result, bail};
use ig_core::base64url;
use ig_provenance::{Citation, Coverage, Entry, EntryError, Envelope, MemoryStore};
use ig_provenance::{ProvenanceError, SessionKey, verify_chain};
use serde_json::{json, value::RawValue};

use super::case::{Case, Comparison, number_after};

pub(super) fn session_key(case: Case<'_>) -> Result<Comparison> {
    let recorded = case.output("key_hex")?.map(hex::decode).transpose()?.map(base64url::encode);
    let session_id = case.text("session_id")?;
    let ours = case.master_key()?.and_then(|key| SessionKey::derive(&key, session_id).ok());
    Ok(Comparison::of("key", recorded, ours.map(|key| key.to_base64().expose().clone())))
}

pub(super) fn envelope_sign(case: Case<'_>) -> Result<Comparison> {
    let entry = entry(case.get("envelope"))?;
    let Ok(key) = key(case)? else { return Ok(Comparison::of("signed", case.succeeded()?, false)) };
    let recorded_hash = case.expected().read::<Option<&str>>("hash_hex")?;
    let (canonical, hash) = (entry.canonical_bytes()?, entry.hash()?);
    Ok(Comparison::of("canonical", case.output("canonical_hex")?, hex::encode(canonical))
        .and_if_recorded("hash", recorded_hash, hex::encode(hash))
        .and("hmac", case.output("hmac_hex")?, hex::encode(entry.sign(&key)?.hmac)))
}

pub(super) fn envelope_verify(case: Case<'_>) -> Result<Comparison> {
    let envelope = envelope(case.get("envelope"))?;
    let as_first = |problem| ProvenanceError::Entry { index: 0, problem };
    verdict(case, key(case)?.and_then(|key| envelope.verify(&key).map(drop).map_err(as_first)))
}

pub(super) fn chain_verify(case: Case<'_>) -> Result<Comparison> {
    let chain = envelopes(case)?;
    verdict(case, key(case)?.and_then(|key| verify_chain(&key, &chain)))
}

pub(super) fn header_check(case: Case<'_>) -> Result<Comparison> {
    let (header, jti) = (case.text("header")?, case.text("jti")?);
    let Some(master_key) = case.master_key()? else { bail!("no master key") };
    let verified = Citation::from_header(header.as_bytes(), Coverage::Prefix)
        .and_then(|citation| citation.verify(&SessionKey::derive(&master_key, jti)?, jti));
    let count = verified.as_ref().ok().map(|citation| citation.entries().len());
    let recorded_count =
        case.output("summary")?.map(|summary| number_after("(", summary).unwrap_or(0));
    Ok(verdict(case, verified.map(drop))?.and("entries", recorded_count, count))
}

pub(super) fn header_encode(case: Case<'_>) -> Result<Comparison> {
    let citation = Citation { envelopes: envelopes(case)?, coverage: Coverage::Prefix };
    Ok(Comparison::of("header", case.output("header")?, citation.to_header()))
}

pub(super) async fn memory_write(case: Case<'_>) -> Result<Comparison> {
    let store = MemoryStore::new("session", SessionKey::from_bytes(&[0; 32])?);
    let written = match case.read::<Option<&str>>("data_js")? {
        // The SDKs store a string as its text.
        None => match serde_json::from_str::<String>(case.text("data_json")?) {
            Ok(text) => store.write(text).await,
            Err(_) => {
                store.write_json(serde_json::from_str::<&RawValue>(case.text("data_json")?)?).await
            }
        },
        // These have no JSON form, so the nearest Rust value stands in.
        Some("{a:undefined,b:1}") => {
            store.write_json(&BTreeMap::from([("a", None), ("b", Some(1))])).await
        }
        Some("[1,undefined,2]") => store.write_json(&[Some(1), None, Some(2)]).await,
        Some("{at:new Date(0)}") => store.write_json(&json!({"at": UNIX_EPOCH})).await,
        Some(r#"{m:new Map([["k",1]])}"#) => {
            store.write_json(&json!({"m": BTreeMap::from([("k", 1)])})).await
        }
        Some("new Uint8Array([1,2])") => store.write([1, 2]).await,
        Some("[NaN]") => store.write_json(&[f64::NAN]).await,
        Some("[1n]") => store.write_json(&[1_i128]).await,
        Some(other) => bail!("no Rust value stands for {other}"),
    };
    let ours = match written {
        Ok(id) => Some(String::from_utf8(store.read(&id).await?.data)?),
        Err(_) => None,
    };
    let recorded = case.output("data_hex")?.map(hex::decode).transpose()?;
    Ok(Comparison::of("data", recorded.map(String::from_utf8).transpose()?, ours))
}

/// Compares success, and the kind of failure and the failing entry where those were recorded.
fn verdict(case: Case<'_>, ours: Result<(), ProvenanceError>) -> Result<Comparison> {
    let (kind, index) = match &ours {
        Ok(()) => (None, None),
        Err(ProvenanceError::Entry { index, problem }) => match problem {
            EntryError::HmacMismatch => (Some("signature"), Some(*index)),
            EntryError::BrokenLink => (Some("chain"), Some(*index)),
            _ => (Some("malformed"), Some(*index)),
        },
        Err(_) => (Some("config"), None),
    };
    let expected = case.expected();
    let recorded_kind = expected.read::<Option<&str>>("kind")?;
    // Go finds an empty key at the first entry; here it cannot be made.
    let error = expected.read::<Option<&str>>("error")?.filter(|_| recorded_kind != Some("config"));
    Ok(Comparison::of("ok", expected.read::<bool>("ok")?, ours.is_ok())
        .and_if_recorded("kind", recorded_kind, kind)
        .and_if_recorded("entry", error.and_then(|error| number_after("entry", error)), index))
}

pub(super) fn key(case: Case<'_>) -> Result<Result<SessionKey, ProvenanceError>> {
    Ok(SessionKey::from_bytes(&case.hex("session_key_hex")?))
}

pub(super) fn envelopes(case: Case<'_>) -> Result<Vec<Envelope>> {
    case.list("entries")?.map(envelope).collect()
}

fn envelope(fields: Case<'_>) -> Result<Envelope> {
    Ok(Envelope { entry: entry(fields)?, hmac: fields.hex("hmac_hex")? })
}

fn entry(fields: Case<'_>) -> Result<Entry> {
    Ok(Entry {
        id: fields.read("id")?,
        session_id: fields.read("session_id")?,
        timestamp: fields.read("ts")?,
        data: fields.hex("data_hex")?,
        prev_hash: fields.hex("prev_hash_hex")?,
    })
}
