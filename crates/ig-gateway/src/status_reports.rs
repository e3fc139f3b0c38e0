//! What each running gateway knows of its tool servers, left in the store for the admin API.
//!
//! The console may run in another process, or cover several replicas. Gateways ping their servers
//! and report only while someone is asking, so an unwatched gateway sends its servers nothing.

use std::time::Duration;

use futures_util::future::join_all;
use ig_core::{KeyRing, base64url, system};
use ig_store::Records;
use ig_store_traits::StoreError;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep, timeout};

use crate::pipeline::Pipeline;
use crate::stores::Stores;
use crate::time;
use crate::upstream::{LoginState, Tool, ToolServer, explain};

const REQUEST: &str = "status";

/// How long one request keeps the gateways reporting.
const REQUEST_LIFE: Duration = Duration::from_secs(20);

const REPORT_INTERVAL: Duration = Duration::from_secs(3);

/// A gateway that was killed drops out after this long.
const REPORT_LIFE: Duration = Duration::from_secs(12);

const PING_TIMEOUT: Duration = Duration::from_secs(2);

/// How long a request waits for the first report: a round of upkeep, a ping, and some more.
const FIRST_REPORT_TIMEOUT: Duration = Duration::from_secs(4);

const MAX_GATEWAYS: usize = 100;
const MAX_DESCRIPTION_CHARS: usize = 400;

#[derive(Serialize, Deserialize)]
pub(crate) struct GatewayStatus {
    /// It is random, and lasts as long as the process.
    id: String,
    started_at: String,
    checked_at: String,
    servers: Vec<ServerStatus>,
}

#[derive(Serialize, Deserialize)]
struct ServerStatus {
    /// Empty for a gateway's only and unnamed server.
    name: String,
    transport: String,
    /// Why it did not answer a ping, if it did not.
    problem: Option<String>,
    /// Its [`LoginState`], which is null for a server that uses no OAuth.
    login: Value,
    tools: Vec<ToolStatus>,
}

#[derive(Serialize, Deserialize)]
struct ToolStatus {
    name: String,
    description: String,
    /// `offered`, `withheld` or `left_out`.
    state: String,
}

/// The reports, and the request for them.
pub(crate) struct StatusBoard {
    reports: Records<GatewayStatus>,
    /// Holds when the asking began, in Unix milliseconds.
    requests: Records<i64>,
}

/// Publishes one gateway's reports.
pub(crate) struct StatusReporter {
    board: StatusBoard,
    id: String,
    started_at: String,
    last_report: Mutex<Option<Instant>>,
}

impl StatusBoard {
    pub(crate) fn new(keys: &KeyRing, stores: &Stores) -> Self {
        let keeper = stores.record_keeper(keys);
        Self {
            reports: keeper.records("status-report"),
            requests: keeper.records("status-request"),
        }
    }

    /// Returns the reports of the running gateways. If nobody has asked lately, it waits briefly
    /// for the first one.
    pub(crate) async fn ask(&self) -> Result<Vec<GatewayStatus>, StoreError> {
        let now = time::now();
        let asking_since = self.requests.get(REQUEST, now).await?.map_or(now.0, |it| it.value);
        self.requests.put(REQUEST, &asking_since, Some(now.saturating_add(REQUEST_LIFE))).await?;
        let patience = FIRST_REPORT_TIMEOUT.as_millis() as i64;
        let deadline = asking_since.min(now.0).saturating_add(patience);
        loop {
            let now = time::now();
            let reports = self.reports.list(None, MAX_GATEWAYS, now).await?;
            if !reports.is_empty() || now.0 >= deadline {
                return Ok(reports.into_iter().map(|(_, report)| report).collect());
            }
            sleep(Duration::from_millis(100)).await;
        }
    }
}

impl StatusReporter {
    pub(crate) fn new(keys: &KeyRing, stores: &Stores) -> Self {
        Self {
            board: StatusBoard::new(keys, stores),
            id: base64url::encode(system::random::<6>().unwrap_or_default()),
            started_at: time::rfc_3339(time::now()).unwrap_or_default(),
            last_report: Mutex::new(None),
        }
    }

    pub(crate) async fn report_if_wanted(&self, pipeline: &Pipeline) -> Result<(), StoreError> {
        pipeline.stores.watch.check_cached()?;
        let mut last_report = self.last_report.lock().await;
        let is_due = last_report.is_none_or(|time| time.elapsed() >= REPORT_INTERVAL);
        if !is_due || self.board.requests.get(REQUEST, time::now()).await?.is_none() {
            return Ok(());
        }
        *last_report = Some(Instant::now());
        let checks: Vec<_> = pipeline.upstreams.servers().iter().map(check).collect();
        let servers = join_all(checks).await;
        let now = time::now();
        let report = GatewayStatus {
            id: self.id.clone(),
            started_at: self.started_at.clone(),
            checked_at: time::rfc_3339(now).unwrap_or_default(),
            servers,
        };
        self.board.reports.put(&self.id, &report, Some(now.saturating_add(REPORT_LIFE))).await
    }

    /// Removes this gateway's report at shutdown.
    pub(crate) async fn withdraw(&self, pipeline: &Pipeline) -> Result<(), StoreError> {
        pipeline.stores.watch.check_cached()?;
        if self.last_report.lock().await.is_none() {
            return Ok(());
        }
        self.board.reports.remove(&self.id).await
    }
}

async fn check(server: &ToolServer) -> ServerStatus {
    let login = server.login_state().await;
    // Such a server can be reached only with one person's own grant.
    let is_per_user = matches!(login, Some(LoginState::PerUser { .. }));
    let problem = if is_per_user { None } else { ping(server).await.err() };
    ServerStatus {
        name: server.naming.server().into(),
        transport: if server.is_child() { "stdio" } else { "http" }.into(),
        problem,
        login: json!(login),
        tools: server.all_tools().iter().map(|tool| describe(server, tool)).collect(),
    }
}

async fn ping(server: &ToolServer) -> Result<(), String> {
    match timeout(PING_TIMEOUT, Box::pin(server.pool.ping())).await {
        Ok(answer) => answer.map_err(|error| server.redactor().redact(&explain(&error))),
        Err(_) => Err(format!("it did not answer a ping within {PING_TIMEOUT:?}")),
    }
}

fn describe(server: &ToolServer, tool: &Tool) -> ToolStatus {
    let description = tool.listed.definition().fields().get_as::<String>("description");
    let description = server.redactor().redact(&description.unwrap_or_default());
    let state = if tool.is_left_out {
        "left_out"
    } else if tool.withheld.is_some() {
        "withheld"
    } else {
        "offered"
    };
    ToolStatus {
        name: server.naming.outer(tool.name()),
        description: description.chars().take(MAX_DESCRIPTION_CHARS).collect(),
        state: state.into(),
    }
}
