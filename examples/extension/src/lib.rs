//! Plugs a detector, a vault store and an auth plugin into the libraries and into a gateway.

mod gateway;
mod libraries;
mod tool_server;

use api_key_auth::ApiKeys;
use folder_vault::FolderVault;

const STAFF_KEY: &str = "example-staff-key";
const GUEST_KEY: &str = "example-guest-key";

/// Panics if a plugin does not have its effect.
pub async fn run() -> anyhow::Result<()> {
    vault_keeps_the_contract().await?;
    libraries::privacy().await?;
    libraries::gate().await?;
    gateway::embedded().await
}

async fn vault_keeps_the_contract() -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let [one, another] = [(); 2].map(|()| FolderVault::new(folder.path()));
    Ok(ig_store::contract::vault(&one, &another).await?)
}

fn api_keys() -> ApiKeys {
    ApiKeys::default().with(STAFF_KEY, "front-desk", "doors").with(GUEST_KEY, "guest", "")
}
