//! Many calls, which count only if they all succeeded.

use anyhow::{Result, ensure};

use super::wrk::{Run, Wrk};
use super::{call::Call, served::Gateway};
use super::{nginx::Nginx, tool_server::ToolServer};
use crate::{process::Process, timing::median};

pub const CONNECTIONS: u64 = 32;

pub struct Load<'a> {
    wrk: Wrk,
    expected: &'static str,
    connections: u64,
    measured: &'a Process,
    gateway: Option<&'a Gateway<'a>>,
    tool_server: Option<&'a ToolServer>,
}

#[derive(Clone, Copy)]
pub struct Speed {
    pub per_second: f64,
    pub median_micros: f64,
    /// The share of its core that the gateway or the proxy used.
    pub busy: f64,
}

impl<'a> Load<'a> {
    pub fn guarded(gateway: &'a Gateway, call: Call, tokens: &[String]) -> Result<Self> {
        let requests = tokens.iter().map(|token| call.request(gateway.address, token));
        Ok(Self {
            wrk: Wrk::new(gateway.address, requests)?,
            expected: call.expected,
            connections: CONNECTIONS,
            measured: &gateway.process,
            gateway: Some(gateway),
            tool_server: gateway.tool_server,
        })
    }

    pub fn plain(
        proxy: &'a Nginx,
        behind: &'a ToolServer,
        call: Call,
        token: &str,
    ) -> Result<Self> {
        Ok(Self {
            wrk: Wrk::new(proxy.address, [call.request(proxy.address, token)].into_iter())?,
            expected: call.unprotected().expected,
            connections: CONNECTIONS,
            measured: &proxy.process,
            gateway: None,
            tool_server: Some(behind),
        })
    }

    pub fn connections(self, connections: u64) -> Self {
        Self { connections, ..self }
    }

    /// The audit is read over plain HTTP, so here the tool server's count alone shows success.
    pub fn over_tls(mut self) -> Self {
        self.wrk.scheme = "https";
        Self { gateway: None, ..self }
    }

    /// Reads every reply, so it is not for timing.
    pub fn warm_up(&self) -> Result<Run> {
        self.wrk.run(self.connections, Some(self.expected))
    }

    /// A refusal is HTTP 200 too, so the replies must agree with the tool server and the audit.
    fn time(&self) -> Result<Speed> {
        let calls_before = self.tool_server.map_or(Ok(0), ToolServer::calls)?;
        let records_before = self.gateway.map_or(Ok(0), Gateway::records)?;
        let cpu_before = self.measured.cpu_seconds()?;
        let Run { replies, seconds, median_micros } = self.wrk.run(self.connections, None)?;
        let busy = (self.measured.cpu_seconds()? - cpu_before) / seconds;

        if let Some(tool_server) = self.tool_server {
            let served = tool_server.calls()? - calls_before;
            ensure!(served >= replies, "{replies} replies, but the tool server saw {served} calls");
        }
        if let Some(gateway) = self.gateway {
            let allowed = gateway.allowed_after(records_before)?;
            ensure!(allowed >= replies, "{replies} replies, but the audit allowed {allowed} calls");
            // A call that fails has a second record. So may each that `wrk` hangs up on at the end.
            let records = gateway.records()? - records_before;
            let most = replies + 2 * self.connections;
            ensure!(records <= most, "{replies} replies, but {records} records: calls failed");
        }
        Ok(Speed { per_second: replies as f64 / seconds, median_micros, busy })
    }
}

/// The medians of each load. They take turns, so that a change in the machine touches all alike.
pub fn take_turns<const N: usize>(loads: [Load; N], rounds: usize) -> Result<[Speed; N]> {
    loads.iter().try_for_each(|load| load.warm_up().map(drop))?;
    let mut runs = [(); N].map(|()| Vec::new());
    for _ in 0..rounds {
        for (load, runs) in loads.iter().zip(&mut runs) {
            runs.push(load.time()?);
        }
    }
    Ok(runs.map(|runs| Speed {
        per_second: median(runs.iter().map(|run| run.per_second)),
        median_micros: median(runs.iter().map(|run| run.median_micros)),
        busy: median(runs.iter().map(|run| run.busy)),
    }))
}
