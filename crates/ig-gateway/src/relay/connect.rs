//! Leads a person to connect their own account to a `per_user` server.
//!
//! The server lists no tools before that, so the gateway offers one of its own in their place.

use std::time::Duration;

use ig_core::ErrorCode;
use ig_mcp::client::LoginNeeded;
use ig_mcp::{Call, CallKind, ErrorObject, Fields, Json, RawObject, ServerMethod, ServerRequest};
use serde_json::json;
use tokio::time::{Instant, sleep};

use super::view::View;
use crate::caller::Evidence;
use crate::request::meta::CONNECT;
use crate::upstream::{ToolServer, Upstreams};
use crate::verdict::{Answer, Denial, Verdict};

const TOOL: &str = "connect_account";

/// The error with which a legacy client is asked to open a link, and then to call again.
const URL_ELICITATION_REQUIRED: i64 = -32042;

/// Clients give a call a minute by default, and the call itself must fit in that too.
const LONGEST_WAIT: Duration = Duration::from_secs(45);
const POLL: Duration = Duration::from_millis(250);

/// The definition of the gateway's own tool, if the caller is to see it for this server.
pub(super) fn tool(view: &View<'_>, server: &ToolServer) -> Option<RawObject<'static>> {
    if server.has_answered() || !may_connect(view, server) {
        return None;
    }
    let naming = &server.naming;
    let is_mcp_client = view.evidence.client.is_some();
    let name = if is_mcp_client { naming.portable(TOOL) } else { naming.outer(TOOL) };
    let which = if naming.server().is_empty() { "the tool server" } else { naming.server() };
    let description = format!(
        "Gives the user a link to connect their own account to {which}. Its tools are listed once \
         they have."
    );
    let definition = Fields::new()
        .with_string("name", &name)
        .with_string("description", &description)
        .with("inputSchema", json!({"type": "object", "properties": {}}));
    Some(definition.to_object())
}

/// Whether `name` is the gateway's own tool. One that the server itself has by that name wins.
pub(crate) fn is_connect_tool(view: &View<'_>, server: &ToolServer, name: &str) -> bool {
    server.connect_link().is_some()
        && server.naming.inner(name) == Some(TOOL)
        && server.offer().catalog.get(TOOL).is_none()
        && may_connect(view, server)
}

/// Answers a call of the gateway's own tool. Until the account is connected, it fails with the
/// link.
pub(crate) async fn check_connection(view: &View<'_>, server: &ToolServer) -> Verdict {
    server.refresh_before_call(view.user()).await?;
    let text = "The account is connected. List the tools again to see those of its server.";
    Ok(Answer::Result(Fields::new().with("content", json!([{"type": "text", "text": text}]))))
}

/// Whether the caller is a person who might be allowed any of the server's tools.
///
/// The tools' names are not known yet, so each name or glob in the token is tried as if it were a
/// tool.
fn may_connect(view: &View<'_>, server: &ToolServer) -> bool {
    if server.connect_link().is_none() {
        return false;
    }
    let allows = view.filter();
    let caveats = view.caller.token().map(|token| token.token().caveats()).unwrap_or_default();
    let named = caveats.iter().flat_map(|caveat| &caveat.tools);
    let named = named.flat_map(|it| [it.as_str(), it.split_once('.').map_or("", |(_, tool)| tool)]);
    let mut candidates = named.chain([TOOL]).filter(|tool| !tool.is_empty());
    candidates.any(|tool| allows(CallKind::Tool, &server.naming.outer(tool)))
}

/// Gives the link to the client, by URL elicitation if it can take that, or else in a refusal.
pub(crate) fn offer_link(
    call: &Call<'_>,
    evidence: &Evidence<'_>,
    needed: &LoginNeeded,
) -> Verdict {
    let text = format!("the tool server needs a login: {needed}");
    let params = Fields::new()
        .with_string("mode", "url")
        .with_string("message", "Connect your own account, so that the tool can act for you.")
        .with_some("url", needed.link.as_deref().map(Json::string));
    let question = ServerRequest { method: ServerMethod::Elicit, params: params.to_object() };
    let client = evidence.profile();
    let can_ask = matches!(call.kind, CallKind::Tool | CallKind::Read | CallKind::Prompt)
        && client.can_answer(&question)
        // Do not ask again if the client has been asked already, or is answering the server's own
        // questions.
        && call.input_responses.is_none()
        && call.request_state.is_none();
    if !can_ask {
        return Err(Denial::refused(ErrorCode::Forbidden, text));
    }
    let params = client.adapter.fit_request(question).params;
    if !client.adapter.is_asked_in_results() {
        let data = Fields::new().with("elicitations", Json::array([params])).to_object();
        let error = ErrorObject::with_data(URL_ELICITATION_REQUIRED, &text, data.into());
        return Ok(Answer::ToolServerError(error));
    }
    let request = Fields::new().with_string("method", ServerMethod::Elicit.name());
    let requests = Fields::new().with(CONNECT, request.with("params", params));
    Ok(Answer::InputRequired(Fields::new().with("inputRequests", requests)))
}

/// Whether a modern client repeats a call because its user has agreed to open the link.
pub(crate) fn has_accepted_link(call: &Call<'_>) -> bool {
    let Some(answers) = call.input_responses.as_ref().map(RawObject::fields) else { return false };
    let answer = answers.get_fields(CONNECT);
    answer.is_some_and(|answer| answer.get_string("action").as_deref() == Some("accept"))
}

/// Waits for the login to finish. A client repeats its call as soon as it has opened the link,
/// before the person is done.
pub(crate) async fn wait_for_connection(
    own: &Upstreams,
    needed: &LoginNeeded,
    is_abandoned: impl Fn() -> bool,
) {
    let mut logins = own.servers().iter().filter_map(|server| server.login.as_ref());
    let Some(login) = logins.find(|login| login.link() == needed.link.as_deref()) else { return };
    let deadline = Instant::now() + LONGEST_WAIT;
    while Instant::now() < deadline && !is_abandoned() && !login.is_complete().await {
        sleep(POLL).await;
    }
}
