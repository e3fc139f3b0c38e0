//! Times each operation beside its limit and its peers. Run it with `cargo xtask bench`.

mod gate;
mod gateway;
mod igctl;
mod memory;
mod privacy;
mod timing;
mod tokens;

use std::{env, path::PathBuf};

use anyhow::{Context, Result, bail, ensure};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let igctl = || env::var_os("IGCTL").map(PathBuf::from).context("set IGCTL to the program");
    let mut missed = Vec::new();
    for section in env::args().skip(1) {
        let targets_met = match section.as_str() {
            "tokens" => tokens::run()?,
            "gate" => gate::run()?,
            "memory" => memory::run().await.map(|()| true)?,
            "gateway" => gateway::run(&igctl()?).await.map(|()| true)?,
            "privacy-scan" => privacy::scan::run()?,
            "privacy-engine" => privacy::engine::run()?,
            "privacy-igctl" => privacy::igctl::run(&igctl()?).map(|()| true)?,
            _ => bail!("there is no section {section:?}"),
        };
        if !targets_met {
            missed.push(section);
        }
    }
    ensure!(missed.is_empty(), "a target was missed in {}", missed.join(", "));
    Ok(())
}
