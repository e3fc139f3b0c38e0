//! The addresses that the gateway listens on.

use std::io;

use tokio::net::{TcpListener, lookup_host};

use super::{Config, ConfigError};

impl Config {
    /// Opens [`listen`](Self::listen). As in Go, `:8080` means every interface.
    ///
    /// # Errors
    ///
    /// Fails if the address is malformed or in use.
    pub async fn bind(&self) -> Result<TcpListener, ConfigError> {
        self.with_address("listen", &self.listen, TcpListener::bind).await
    }

    /// Opens [`admin_listen`](Self::admin_listen), if it is set.
    ///
    /// # Errors
    ///
    /// Fails if the address is malformed or in use.
    pub async fn bind_admin(&self) -> Result<Option<TcpListener>, ConfigError> {
        let Some(address) = &self.admin_listen else { return Ok(None) };
        self.with_address("admin_listen", address, TcpListener::bind).await.map(Some)
    }

    pub(crate) async fn check_addresses(&self) -> Result<(), ConfigError> {
        self.with_address("listen", &self.listen, lookup_host).await.map(drop)?;
        if let Some(address) = &self.admin_listen {
            self.with_address("admin_listen", address, lookup_host).await.map(drop)?;
        }
        Ok(())
    }

    /// Gives the complete address to `open`, and names the setting if that fails.
    async fn with_address<T, F: Future<Output = io::Result<T>>>(
        &self,
        setting: &str,
        address: &str,
        open: impl FnOnce(String) -> F,
    ) -> Result<T, ConfigError> {
        let host = if address.starts_with(':') { "0.0.0.0" } else { "" };
        open(format!("{host}{address}")).await.map_err(|error| {
            let problem = format_args!("cannot use {address:?}: {error}");
            self.locate(ConfigError::invalid(setting, problem))
        })
    }
}
