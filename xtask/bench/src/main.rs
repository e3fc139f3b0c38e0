//! Times each operation beside its limit and its peers. Run it with `cargo xtask bench`.

mod gate;
mod gateway;
mod memory;
mod timing;
mod tokens;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let igctl: PathBuf = std::env::args_os().nth(1).context("usage: bench IGCTL")?.into();
    let targets_met = tokens::run()? & gate::run()?;
    memory::run().await?;
    gateway::run(&igctl).await?;
    ensure!(targets_met, "a target was missed");
    Ok(())
}
