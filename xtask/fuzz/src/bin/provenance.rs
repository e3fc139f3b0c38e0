//! A header reads as its JSON says and survives encoding. Only what was signed verifies.
#![no_main]

use ig_core::base64url;
use ig_provenance::{Citation, Coverage, SessionKey, ZERO_HASH};

libfuzzer_sys::fuzz_target!(|json: &[u8]| {
    let read = |header: String| Citation::from_header(header.as_bytes(), Coverage::Prefix);
    let Ok(mut citation) = read(base64url::encode(json)) else { return };
    assert_eq!(read(citation.to_header()).unwrap(), citation);
    if citation.envelopes.is_empty() {
        return;
    }
    let theirs = fuzz::second_opinion(json).map(Result::unwrap);
    for (theirs, ours) in
        theirs.iter().flat_map(|it| it.as_array().unwrap()).zip(&citation.envelopes)
    {
        assert_eq!(theirs["id"].as_str().unwrap_or_default(), ours.entry.id);
        assert_eq!(theirs["ts"].as_i64().unwrap_or_default(), ours.entry.timestamp);
    }

    let key = SessionKey::derive(&fuzz::key(), "s").unwrap();
    assert!(citation.clone().verify(&key, "s").is_err(), "no seed is signed with this key");
    let mut hash = ZERO_HASH;
    for envelope in &mut citation.envelopes {
        (envelope.entry.session_id, envelope.entry.prev_hash) = ("s".into(), hash.into());
        hash = envelope.entry.hash().unwrap();
        *envelope = envelope.entry.clone().sign(&key).unwrap();
    }
    read(citation.to_header()).unwrap().verify(&key, "s").unwrap();
    citation.envelopes.remove(0);
    assert_eq!(citation.envelopes.is_empty(), citation.verify(&key, "s").is_ok());
});
