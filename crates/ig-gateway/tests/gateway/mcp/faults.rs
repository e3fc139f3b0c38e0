//! Servers that crash, dawdle or flood, and readers that stall.

use std::time::Duration;

use serde_json::json;
use tokio::time::{sleep, timeout};

use super::peer::{Era, Peer};
use super::puppet::Kind;
use super::{INES, one, one_with};
use crate::harness::{any_tool, eventually};
use crate::privacy::email_in;

#[tokio::test]
async fn progress_keeps_a_call_alive_and_other_chatter_does_not() {
    let (harness, server) =
        one_with(Kind::LegacyHttp, |config| config.upstream.timeout_ms = 1500).await;
    let peer = Peer::new(&harness, Era::Modern, &any_tool()).await;
    let (mut working, worker) = (
        peer.start("tools/call", json!({"name": "read", "_meta": {"progressToken": 1}})),
        server.hear().await,
    );
    let (mut chatting, chatter) = (peer.call("read"), server.hear().await);
    for step in 0..20 {
        worker.progress(step, "").await;
        assert_eq!(working.next().await["params"]["progress"], step);
        let _ = chatter
            .to
            .send(
                json!({"method": "notifications/message", "params": {"level": "info"}}).to_string(),
            )
            .await;
        sleep(Duration::from_millis(150)).await;
    }
    worker.text("done").await;
    assert_eq!(working.text().await, "done");
    assert!(
        chatter.to.is_closed()
            && chatting.next().await["error"]["message"].to_string().contains("did not reply")
    );
}

#[tokio::test]
async fn a_child_that_keeps_crashing_is_given_pauses_and_no_call_is_repeated() {
    let (harness, server) = one(Kind::LegacyStdio).await;
    let peer = Peer::new(&harness, Era::Modern, &any_tool()).await;
    let mut crashes = 0;
    loop {
        let mut call = peer.call("read");
        let reply = tokio::select! {
            reply = call.next() => break assert_eq!(reply["error"]["data"]["may_have_run"], false),
            _ = server.hear() => {
                server.crash().await;
                call.next().await
            }
        };
        crashes += 1;
        assert!(
            reply["error"]["data"]["may_have_run"] == true
                && server.has_heard_nothing()
                && crashes < 8
        );
    }
    assert!(crashes >= 2 && server.memory().handshakes == crashes);
    sleep(Duration::from_millis(250 << (crashes - 1))).await;
    let (mut call, heard) = (peer.call("read"), server.hear().await);
    heard.text("back").await;
    assert_eq!(call.text().await, "back");
}

#[tokio::test]
async fn children_do_not_pile_up_under_many_callers() {
    let (harness, server) =
        one_with(Kind::LegacyStdio, |config| config.upstream.max_sessions = 3).await;
    let mut calls = Vec::new();
    for _ in 0..30 {
        calls.push(
            Peer::able(&harness, Era::Legacy, &any_tool(), json!({"sampling": {}}))
                .await
                .call("read"),
        );
    }
    for _ in 0..30 {
        server.hear().await.text("done").await;
    }
    for mut call in calls {
        assert_eq!(call.text().await, "done");
    }
    assert_eq!(server.memory().handshakes, 3);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reader_that_stalls_slows_its_http_server_and_misses_some_of_a_childs_flood() {
    const FLOOD: u32 = 1000;
    let filler = "x".repeat(100_000);
    for kind in [Kind::LegacyHttp, Kind::LegacyStdio] {
        let (harness, server) = one_with(kind, |config| config.privacy.enabled = false).await;
        let peer = Peer::new(&harness, Era::Legacy, &any_tool()).await;
        let (mut call, heard) = (
            peer.start("tools/call", json!({"name": "read", "_meta": {"progressToken": 1}})),
            server.hear().await,
        );
        let mut sent = 0;
        while sent < FLOOD
            && timeout(Duration::from_secs(2), heard.progress(sent, &filler)).await.is_ok()
        {
            sent += 1;
        }
        let read = async {
            let mut count = 0;
            while call.next().await["result"].is_null() {
                count += 1;
            }
            count
        };
        let ((), received) = tokio::join!(heard.text("done"), read);
        assert!(received < FLOOD / 2, "{kind:?}: {received} of {sent} were held");
        assert_eq!(sent == FLOOD, kind == Kind::LegacyStdio);
    }
}

#[tokio::test]
async fn an_event_over_the_limit_ends_its_call_and_a_long_stream_of_small_ones_does_not() {
    let (harness, server) =
        one_with(Kind::LegacyHttp, |config| config.limits.reply_bytes = 10_000).await;
    let peer = Peer::new(&harness, Era::Legacy, &any_tool()).await;
    let (mut call, heard) = (peer.call("read"), server.hear().await);
    for _ in 0..30 {
        heard.log("info", &"a ".repeat(500)).await;
        assert_eq!(call.next().await["method"], "notifications/message");
    }
    heard.log("info", &"a ".repeat(6000)).await;
    assert!(
        call.next().await["error"]["data"]["detail"]
            .as_str()
            .unwrap()
            .contains("limit of 10000 bytes")
    );
}

#[tokio::test]
async fn a_result_on_a_servers_resumed_stream_is_protected() {
    let (harness, server) = one(Kind::LegacyHttp).await;
    eventually(|| server.memory().streams.len() == 1).await;
    let (mut call, mut heard) =
        (Peer::new(&harness, Era::Legacy, &any_tool()).await.call("read"), server.hear().await);
    for event in ["\nid: 7", ""] {
        heard.to.send(event.into()).await.unwrap();
    }
    eventually(|| server.memory().streams.len() == 2).await;
    heard.to = server.memory().streams[1].clone();
    heard.text(INES).await;
    let text = call.text().await;
    assert!(text == email_in(&text) && server.has_heard_nothing());
}
