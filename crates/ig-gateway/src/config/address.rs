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

    /// The address of the console's page, for links.
    pub(crate) fn console_page(&self) -> String {
        let Some(address) = &self.admin_listen else {
            return "http://127.0.0.1:8090/console/".into();
        };
        let scheme = if self.tls_cert.is_some() { "https" } else { "http" };
        let host = if address.starts_with(':') { "localhost" } else { "" };
        format!("{scheme}://{host}{address}/console/")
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
