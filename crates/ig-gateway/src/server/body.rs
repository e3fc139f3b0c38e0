//! Reads the body of an MCP request. Only a caller with a valid credential may send a large one.

use std::sync::Arc;

use axum::body::{Body, HttpBody};
use bytes::Bytes;
use http::{StatusCode, request::Parts};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::connection::SMALL_BYTES;
use super::message::{self, Rejection, single};
use crate::caller::Evidence;
use crate::config::Limits;
use crate::dispatch::Dispatcher;
use crate::shares::{CallerId, Share, Shares};
use crate::verdict::Denial;

/// How many refused bodies may be drained at once. Each holds a buffer meanwhile.
const DISCARDED_AT_ONCE: usize = 16;

pub(crate) struct BodyReader {
    /// The bytes of the large bodies that are in memory.
    room: Shares,
    discards: Arc<Semaphore>,
}

/// Why a body was not read to its end.
pub(super) enum Unread {
    /// It is too long or too slow, or no memory can be reserved for it.
    Rejected(Rejection),
    /// It is large, and its sender was refused.
    Denied(Denial),
}

/// A large body, which holds its memory reservation until it is dropped.
struct Counted {
    body: Bytes,
    _room: Share,
}

impl BodyReader {
    pub(crate) fn new(limits: &Limits) -> Self {
        let for_each = limits.request_bytes.saturating_mul(limits.large_requests);
        Self {
            room: Shares::new(for_each, for_each.saturating_mul(2)),
            discards: Semaphore::new(DISCARDED_AT_ONCE).into(),
        }
    }

    pub(super) async fn read(
        &self,
        head: &Parts,
        mut body: Body,
        dispatcher: &Dispatcher,
    ) -> Result<Bytes, Unread> {
        let limit = dispatcher.pipeline.limits.request_bytes;
        let length = body.size_hint();
        let is_small = length.upper().is_some_and(|bytes| bytes <= SMALL_BYTES as u64);
        let is_too_long = length.lower() > limit as u64;
        let outcome = if is_small || is_too_long {
            message::read_body(&mut body, limit, |_| Ok(())).await.map_err(Unread::Rejected)
        } else {
            Box::pin(self.read_large(head, &mut body, dispatcher)).await
        };
        if outcome.is_err() {
            self.discard(body);
        }
        outcome
    }

    /// Reads and discards the rest of a refused body.
    pub(super) fn discard(&self, body: Body) {
        if let Ok(permit) = Arc::clone(&self.discards).try_acquire_owned() {
            tokio::spawn(async move {
                message::discard(body).await;
                drop(permit);
            });
        }
    }

    /// A body of unknown length may still turn out to be small, and is then treated as any other.
    async fn read_large(
        &self,
        head: &Parts,
        body: &mut Body,
        dispatcher: &Dispatcher,
    ) -> Result<Bytes, Unread> {
        let limit = dispatcher.pipeline.limits.request_bytes;
        let hung_up = CancellationToken::new();
        let mut evidence = Evidence::new(single(&head.headers, "authorization")?, &hung_up);
        evidence.peer = head.extensions.get().copied();
        let caller = match dispatcher.identify_sender(&evidence).await {
            Ok(caller) => caller,
            Err(refusal) => {
                return match message::read_body(body, limit.min(SMALL_BYTES), |_| Ok(())).await {
                    Ok(small) => Ok(small),
                    Err(_) => Err(Unread::Denied(dispatcher.refuse_unread(refusal).await)),
                };
            }
        };
        Ok(self.read_from(caller, body, limit).await?)
    }

    /// Reads the body of a caller whose credential is valid.
    pub(super) async fn read_from(
        &self,
        caller: CallerId,
        body: &mut Body,
        limit: usize,
    ) -> Result<Bytes, Rejection> {
        let mut room = self.room.empty(caller);
        let make_room = |bytes| {
            if bytes <= SMALL_BYTES || room.grow_to(bytes) {
                return Ok(());
            }
            let reason = "too many large requests at once; try again, or the operator can raise \
                          limits.large_requests";
            Err(Rejection(StatusCode::SERVICE_UNAVAILABLE, reason.into()))
        };
        let body = message::read_body(body, limit, make_room).await?;
        Ok(Bytes::from_owner(Counted { body, _room: room }))
    }
}

impl From<Rejection> for Unread {
    fn from(rejection: Rejection) -> Self {
        Self::Rejected(rejection)
    }
}

impl AsRef<[u8]> for Counted {
    fn as_ref(&self) -> &[u8] {
        &self.body
    }
}
