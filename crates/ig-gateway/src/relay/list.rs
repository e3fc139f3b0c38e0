//! Lists what the servers offer and the caller may use, as a single page.

use std::time::Duration;

use futures_util::future::join_all;
use ig_mcp::client::UpstreamError;
use ig_mcp::{CallKind, ErrorObject, Fields, Json, Listing, RawObject};
use tokio::time::timeout;

use super::protect::{malformed, protect_error, protect_result};
use super::view::View;
use super::{app, connect};
use crate::privacy::admitting_placeholders;
use crate::request::guarded_as;
use crate::upstream::{Tool, ToolServer};
use crate::verdict::{Answer, Verdict};

/// How long a list waits for one of several servers, before it goes on without.
const GRACE: Duration = Duration::from_secs(3);

/// The items of a list, or else the server's error.
type Items = Result<Vec<Json<'static>>, ErrorObject>;

pub(crate) async fn list(view: &View<'_>, listing: Listing) -> Verdict {
    let kind = match listing {
        Listing::Tools => return tools(view).await,
        Listing::Prompts => CallKind::Prompt,
        Listing::Resources | Listing::Templates => CallKind::Read,
    };
    view.upstreams.settle().await;
    let servers = view.upstreams.servers().iter();
    let servers: Vec<_> = servers.filter(|server| view.may_use(server, kind)).collect();
    let lists = join_all(servers.iter().map(|server| fetch(view, server, listing))).await;

    let mut all = Vec::new();
    for (server, items) in servers.into_iter().zip(lists) {
        let session = view.privacy_session(server)?;
        let items = match items? {
            Ok(items) => items,
            Err(error) => return protect_error(server, session.as_ref(), &error).await,
        };
        let items = items.iter().filter_map(|it| shown(view, server, kind, listing, it));
        let page = page_of(listing, items).to_object();
        let page = protect_result(server, session.as_ref(), page).await?;
        let items = page.get(listing.key()).and_then(Json::items);
        let items = items.ok_or_else(|| malformed("its list cannot be protected"))?;
        all.extend(items.into_iter().map(Json::into_owned));
    }
    Ok(Answer::Result(page_of(listing, all)))
}

fn page_of<'a>(
    listing: Listing,
    items: impl IntoIterator<Item = impl Into<Json<'a>>>,
) -> Fields<'static> {
    Fields::new().with(listing.key(), Json::array(items))
}

async fn tools(view: &View<'_>) -> Verdict {
    view.upstreams.refresh(view.user()).await?;
    let allows = view.filter();
    let mut all = Vec::new();
    for server in view.upstreams.servers() {
        all.extend(connect::tool(view, server));
        for tool in server.tools_for(view.user()) {
            let dotted = server.naming.outer(tool.name());
            if !allows(CallKind::Tool, &dotted) {
                continue;
            }
            // An MCP client passes the name on to a model's API.
            let is_mcp_client = view.evidence.client.is_some();
            let name = if is_mcp_client { server.naming.portable(tool.name()) } else { dotted };
            let definition = definition(view, server, &tool, &name);
            all.extend(definition.and_then(|it| server.redactor().without_secrets(it)));
        }
    }
    Ok(Answer::Result(page_of(Listing::Tools, all)))
}

/// The tool as this caller's client can take it. It is `None` for one that runs only as a task.
fn definition(
    view: &View<'_>,
    server: &ToolServer,
    tool: &Tool,
    name: &str,
) -> Option<RawObject<'static>> {
    let definition = match view.evidence.client {
        Some(_) => tool.listed.repaired_definition(),
        None => tool.listed.definition(),
    };
    let mut fields = definition.fields().with_string("name", name);
    app::rename_resource(&mut fields, server.naming.uri_prefix());
    if let Some(execution) = fields.get_fields("execution")
        && execution.get_string("taskSupport").as_deref() == Some("required")
    {
        return None;
    }
    fields.remove("execution");
    if view.controls.privacy.is_some()
        && let Some(schema) = fields.get_as("outputSchema")
        && let Some(widened) = admitting_placeholders(&schema)
    {
        fields.set("outputSchema", widened);
    }
    if let Some(client) = view.evidence.client {
        client.profile.adapter.fit_tool(&mut fields);
    }
    Some(fields.to_object())
}

/// A resource or a prompt, unless it has no name or an argument caveat rules it out.
fn shown<'a>(
    view: &View<'_>,
    server: &ToolServer,
    kind: CallKind,
    listing: Listing,
    item: &'a Json<'_>,
) -> Option<Fields<'a>> {
    let naming = &server.naming;
    let id_key = listing.id_key();
    let mut fields = Fields::parse(item.text()).ok()?;
    let inner: String = fields.get_as(id_key)?;
    if view.evidence.client.is_some() {
        server.repair(listing, &mut fields);
    }
    let outer = if kind.is_of_resource() {
        [naming.uri_prefix(), &inner].concat()
    } else {
        naming.outer(&inner)
    };
    if let Some(token) = view.caller.token() {
        let arguments = Fields::new().with_string(kind.target_key(), &outer).to_object();
        token.check_arguments(&naming.outer(guarded_as(kind)), arguments.text()).ok()?;
    }
    // A URI gets its prefix as it is protected.
    let id = if kind.is_of_resource() { &inner } else { &outer };
    Some(fields.with_string(id_key, id))
}

/// One of several servers that fails or hangs adds nothing, so that the others are still listed.
async fn fetch(
    view: &View<'_>,
    server: &ToolServer,
    listing: Listing,
) -> Result<Items, UpstreamError> {
    // Use the caller's own session, since its calls may have created resources there.
    let items = server.pool.list(listing, view.user(), view.evidence.profile());
    if view.upstreams.only().is_some() {
        return items.await;
    }
    match timeout(GRACE, items).await {
        Ok(Ok(Ok(items))) => Ok(Ok(items)),
        _ => Ok(Ok(Vec::new())),
    }
}
