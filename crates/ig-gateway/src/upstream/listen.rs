//! The one stream on which a modern server reports changes to its lists and resources.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use serde_json::json;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::link::{Link, cancellation};
use super::message::Outgoing;
use super::mirror;
use super::session::{COURTESY_TIMEOUT, modern_meta};
use crate::object::ObjectText;

const METHOD: &str = "subscriptions/listen";

/// Subscriptions that come together share a new stream.
const GATHERING: Duration = Duration::from_millis(10);

/// The old stream goes on while the new one opens, so that nothing is missed.
const OVERLAP: Duration = Duration::from_millis(200);

/// Opens a new stream whenever `uris` change.
pub(super) async fn follow(
    link: Link,
    ids: Arc<AtomicU64>,
    mut uris: watch::Receiver<BTreeSet<String>>,
) {
    let mut current = None;
    loop {
        let filter = json!({
            "toolsListChanged": true, "promptsListChanged": true, "resourcesListChanged": true,
            "resourceSubscriptions": *uris.borrow_and_update(),
        });
        let end = CancellationToken::new();
        tokio::spawn(stream(
            link.clone(),
            ids.fetch_add(1, Relaxed),
            filter.to_string(),
            end.clone(),
        ));
        if let Some(_old) = current.replace(end.drop_guard()) {
            sleep(OVERLAP).await;
        }
        if uris.changed().await.is_err() {
            return;
        }
        sleep(GATHERING).await;
    }
}

async fn stream(link: Link, id: u64, filter: String, end: CancellationToken) {
    let params = ObjectText::default()
        .with("notifications", filter)
        .with("_meta", modern_meta(ObjectText::default(), "{}").text());
    let (request, headers) = (params.text(), mirror::standard_headers(METHOD, &params));
    let listen = async {
        // The server's own error ends it for good, and anything else only for a while.
        while !matches!(
            link.exchange(id, Outgoing::new(Some(id), METHOD, &request), headers.clone()).await,
            Ok(Err(_))
        ) {
            sleep(COURTESY_TIMEOUT).await;
        }
    };
    if end.run_until_cancelled(listen).await.is_none() && matches!(link, Link::Stdio(_)) {
        let _ = timeout(COURTESY_TIMEOUT, link.send(cancellation(id))).await;
    }
}
