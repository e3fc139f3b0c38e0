//! What ten times the usual size costs, in each dimension, and the memory after many calls.

use anyhow::{Result, ensure};

use super::load::{CONNECTIONS, Load, take_turns};
use super::{call::Call, credentials, served::Gateway, tool_server::ToolServer};
use crate::table::{self, grouped};
use crate::{report::Report, setup::Setup};

/// The most MiB when idle, and after a million calls.
const MEMORY_TARGETS: (f64, f64) = (25.0, 60.0);

pub fn run(setup: Setup, report: &mut Report) -> Result<()> {
    table::start("Growth", "Of | Usual | Calls/s | Ten times | Calls/s | Ratio");
    let growth = Growth { setup, tool_server: ToolServer::start()? };
    growth.tools(100)?;
    growth.caveats(10)?;
    growth.revocations(setup.size(2000))?;
    growth.vault_entries(setup.size(10_000))?;
    growth.connections(CONNECTIONS)?;

    // The same calls serve to fill the audit, and to show what the gateway keeps.
    let records = setup.size(100_000);
    let (idle, used) = growth.audit_records(records)?;
    let after = format!("after {} calls", grouped(10.0 * records as f64));
    table::start("The gateway's resident memory", &format!("Idle | And {after}"));
    println!("| {idle:.1} MiB | {used:.1} MiB |");
    report.at_most("Resident memory, idle", idle, MEMORY_TARGETS.0, " MiB");
    report.at_most(&format!("Resident memory {after}"), used, MEMORY_TARGETS.1, " MiB");
    Ok(())
}

struct Growth {
    setup: Setup,
    tool_server: ToolServer,
}

impl Growth {
    fn tools(&self, usual: usize) -> Result<()> {
        let (few, many) = (ToolServer::listing(usual)?, ToolServer::listing(10 * usual)?);
        let (few, many) = (Gateway::start(&few)?, Gateway::start(&many)?);
        self.row("Tools", usual, [ordinary(&few)?, ordinary(&many)?])
    }

    fn caveats(&self, usual: usize) -> Result<()> {
        let gateway = Gateway::start(&self.tool_server)?;
        let load = |caveats| Load::guarded(&gateway, Call::MCP, &[credentials::token_of(caveats)?]);
        self.row("Caveats", usual, [load(usual)?, load(10 * usual)?])
    }

    fn revocations(&self, usual: usize) -> Result<()> {
        let start = |count| {
            let gateway = Gateway::start(&self.tool_server)?;
            (0..count).try_for_each(|_| gateway.revoke(&format!("{:032x}", fastrand::u128(..))))?;
            anyhow::Ok(gateway)
        };
        let (few, many) = (start(usual)?, start(10 * usual)?);
        self.row("Revocations", usual, [ordinary(&few)?, ordinary(&many)?])
    }

    /// They are all in the caller's own scope, and each result has a value to look up there.
    fn vault_entries(&self, usual: usize) -> Result<()> {
        let token = [credentials::token()?];
        let start = |count: usize| {
            let addresses: String = (0..count).map(|it| format!("jo{it}@fernmail.net\n")).collect();
            self.tool_server.set_file(&addresses)?;
            let gateway = Gateway::start(&self.tool_server)?;
            let reply = Call::FILE.send(gateway.address, &token[0])?;
            ensure!(reply.matches("[EMAIL_").count() >= count, "the vault was not filled");
            Ok(gateway)
        };
        let (few, many) = (start(usual)?, start(10 * usual)?);
        let load = |gateway| Load::guarded(gateway, Call::CONTACT, &token);
        self.row("Vault entries", usual, [load(&few)?, load(&many)?])
    }

    fn connections(&self, usual: u64) -> Result<()> {
        let (few, many) = (Gateway::start(&self.tool_server)?, Gateway::start(&self.tool_server)?);
        let loads = [ordinary(&few)?.connections(usual), ordinary(&many)?.connections(10 * usual)];
        self.row("Connections", usual as usize, loads)
    }

    /// Returns the resident MiB of the busier gateway, before its first call and after its last.
    fn audit_records(&self, usual: usize) -> Result<(f64, f64)> {
        let (few, many) = (Gateway::start(&self.tool_server)?, Gateway::start(&self.tool_server)?);
        let (idle, loads) = (many.process.resident_mib()?, [ordinary(&few)?, ordinary(&many)?]);
        for (load, wanted) in loads.iter().zip([usual, 10 * usual]) {
            let mut calls = 0;
            while calls < wanted as u64 {
                calls += load.warm_up()?.replies;
            }
        }
        let used = many.process.resident_mib()?;
        self.row("Audit records", usual, loads)?;
        Ok((idle, used))
    }

    fn row(&self, name: &str, usual: usize, loads: [Load; 2]) -> Result<()> {
        let [few, many] = take_turns(loads, self.setup.rounds(3))?.map(|speed| speed.per_second);
        let cells = [usual as f64, few, 10.0 * usual as f64, many].map(grouped);
        println!("| {name} | {} | {:.2}x |", cells.join(" | "), many / few);
        Ok(())
    }
}

fn ordinary<'a>(gateway: &'a Gateway) -> Result<Load<'a>> {
    Load::guarded(gateway, Call::MCP, &[credentials::token()?])
}
