//! `igctl demo`: the real gateway, server and client, and a scripted model, on loopback, with a state folder of their own.

mod host;
mod model;
pub(crate) mod server;
mod story;

use std::fs;

use anyhow::Context;
use ig_capability::MasterKey;
use ig_client::Client;
use ig_gateway::{Config, Gateway, ModelConfig, StateDir};
use tokio::sync::oneshot;

use crate::output;
use crate::settings::GRANT_FLAG;

pub(crate) async fn run() -> anyhow::Result<()> {
    let program = std::env::current_exe()?;
    let admin_token = MasterKey::generate()?.to_base64();
    let folder = tempfile::tempdir()?;
    let settings = folder.path().join("gateway.toml");
    fs::write(&settings, include_str!("gateway.toml"))?;
    fs::write(folder.path().join("policy.rego"), include_str!("policy.rego"))?;
    let mut config = Config::from_file(&settings)?;
    config.grant_flag = Some(GRANT_FLAG);
    config.admin_token = Some(admin_token.clone());
    let program = program.to_str().context("igctl's path is not UTF-8")?;
    config.upstream.set_command([program, "demo-server"]);
    let mut model = ModelConfig::default();
    model.url = model::start().await?;
    config.models.insert("main".into(), model);

    let stores = StateDir::at(folder.path()).open_stores().await?;
    let listener = config.bind().await?;
    let url = format!("http://{}", listener.local_addr()?);
    let admin = Client::new(&url)?.with_token(admin_token)?;
    let gateway = Gateway::start(config, MasterKey::generate()?.into(), stores).await?;
    output::data(format_args!("A gateway guards an MCP server: {}.", gateway.tools().join(", ")))?;

    let (stop, stopped) = oneshot::channel::<()>();
    let serving = tokio::spawn(gateway.serve(listener, async { drop(stopped.await) }));
    let told = story::tell(&admin, &url).await;
    drop(stop);
    serving.await?;
    told
}
