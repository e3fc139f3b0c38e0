//! Notifications that belong to no call.

use ig_mcp::{CallKind, NotificationMethod, RawObject};

use super::protect::protect;
use super::view::View;
use crate::privacy::Shape;
use crate::upstream::UpstreamNotification;
use crate::verdict::Denial;

/// The `params` of `heard` for this caller, or `None` if the caller may not receive it. Only a log
/// message keeps any of the server's own `params`.
pub(crate) async fn notification_params(
    view: &View<'_>,
    heard: &UpstreamNotification,
) -> Result<Option<RawObject<'static>>, Denial> {
    let Some(server) = view.upstreams.servers().get(heard.server) else { return Ok(None) };
    let notification = &heard.notification;
    let owner = heard.source.owner();
    let may_hear = match notification.method {
        NotificationMethod::ToolsChanged => true,
        NotificationMethod::PromptsChanged => view.may_use(server, CallKind::Prompt),
        NotificationMethod::ResourcesChanged | NotificationMethod::ResourceUpdated => {
            view.may_use(server, CallKind::Read)
        }
        NotificationMethod::Log if owner.is_some() && owner == view.user() => {
            let session = view.privacy_session(server)?;
            let params =
                protect(server, session.as_ref(), Shape::Notification, &notification.params);
            return Ok(params.await.ok());
        }
        NotificationMethod::Log
        | NotificationMethod::Initialized
        | NotificationMethod::Cancelled
        | NotificationMethod::Progress
        | NotificationMethod::ElicitationComplete
        | NotificationMethod::SubscriptionsAcknowledged => false,
    };
    Ok(may_hear.then_some(RawObject::EMPTY))
}
