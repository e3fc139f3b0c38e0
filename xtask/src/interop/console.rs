//! The console in real Chromium. The tests are in `xtask/interop/console_*.mjs`.

use std::path::Path;

use anyhow::Result;

use super::Tally;
use super::peers::Peers;
use super::process::Igctl;
use crate::run;

const SUITES: [(&str, &str); 2] = [
    ("the console's screens, by a one-time link", "console_screens.mjs"),
    ("the console for a team with tenants", "console_team.mjs"),
];

pub(super) fn run_all(program: &Path, peers: &Peers, tally: &mut Tally) -> Result<()> {
    for (name, script) in SUITES {
        let igctl = Igctl::new(program)?;
        let mut suite = peers.node_script(script);
        igctl.configure(&mut suite);
        tally.record(name, run(suite.env("IGCTL", program)));
    }
    Ok(())
}
