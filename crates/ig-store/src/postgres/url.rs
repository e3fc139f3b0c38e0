//! Reads a libpq URL. No error quotes it: a mistyped password can end up in any part.

use std::net::IpAddr;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode, TargetSessionAttrs};

use super::failure::{Failure, Result};
use super::session::Server;
use super::tls::{self, TlsFiles, Verify};

const DRIVER_OPTIONS: [&str; 18] = [
    "application_name",
    "channel_binding",
    "connect_timeout",
    "dbname",
    "host",
    "hostaddr",
    "keepalives",
    "keepalives_idle",
    "keepalives_interval",
    "keepalives_retries",
    "load_balance_hosts",
    "options",
    "password",
    "port",
    "sslnegotiation",
    "target_session_attrs",
    "tcp_user_timeout",
    "user",
];

/// libpq options that are ignored. They do not affect security, and tune features that this driver
/// lacks.
const WITHOUT_EFFECT: [&str; 5] =
    ["fallback_application_name", "gssdelegation", "gsslib", "krbsrvname", "sslcompression"];

struct UrlSettings {
    config: Config,
    verify: Verify,
    files: TlsFiles,
}

pub(super) fn parse(url: &str) -> Result<Server> {
    let UrlSettings { config, verify, files } = read(url)?;
    let tls = if config.get_ssl_mode() == SslMode::Disable {
        tls::connector(Verify::Nothing, &TlsFiles::default())?
    } else {
        tls::connector(verify, &files)?
    };
    Ok(Server { config, tls })
}

fn read(url: &str) -> Result<UrlSettings> {
    let (address, query) = split(url)?;
    let mut mode = None;
    let mut files = TlsFiles::default();
    let mut driver_options = Vec::new();
    for option in query.split('&').filter(|option| !option.is_empty()) {
        let (name, value) = option.split_once('=').ok_or_else(unknown_option)?;
        let value = Some(percent_decode_str(value).decode_utf8_lossy().into_owned());
        match name {
            "sslmode" => mode = value,
            "sslrootcert" => files.roots = value,
            "sslcert" => files.certificate = value,
            "sslkey" => files.key = value,
            "gssencmode" if matches!(value.as_deref(), Some("disable" | "prefer")) => {}
            "gssencmode" => {
                let problem = "gssencmode must be disable or prefer, as GSSAPI is not supported";
                return Err(Failure::new(problem));
            }
            _ if WITHOUT_EFFECT.contains(&name) => {}
            // Escape `@`, because the driver treats any `@` as the end of the password.
            _ if DRIVER_OPTIONS.contains(&name) => driver_options.push(option.replace('@', "%40")),
            // These are for the pool of Go's driver.
            _ if name.starts_with("pool_") => {}
            _ => return Err(unknown_option()),
        }
    }

    let mut config: Config = format!("{address}?{}", driver_options.join("&")).parse()?;
    let (mode, verify) = security(mode.as_deref(), &mut files, &config)?;
    // A standby could answer with revocations that are out of date.
    config.ssl_mode(mode).target_session_attrs(TargetSessionAttrs::ReadWrite);
    if config.get_application_name().is_none() {
        config.application_name("intentgate");
    }
    if config.get_hosts().len() > 1 && config.get_connect_timeout().is_none() {
        // An unresponsive host must leave time to try the next one.
        config.connect_timeout(Duration::from_secs(1));
    }
    Ok(UrlSettings { config, verify, files })
}

/// Splits off the query, as libpq does: a password may hold `?`, but neither `/` nor `@`.
fn split(url: &str) -> Result<(&str, &str)> {
    let rest = ["postgres://", "postgresql://"].iter().find_map(|it| url.strip_prefix(it));
    let rest = rest.ok_or_else(|| Failure::new("the URL must start with postgres://"))?;
    let (credentials, rest) =
        rest.split_once('@').filter(|(before, _)| !before.contains('/')).unwrap_or(("", rest));
    let (location, query) = rest.split_once('?').unwrap_or((rest, ""));
    let user = credentials.split(':').next().unwrap_or_default();
    if location.contains('@') || user.contains('?') {
        return Err(Failure::new("write @ as %40, / as %2F and ? as %3F in a name or password"));
    }
    let address = url.strip_suffix(query).unwrap_or(url);
    Ok((address.strip_suffix('?').unwrap_or(address), query))
}

