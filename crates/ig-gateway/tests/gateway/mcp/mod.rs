//! `/mcp`, with a client and servers whose every message the test writes.

mod approvals;
mod callers;
mod faults;
mod features;
mod news;
mod oddities;
mod old_clients;
mod peer;
mod pins;
mod puppet;
mod questions;
mod servers;
mod transport;

use ig_gateway::Config;
use puppet::{Kind, Puppet};

use crate::harness::Harness;

const INES: &str = "ines.okafor@fernmail.net";

async fn one(kind: Kind) -> (Harness, Puppet) {
    one_with(kind, |_| ()).await
}

async fn one_with(kind: Kind, adjust: impl FnOnce(&mut Config)) -> (Harness, Puppet) {
    let puppet = Puppet::start(kind).await;
    let harness = Harness::start_with(|config, _| {
        config.upstream = puppet.config();
        adjust(config);
    });
    (harness.await, puppet)
}
