//! The store behind a real PgBouncer.

use std::env;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use ig_store::{PostgresStore, contract};

use super::{PASSWORD, Postgres, wait_until};
use crate::interop::process::KillOnDrop;

pub(super) async fn modes(server: &Postgres) -> Result<()> {
    for settings in [
        "pool_mode = transaction",
        "pool_mode = transaction\ndefault_pool_size = 1",
        "pool_mode = transaction\nserver_round_robin = 1\nmin_pool_size = 2",
        "pool_mode = statement",
    ] {
        let (_pooler, url) = start(server, settings)?;
        let error = PostgresStore::connect(&url).await.err().context("it was accepted");
        let error = error.context(settings)?.to_string();
        ensure!(error.contains("pool_mode = session"), "{settings}: {error}");
        require_no_timeout(server, &url)?;
    }

    let (_pooler, url) = start(server, "pool_mode = session")?;
    let first = PostgresStore::connect(&url).await?;
    let second = PostgresStore::connect(&url).await?;
    contract::all(&first, &second).await?;
    drop(first);
    require_no_timeout(server, &url)
}

/// Checks what the pooler's other clients get.
fn require_no_timeout(server: &Postgres, url: &str) -> Result<()> {
    let timeout = server.sql(url, "SHOW statement_timeout")?;
    ensure!(timeout == "0", "another client has a statement_timeout of {timeout}");
    Ok(())
}

/// Returns the pooler, and the URL of an empty database behind it.
fn start(server: &Postgres, settings: &str) -> Result<(KillOnDrop, String)> {
    let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port();
    let file = format!(
        "[databases]\n* = host=127.0.0.1 port={}\n\
         [pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n\
         auth_type = plain\nauth_file = users\n{settings}\n",
        server.port
    );
    server.write("pgbouncer.ini", file)?;
    server.write("users", format!("\"postgres\" \"{PASSWORD}\"\n"))?;
    let mut pooler = server.program(find_program()?);
    let pooler = KillOnDrop(pooler.arg("pgbouncer.ini").stderr(Stdio::null()).spawn()?);
    wait_until(|| Ok(TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_ok()))?;
    let url = server.new_database()?.replace(&format!(":{}/", server.port), &format!(":{port}/"));
    Ok((pooler, url))
}

/// Debian puts it in a folder that is only on root's `PATH`.
fn find_program() -> Result<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = env::split_paths(&path).chain(["/usr/sbin".into()]);
    let found = folders.map(|folder| folder.join("pgbouncer")).find(|file| file.is_file());
    found.context("pgbouncer is not installed")
}