fn security(
    mode: Option<&str>,
    files: &mut TlsFiles,
    config: &Config,
) -> Result<(SslMode, Verify)> {
    let asks_for_tls = files.roots.is_some() || files.certificate.is_some();
    let wants_system_roots = files.roots.take_if(|roots| roots == "system").is_some();
    // A public CA signs for anyone, so its chain proves nothing unless the name is checked too.
    let verify = if files.roots.is_some() { Verify::Chain } else { Verify::ChainAndName };
    let chosen = match mode {
        None if !asks_for_tls && is_local(config) => (SslMode::Disable, Verify::Nothing),
        Some("disable") => (SslMode::Disable, Verify::Nothing),
        Some("allow" | "prefer") if files.roots.is_none() && !wants_system_roots => {
            (SslMode::Prefer, Verify::Nothing)
        }
        Some("allow" | "prefer") => (SslMode::Prefer, verify),
        Some("require" | "verify-ca") => (SslMode::Require, verify),
        None | Some("verify-full") => (SslMode::Require, Verify::ChainAndName),
        Some(_) => {
            let modes = "disable, allow, prefer, require, verify-ca or verify-full";
            return Err(Failure::new(format_args!("sslmode must be {modes}")));
        }
    };
    let uses_tcp = !config.get_hostaddrs().is_empty()
        || config.get_hosts().iter().any(|host| matches!(host, Host::Tcp(_)));
    Ok(if uses_tcp { chosen } else { (SslMode::Disable, Verify::Nothing) })
}

fn is_local(config: &Config) -> bool {
    let is_remote = |host: &Host| {
        matches!(host, Host::Tcp(name)
            if name != "localhost" && !name.parse().is_ok_and(|it: IpAddr| it.is_loopback()))
    };
    config.get_hostaddrs().iter().all(IpAddr::is_loopback)
        && !config.get_hosts().iter().any(is_remote)
}

fn unknown_option() -> Failure {
    let known = DRIVER_OPTIONS.join(", ");
    Failure::new(format_args!(
        "the URL has an option that is not supported; \
         these are: sslmode, sslrootcert, sslcert, sslkey, gssencmode, {known}"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tls_is_verified_unless_the_server_is_local_or_the_url_says_otherwise() {
        use {SslMode::*, Verify::*};
        for (url, mode, verify) in [
            ("localhost/db", Disable, Nothing),
            ("[::1]:5433/db", Disable, Nothing),
            ("%2Frun%2Fpostgresql/db?sslmode=require", Disable, Nothing),
            ("localhost/db?sslrootcert=ca.pem", Require, ChainAndName),
            ("localhost/db?hostaddr=192.0.2.1", Require, ChainAndName),
            ("localhost,db.example/db", Require, ChainAndName),
            ("db.example", Require, ChainAndName),
            ("db.example?gssencmode=prefer&krbsrvname=pg", Require, ChainAndName),
            ("db.example?sslmode=disable", Disable, Nothing),
            ("db.example?sslmode=prefer", Prefer, Nothing),
            ("db.example?sslmode=prefer&sslrootcert=ca.pem", Prefer, Chain),
            ("db.example?sslmode=require", Require, ChainAndName),
            ("db.example?sslmode=require&sslrootcert=ca.pem", Require, Chain),
            ("db.example?sslmode=verify-ca&sslrootcert=system", Require, ChainAndName),
            ("db.example?sslmode=verify-full&sslrootcert=ca.pem", Require, ChainAndName),
        ] {
            let UrlSettings { config, verify: found, .. } =
                read(&format!("postgres://{url}")).unwrap();
            assert_eq!((config.get_ssl_mode(), found), (mode, verify), "{url}");
        }
    }

    #[test]
    fn a_password_is_read_wherever_libpq_takes_it() {
        for (url, password) in [
            ("postgresql://me:a%40b%2F@localhost/db", "a@b/"),
            ("postgres://me:a?b@localhost/db?sslmode=disable", "a?b"),
            ("postgres://localhost/db?user=me&password=a@b", "a@b"),
        ] {
            let config = read(url).unwrap().config;
            assert_eq!((config.get_user(), config.get_dbname()), (Some("me"), Some("db")));
            assert_eq!(config.get_password(), Some(password.as_bytes()));
        }
    }

    #[test]
    fn a_bad_url_is_refused_without_being_quoted() {
        for url in [
            "mysql://me:hunter2@localhost/db",
            "host=localhost password=hunter2",
            "postgres://me:a@hunter2@localhost/db",
            "postgres://me:1/hunter2@localhost/db",
            "postgres://me:hunter2/db",
            "postgres://localhost?password=hunter2@a",
            "postgres://localhost/db?password=a&hunter2",
            "postgres://localhost/db?password=a&hunter2=b",
            "postgres://localhost/db?sslmode=hunter2",
            "postgres://me:hunter2@localhost/db?gssencmode=require",
        ] {
            let failure = format!("{:?}", read(url).err().expect(url));
            assert!(!failure.contains("hunter2"), "{failure}");
        }
    }
}
