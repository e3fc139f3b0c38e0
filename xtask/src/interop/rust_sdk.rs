//! The official Rust client, `rmcp`.
#![expect(deprecated, reason = "sampling is deprecated, but servers still ask for it")]

use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result, bail};
use rmcp::model::{
    ClientCapabilities, ClientConfig, CreateMessageRequestParams, CreateMessageResult,
    ElicitRequestParams, ElicitResult, Implementation, ProgressNotificationParam, ProtocolVersion,
};
use rmcp::service::{
    ClientLifecycleMode, ClientServiceExt, NotificationContext, RequestContext, RunningService,
};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::{ClientHandler, ErrorData, RoleClient};
use serde::de::DeserializeOwned;
use serde_json::{Value, from_value, to_value};
use tokio::time::timeout;

use super::client::{Client, Era, Reply, TIMEOUT, elicited, sampled};

pub(super) struct RustSdk(RunningService<RoleClient, Handler>);

impl RustSdk {
    pub(super) async fn connect(url: &str, token: &str, era: Era) -> Result<Self> {
        let config = StreamableHttpClientTransportConfig::with_uri(url).auth_header(token);
        let transport = StreamableHttpClientTransport::from_config(config);
        let lifecycle = match era {
            Era::Legacy => ClientLifecycleMode::Initialize,
            Era::Modern => ClientLifecycleMode::Discover {
                preferred_versions: vec![ProtocolVersion::V_2026_07_28],
            },
        };
        let connecting = Handler::default().serve_with_lifecycle(transport, lifecycle);
        Ok(Self(timeout(TIMEOUT, connecting).await??))
    }

    pub(super) async fn close(self) -> Result<()> {
        timeout(TIMEOUT, self.0.cancel()).await??;
        Ok(())
    }

    async fn send(&self, method: &str, params: Value) -> Result<Value> {
        Ok(match method {
            "tools/list" => to_value(self.0.list_tools(None).await?),
            "tools/call" => to_value(self.0.call_tool(from_value(params)?).await?),
            "resources/list" => to_value(self.0.list_resources(None).await?),
            "resources/read" => to_value(self.0.read_resource(from_value(params)?).await?),
            "prompts/list" => to_value(self.0.list_prompts(None).await?),
            "prompts/get" => to_value(self.0.get_prompt(from_value(params)?).await?),
            _ => bail!("no step uses {method}"),
        }?)
    }
}

impl Client for RustSdk {
    async fn request(&mut self, method: &str, params: &Value) -> Result<Reply> {
        let progress = &self.0.service().progress;
        progress.store(0, Ordering::Relaxed);
        let result = timeout(TIMEOUT, self.send(method, params.clone())).await??;
        let version = self.0.peer_info().context("no server")?.protocol_version.to_string();
        Ok(Reply { result, progress: progress.load(Ordering::Relaxed), version })
    }
}

#[derive(Default)]
struct Handler {
    progress: AtomicUsize,
}

impl ClientHandler for Handler {
    fn get_info(&self) -> ClientConfig {
        let capabilities = ClientCapabilities::builder().enable_elicitation().enable_sampling();
        ClientConfig::new(capabilities.build(), Implementation::new("interop", "1"))
    }

    async fn create_elicitation(
        &self,
        _: ElicitRequestParams,
        _: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        answer(elicited())
    }

    async fn create_message(
        &self,
        _: CreateMessageRequestParams,
        _: RequestContext<RoleClient>,
    ) -> Result<CreateMessageResult, ErrorData> {
        answer(sampled())
    }

    async fn on_progress(&self, _: ProgressNotificationParam, _: NotificationContext<RoleClient>) {
        self.progress.fetch_add(1, Ordering::Relaxed);
    }
}

fn answer<T: DeserializeOwned>(json: Value) -> Result<T, ErrorData> {
    from_value(json).map_err(|error| ErrorData::internal_error(error.to_string(), None))
}
