use std::{sync::Arc, time::Duration};

use ig_gate::AuthPlugin;
use ig_gate::jwt::{JwtAuth, Keys};

use crate::{Config, ConfigError, JwtConfig};

/// What the gateway ran with before a reload.
#[derive(Clone, Copy)]
pub(super) struct Previous<'a> {
    pub(super) jwt: &'a JwtConfig,
    pub(super) auth: Option<&'a Arc<dyn AuthPlugin>>,
}

/// What verifies bearers that are not capability tokens, if anything does.
pub(super) async fn auth(
    config: &Config,
    previous: Option<Previous<'_>>,
) -> Result<Option<Arc<dyn AuthPlugin>>, ConfigError> {
    let jwt = match (&config.plugins.auth, &config.jwt) {
        (None, Some(jwt)) => jwt,
        (None, None) if config.jwt_secret.is_some() => {
            let problem = "it needs a [jwt] table with the issuer and the audience";
            return Err(ConfigError::invalid("INTENTGATE_JWT_SECRET", problem));
        }
        (plugin, _) => return Ok(plugin.clone()),
    };
    let keys = match keys(jwt, config).await {
        Ok(keys) => keys,
        // A provider outage must not keep the reload from applying a new certificate or rule.
        Err(error) if let Some(auth) = unchanged_remote(jwt, config, previous) => {
            tracing::warn!("cannot reload the keys for JWTs, so the old ones stay in use: {error}");
            return Ok(Some(auth));
        }
        Err(error) => return Err(error),
    };
    let auth = JwtAuth::new(&jwt.issuer, &jwt.audience, keys);
    let auth = auth.map_err(|error| ConfigError::invalid("jwt", error))?;
    Ok(Some(Arc::new(auth.leeway(Duration::from_secs(jwt.leeway_s)))))
}

/// The verifier in use, if it has these same settings and fetches its keys from the provider.
fn unchanged_remote(
    jwt: &JwtConfig,
    config: &Config,
    previous: Option<Previous<'_>>,
) -> Option<Arc<dyn AuthPlugin>> {
    let is_local =
        jwt.jwks_file.is_some() || jwt.public_key_file.is_some() || config.jwt_secret.is_some();
    previous.filter(|previous| previous.jwt == jwt && !is_local)?.auth.cloned()
}

async fn keys(jwt: &JwtConfig, config: &Config) -> Result<Keys, ConfigError> {
    let sources = (&jwt.jwks_url, &jwt.jwks_file, &jwt.public_key_file, &config.jwt_secret);
    let (setting, keys) = match sources {
        #[cfg(feature = "jwks-url")]
        (Some(url), None, None, None) => ("jwt.jwks_url", Keys::jwks_url(url).await),
        #[cfg(not(feature = "jwks-url"))]
        (Some(_), None, None, None) => {
            return Err(ConfigError::MissingFeature {
                setting: "jwt.jwks_url",
                feature: "jwks-url",
            });
        }
        #[cfg(feature = "jwks-url")]
        (None, None, None, None) if jwt.issuer.contains("://") => {
            ("jwt.issuer", Keys::discover(&jwt.issuer).await)
        }
        (None, Some(path), None, None) => ("jwt.jwks_file", Keys::jwks_file(path).await),
        (None, None, Some(path), None) => {
            let setting = "jwt.public_key_file";
            let pem =
                config.read_file(path).map_err(|error| ConfigError::invalid(setting, error))?;
            (setting, Keys::pem(&pem))
        }
        (None, None, None, Some(secret)) => {
            ("INTENTGATE_JWT_SECRET", Keys::secret(secret.expose()))
        }
        _ => {
            let problem = "set one of jwks_url, jwks_file, public_key_file and INTENTGATE_JWT_SECRET, \
                           or none of them if the issuer is a provider's URL";
            return Err(ConfigError::invalid("jwt", problem));
        }
    };
    keys.map_err(|error| ConfigError::invalid(setting, error))
}
