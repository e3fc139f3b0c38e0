//! The provenance stage.

use ig_capability::{MasterKey, Mint, Restrictions, Token};
use ig_client::{MemoryStore, SessionKey, ToolCall};

use crate::harness::*;

async fn memory(master: &MasterKey, token: &Token, entries: usize) -> (MemoryStore, Vec<String>) {
    let session = &token.header().id;
    let store = MemoryStore::new(session, SessionKey::derive(master, session).unwrap());
    let mut ids = Vec::new();
    for number in 0..entries {
        ids.push(store.write(number.to_string()).await.unwrap());
    }
    (store, ids)
}

#[tokio::test]
async fn entries_3_and_900_pass_alone_or_with_their_prefix() {
    let (harness, token) = (Harness::start().await, any_tool());
    let (store, ids) = memory(&key(), &token, 901).await;
    let call = || ToolCall::new("read").memory(&store, [&ids[3], &ids[900]]);
    harness.client(&token).tool_call(call()).await.unwrap();
    harness.client(&token).tool_call(call().whole_prefix()).await.unwrap();
}

#[tokio::test]
async fn a_bad_citation_is_refused_and_spends_nothing() {
    let (harness, token) = (Harness::start().await, mint(Restrictions::new().max_calls(1)));
    let (store, ids) = memory(&key(), &token, 3).await;
    let gap = store.cite(&[&ids[0], &ids[2]]).await.unwrap();
    let mut tampered = gap.clone();
    tampered.envelopes[1].entry.data = b"poison".into();
    let (foreign, foreign_ids) = memory(&key(), &any_tool(), 1).await;

    let authorization = bearer(&token);
    for (citation, mark, reason) in [
        (gap.to_header(), None, "entry 1: prev_hash"),
        (gap.to_header(), Some("yes"), "must be \"sparse\""),
        (tampered.to_header(), Some("sparse"), "entry 1: hmac mismatch"),
        (
            foreign.cite(&foreign_ids).await.unwrap().to_header(),
            Some("sparse"),
            "entry 0: session_id",
        ),
        ("junk!".into(), None, "base64url"),
        ("A".repeat((256 << 10) + 1), None, "limit of 262144 bytes"),
    ] {
        let mut headers =
            vec![("authorization", &*authorization), ("x-intent-memory-provenance", &citation)];
        headers.extend(mark.map(|mark| ("x-intent-memory-citation", mark)));
        let error = json_of(&harness.send("POST /v1/mcp", &headers, READ).await)["error"].take();
        assert_eq!(error["code"], -32014);
        assert!(error["data"].as_str().unwrap().contains(reason), "{error}");
    }
    assert_eq!(harness.tools.calls(), 0);
    harness.call(&token, "read").await.unwrap();
}

#[tokio::test]
async fn memory_survives_a_rotation_of_the_master_key() {
    let (harness, token) =
        (Harness::start().await, Mint::new("bot").issue(&previous_key()).unwrap());
    let cite = async |master| {
        let (store, ids) = memory(&master, &token, 1).await;
        harness.client(&token).tool_call(ToolCall::new("read").memory(&store, ids)).await
    };
    cite(previous_key()).await.unwrap();
    assert_refused(cite(key()).await, -32014, "hmac mismatch");
}
