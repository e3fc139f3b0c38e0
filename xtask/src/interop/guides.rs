//! Follows each page of `docs/guides` with real clients and servers.
//!
//! The work is in `xtask/interop/guides.mjs`, since some of the steps drive a browser.

use std::env;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::json;

use super::Tally;
use super::peers::Peers;
use crate::root;

pub(super) fn run(igctl: &Path, peers: &Peers, tally: &mut Tally) -> Result<()> {
    // One guide builds a service, which can reuse what was built for this program.
    let xtask = env::current_exe()?;
    let target = xtask.ancestors().nth(2).context("xtask is not in a target folder")?;
    let settings = json!({
        "igctl": igctl.canonicalize()?,
        "root": root(),
        "python": peers.python,
        "target": target,
    });
    tally.record_script("guide", peers.node_script("guides.mjs").arg(settings.to_string()))
}
