//! The one stream on which a modern server reports changes to its lists and resources.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use tokio::sync::{oneshot, watch};
use tokio::time::{sleep, timeout};

use crate::client::options::COURTESY_TIMEOUT;
use crate::client::session::connection::{Connection, EncodedRequest};
use crate::json::Fields;
use crate::message::{Notification, Reply};

/// Subscriptions that arrive within this time share one new stream.
const GATHERING: Duration = Duration::from_millis(10);

/// The old stream goes on while the new one opens, so that nothing is missed.
const OVERLAP: Duration = Duration::from_millis(200);

/// A `subscriptions/listen` request, which is kept open until this is dropped.
struct ListenStream {
    _end: oneshot::Sender<()>,
}

/// Opens a new stream whenever `uris` change. `encode` makes its request from an id and parameters.
pub(super) async fn follow(
    connection: Arc<Connection>,
    mut uris: watch::Receiver<BTreeSet<String>>,
    encode: impl Fn(u64, Fields<'static>) -> EncodedRequest,
) {
    let mut current = None;
    loop {
        let filter = json!({
            "toolsListChanged": true,
            "promptsListChanged": true,
            "resourcesListChanged": true,
            "resourceSubscriptions": *uris.borrow_and_update(),
        });
        let id = connection.new_id();
        let request = encode(id, Fields::new().with("notifications", filter));
        if let Some(old) = current.replace(ListenStream::open(Arc::clone(&connection), id, request))
        {
            sleep(OVERLAP).await;
            drop(old);
        }
        if uris.changed().await.is_err() {
            return;
        }
        sleep(GATHERING).await;
    }
}

impl ListenStream {
    fn open(connection: Arc<Connection>, id: u64, request: EncodedRequest) -> Self {
        let (end, ended) = oneshot::channel();
        tokio::spawn(async move {
            tokio::select! {
                biased;
                _ = ended => {}
                () = keep_open(&connection, request) => return,
            }
            // Over HTTP, closing the connection has already cancelled it.
            if connection.transport.as_http().is_none() {
                let cancellation = Notification::cancellation(id);
                let _ = timeout(COURTESY_TIMEOUT, connection.notify(&cancellation)).await;
            }
        });
        Self { _end: end }
    }
}

/// Keeps reopening the stream. Only a JSON-RPC error from the server ends it permanently.
async fn keep_open(connection: &Connection, request: EncodedRequest) {
    while !matches!(connection.request(request.clone()).await, Ok(Reply::Error(_))) {
        sleep(COURTESY_TIMEOUT).await;
    }
}
