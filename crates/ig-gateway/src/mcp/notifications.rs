//! Long-lived notification streams: that of a legacy session, and a modern client's
//! `subscriptions/listen`.

use std::time::Duration;

use futures_util::{StreamExt, stream};
use ig_mcp::{Call, ClientMessage, ClientRequest, Fields, Json, Notification, NotificationMethod};
use ig_mcp::{RawObject, RequestId, SubscriptionFilter, jsonrpc, meta};
use tokio::sync::broadcast::{Receiver, error::RecvError};
use tokio::time::{Instant, Interval, interval_at, sleep};

use super::interests::{Interests, MAX_SUBSCRIPTIONS, too_many_subscriptions};
use super::{sender::ClientSender, session::Session};
use crate::caller::Evidence;
use crate::dispatch::Dispatcher;
use crate::upstream::UpstreamNotification;
use crate::verdict::{Answer, Denial, SessionAction, Verdict};

/// How many of a filter's resources are subscribed to at once, and how long all may take.
const AT_ONCE: usize = 64;
const GRACE: Duration = Duration::from_secs(3);

/// How often an idle stream's credential is checked. It is also checked before each notification.
const RECHECK: Duration = Duration::from_secs(2);

/// Relays to one client the notifications that belong to no call.
pub(crate) struct NotificationStream<'a> {
    dispatcher: &'a Dispatcher,
    evidence: &'a Evidence<'a>,
    sender: &'a ClientSender,
    from_servers: Receiver<UpstreamNotification>,
    recheck: Interval,
}

impl<'a> NotificationStream<'a> {
    /// Subscribes at once, so that no later notification from a server is missed.
    pub(crate) fn new(
        dispatcher: &'a Dispatcher,
        evidence: &'a Evidence<'a>,
        sender: &'a ClientSender,
    ) -> Self {
        let from_servers = dispatcher.pipeline.upstreams.notifications();
        let recheck = interval_at(Instant::now() + RECHECK, RECHECK);
        Self { dispatcher, evidence, sender, from_servers, recheck }
    }

    /// Relays the session's notifications until the credential becomes invalid, the session ends,
    /// or the client opens another stream.
    pub(crate) async fn follow_session(mut self, session: &Session) {
        let matching = |heard: &UpstreamNotification| {
            let mut profile = session.profile().clone();
            profile.has_stream = true;
            if profile.wants_log(&heard.notification) {
                vec![None]
            } else {
                session.interests().matching(heard)
            }
        };
        session.new_stream().run_until_cancelled(self.relay(matching, None)).await;
    }

    /// Serves the `subscriptions/listen` that has this filter and id.
    pub(super) async fn listen(
        mut self,
        filter: &SubscriptionFilter,
        id: &RequestId<'_>,
    ) -> Verdict {
        let _open = self.dispatcher.open_stream(self.evidence).await?;
        let interests = self.subscribe_to_all(filter).await?;
        let tag = Fields::new().with(meta::SUBSCRIPTION, id.as_json()).to_object();
        let granted = Fields::new().with("notifications", filter.granted(interests.uris()));
        let acknowledgement = Notification {
            method: NotificationMethod::SubscriptionsAcknowledged,
            params: granted.with("_meta", &tag).to_object(),
        };
        self.sender.send(jsonrpc::notification(&acknowledgement)).await;

        self.relay(|heard| interests.matching(heard), Some(&tag)).await;
        Ok(Answer::Result(Fields::new().with("_meta", tag)))
    }

    /// Each resource is checked as if the client had subscribed to it alone.
    async fn subscribe_to_all(&self, filter: &SubscriptionFilter) -> Result<Interests, Denial> {
        if filter.uris().len() > MAX_SUBSCRIPTIONS {
            return Err(too_many_subscriptions());
        }
        let subscribe = async |uri| {
            let request = ClientRequest::Call(Call::subscription(uri)?);
            self.dispatcher.handle(&ClientMessage::Request(request), self.evidence).await
        };
        let verdicts =
            stream::iter(filter.uris().to_vec()).map(subscribe).buffer_unordered(AT_ONCE);
        let mut interests = Interests::in_lists(filter.lists());
        for verdict in verdicts.take_until(sleep(GRACE)).collect::<Vec<_>>().await {
            match verdict {
                Ok(Answer::ForSession(SessionAction::Subscribe { uri, subscription })) => {
                    interests.subscribe(uri, subscription)?;
                }
                // The acknowledgement tells the client which were granted.
                Ok(_)
                | Err(Denial::Refused { .. } | Denial::LacksScope { .. } | Denial::Upstream(_)) => {
                }
                Err(denial) => return Err(denial),
            }
        }
        Ok(interests)
    }

    /// `matching` is as [`Interests::matching`], and `tag` is the `_meta` of each notification.
    async fn relay(
        &mut self,
        matching: impl Fn(&UpstreamNotification) -> Vec<Option<String>>,
        tag: Option<&RawObject<'_>>,
    ) {
        while let Some(heard) = self.next().await {
            let uris = matching(&heard);
            if uris.is_empty() {
                continue;
            }
            let Ok(Some(allowed)) = self.dispatcher.pass_on(&heard, self.evidence).await else {
                continue;
            };
            for uri in uris {
                let params = allowed.fields().with_some("uri", uri.as_deref().map(Json::string));
                let notification = Notification {
                    method: heard.notification.method,
                    params: params.with_some("_meta", tag).to_object(),
                };
                self.sender.offer(jsonrpc::notification(&notification)).await;
            }
        }
    }

    /// `None` when the stream is to end.
    async fn next(&mut self) -> Option<UpstreamNotification> {
        let Self { dispatcher, evidence, .. } = *self;
        loop {
            tokio::select! {
                () = dispatcher.closing.cancelled() => return None,
                () = evidence.hung_up.cancelled() => return None,
                _ = self.recheck.tick() => match dispatcher.pipeline.authenticate(evidence).await {
                    Ok(_) | Err(Denial::Outage { .. }) => {}
                    Err(_) => return None,
                },
                heard = self.from_servers.recv() => return match heard {
                    Ok(heard) => Some(heard),
                    // Some notifications were missed. A change of the tool list is the most
                    // important of them, so report one.
                    Err(RecvError::Lagged(_)) => Some(UpstreamNotification::tools_changed()),
                    Err(RecvError::Closed) => None,
                },
            }
        }
    }
}
