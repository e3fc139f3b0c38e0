//! Which servers the store accepts.

use std::{env, process::Command, time::Duration};

use anyhow::{Result, ensure};
use ig_store::RedisStore;
use tokio::time::sleep;

use super::{command, failed_for, is_revoked, spend};
use crate::interop::{certificates::Certificates, redis::Redis};

fn server_with(flags: &[&str]) -> Result<Redis> {
    Redis::start_with(|_| flags.iter().copied().map(String::from).collect())
}

pub(super) fn tls() -> Result<()> {
    let (own, foreign) = (Certificates::new()?, Certificates::new()?);
    let [certificate, key] = [own.certificate(), own.key()].map(|it| it.display().to_string());
    let server = Redis::start_with(|port| {
        let ports = ["--port", "0", "--tls-port", &port.to_string(), "--tls-auth-clients", "no"];
        let files = ["--tls-cert-file", &certificate, "--tls-key-file", &key];
        let localhost = ["--bind", "127.0.0.1", "-::1"];
        ports.into_iter().chain(files).chain(localhost).map(String::from).collect()
    })?;
    let url = server.url().replace("redis:", "rediss:");

    for (url, trusted, refusal) in [
        (url.clone(), &own, None),
        (url.clone(), &foreign, Some("invalid peer certificate")),
        (url.replace("127.0.0.1", "localhost"), &own, Some("not valid for name")),
        (format!("{url}/#insecure"), &foreign, Some("insecure")),
    ] {
        // The roots come from the environment, so each attempt is a process.
        let mut client = Command::new(env::current_exe()?);
        client.args(["connect-redis", &url]).env_remove("SSL_CERT_DIR");
        let output = client.env("SSL_CERT_FILE", trusted.authority()).output()?;
        let log = String::from_utf8_lossy(&output.stderr);
        let is_right = refusal.map_or(output.status.success(), |reason| log.contains(reason));
        ensure!(is_right, "{url} should give {refusal:?}, and gave {log:?}");
    }
    Ok(())
}

pub(super) async fn password() -> Result<()> {
    let url = |server: &Redis, login: &str| server.url().replace("//", &format!("//{login}@"));
    let confined = ["--user", "gateway", "on", ">hunter2", "~ig:*", "+@all", "-@dangerous"];
    let server = server_with(&[&["--requirepass", "hunter2/@"][..], &confined].concat())?;
    for login in [":hunter2%2F%40", "gateway:hunter2"] {
        let store = RedisStore::connect(&url(&server, login)).await?;
        ensure!(spend(&store, 1, 2).await?, "the charge was refused");
        ensure!(!format!("{store:?}").contains("hunter"), "the store shows its password");
    }

    let without_login =
        server_with(&["--rename-command", "AUTH", "", "--rename-command", "HELLO", ""])?;
    for (url, reason) in [
        (server.url(), "NOAUTH"),
        (url(&server, ":hunter3"), "authentication"),
        (url(&server, ":hunter2").replace("redis:", "http:"), "the Redis URL is not"),
        (url(&without_login, ":hunter2"), "cannot connect"),
        (url(&without_login, ":hunter2") + "?protocol=resp3", "cannot connect"),
    ] {
        let printed = failed_for(RedisStore::connect(&url).await, reason)?;
        ensure!(!printed.contains("hunter"), "the password is in {printed}");
    }
    Ok(())
}

pub(super) async fn newer_format() -> Result<()> {
    let server = Redis::start()?;
    let running = RedisStore::connect(&server.url()).await?;
    ensure!(command::<u8>(&server, &["GET", "ig:format"])? == 1, "the format is not stored");
    command::<()>(&server, &["SET", "ig:format", "99"])?;
    failed_for(RedisStore::connect(&server.url()).await, "format 99")?;
    sleep(Duration::from_millis(1100)).await;
    failed_for(is_revoked(&running, "any").await, "format 99").map(drop)
}

pub(super) async fn settings() -> Result<()> {
    let evicting = |policy| server_with(&["--maxmemory", "1gb", "--maxmemory-policy", policy]);
    failed_for(RedisStore::connect(&evicting("allkeys-lru")?.url()).await, "allkeys-lru")?;

    for (server, expected) in [
        (evicting("volatile-lru")?, vec![]),
        (server_with(&["--rename-command", "CONFIG", ""])?, vec![]),
        (server_with(&["--appendonly", "no"])?, vec!["appendonly off"]),
        (server_with(&["--appendfsync", "no"])?, vec!["appendfsync no"]),
        (server_with(&["--rename-command", "INFO", ""])?, vec!["maxmemory-policy", "appendonly"]),
    ] {
        let store = RedisStore::connect(&server.url()).await?;
        let warnings = store.warnings();
        let are_right = warnings.len() == expected.len()
            && warnings.iter().zip(&expected).all(|(warning, words)| warning.contains(words));
        ensure!(are_right, "expected warnings of {expected:?}, found {warnings:?}");
    }
    Ok(())
}
