//! What the gateway says of itself in `initialize` and `server/discover`.

use ig_mcp::{CallKind, Fields, Json, Revision};
use ig_privacy::ABOUT_PLACEHOLDERS;
use serde_json::{Value, json};

use super::protect::{malformed, protect_result};
use super::view::View;
use crate::identity::IDENTITY;
use crate::upstream::{ToolServer, Upstreams};
use crate::verdict::{Answer, Denial, Verdict};

pub(crate) async fn initialize(view: &View<'_>, requested: Option<&str>) -> Verdict {
    let is_mcp_client = view.evidence.client.is_some();
    let offer = if is_mcp_client {
        offer(view).await?
    } else {
        Fields::new().with("capabilities", json!({"tools": {}}))
    };
    let fallback = if is_mcp_client { Revision::LATEST_LEGACY } else { Revision::V2025_03_26 };
    let agreed = requested.and_then(|name| Revision::served_legacy(name.as_bytes()));
    let result = offer.with_string("protocolVersion", agreed.unwrap_or(fallback).name());
    Ok(Answer::Result(result.with("serverInfo", &*IDENTITY)))
}

pub(crate) async fn discover(view: &View<'_>) -> Verdict {
    let revisions = json!(Revision::SERVED.map(Revision::name));
    Ok(Answer::Result(offer(view).await?.with("supportedVersions", revisions)))
}

async fn offer(view: &View<'_>) -> Result<Fields<'static>, Denial> {
    view.upstreams.settle_briefly().await;
    let offer = Fields::new().with("capabilities", capabilities(view.upstreams));
    let instructions = instructions(view).await?;
    Ok(offer.with_some("instructions", instructions.as_deref().map(Json::string)))
}

/// Advertises only the capabilities that the gateway can guard. A server that has not answered yet
/// is assumed to have all of them.
fn capabilities(upstreams: &Upstreams) -> Value {
    let any_has = |capability| {
        let mut servers = upstreams.servers().iter();
        servers.any(|server| !server.has_answered() || server.offer().has(capability))
    };
    let optional = [
        ("resources", json!({"listChanged": true, "subscribe": any_has("resources/subscribe")})),
        ("prompts", json!({"listChanged": true})),
        ("completions", json!({})),
        ("logging", json!({})),
    ];
    let offered = optional.into_iter().filter(|(name, _)| any_has(name));
    offered.chain([("tools", json!({"listChanged": true}))]).collect()
}

/// A paragraph on placeholders, and the instructions of each server that the caller can use.
async fn instructions(view: &View<'_>) -> Result<Option<String>, Denial> {
    let mut paragraphs = Vec::new();
    if view.controls.privacy.is_some() {
        paragraphs.push(ABOUT_PLACEHOLDERS.into());
    }
    for server in view.upstreams.servers() {
        let offer = server.offer();
        if offer.instructions().is_empty() || !is_of_use(view, server) {
            continue;
        }
        let session = view.privacy_session(server)?;
        let theirs = Fields::new().with_string("instructions", offer.instructions());
        let protected = protect_result(server, session.as_ref(), theirs.to_object()).await?;
        let text = protected.get_as::<String>("instructions");
        let text = text.ok_or_else(|| malformed("its instructions cannot be protected"))?;
        paragraphs.push(match view.upstreams.only() {
            Some(_) => text,
            None => format!("For the tools named {}*:\n{text}", server.naming.portable_prefix()),
        });
    }
    Ok((!paragraphs.is_empty()).then(|| paragraphs.join("\n\n")))
}

fn is_of_use(view: &View<'_>, server: &ToolServer) -> bool {
    let allows = view.filter();
    server
        .offer()
        .catalog
        .served()
        .any(|tool| allows(CallKind::Tool, &server.naming.outer(tool.name())))
        || [CallKind::Read, CallKind::Prompt].into_iter().any(|kind| view.may_use(server, kind))
}
