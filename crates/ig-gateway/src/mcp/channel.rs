use ig_mcp::{Notification, Reply, ServerRequest, jsonrpc};
use ig_store_traits::async_trait;
use tokio_util::sync::CancellationToken;

use super::{sender::ClientSender, session::Session};
use crate::caller::Channel;

/// Sends a call's notifications and requests to its client. The reply is sent separately.
pub(super) struct CallChannel<'a> {
    pub(super) sender: Option<&'a ClientSender>,
    pub(super) session: Option<&'a Session>,
    pub(super) hung_up: &'a CancellationToken,
}

/// A request to the client. Dropping it unanswered tells the client that it is cancelled.
struct OpenQuestion<'a> {
    sender: &'a ClientSender,
    session: &'a Session,
    id: u64,
}

#[async_trait]
impl Channel for CallChannel<'_> {
    async fn notify(&self, notification: &Notification) {
        if let Some(sender) = self.sender {
            sender.offer(jsonrpc::notification(notification)).await;
        }
    }

    async fn ask(&self, request: &ServerRequest) -> Option<Reply> {
        let sender = self.sender?;
        let session = self.session?;
        let (id, reply) = session.expect_reply();
        let _question = OpenQuestion { sender, session, id };
        if !sender.offer(jsonrpc::server_request(id, request)).await {
            return None;
        }
        self.hung_up.run_until_cancelled(reply).await?.ok()
    }
}

impl Drop for OpenQuestion<'_> {
    fn drop(&mut self) {
        if self.session.forget_question(self.id) {
            self.sender.send_if_room(jsonrpc::notification(&Notification::cancellation(self.id)));
        }
    }
}
