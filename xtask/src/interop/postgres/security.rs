//! Whom the store trusts, and what its errors give away.

use anyhow::{Context, Result, ensure};
use ig_store::PostgresStore;
use ig_store_traits::RevocationStore;

use super::{PASSWORD, Postgres, checks::revocation};
use crate::interop::{certificates::Certificates, no_faults};

pub(super) async fn tls(server: &Postgres) -> Result<()> {
    let url = server.new_database()?;
    for user in ["certified", "challenged"] {
        server.sql(&url, &format!("CREATE USER {user} SUPERUSER PASSWORD '{PASSWORD}'"))?;
    }
    let (own, stranger) = (&server.certificates, Certificates::new()?);
    let trusted = format!("sslrootcert={}", own.authority().display());
    let untrusted = format!("sslrootcert={}", stranger.authority().display());
    let identity =
        format!("sslcert={}&sslkey={}", own.certificate().display(), own.key().display());
    let misnamed = format!("{}?hostaddr=127.0.0.1", url.replace("127.0.0.1", "localhost"));

    let mut faults = Vec::new();
    for (url, refusal) in [
        (format!("{url}?sslmode=verify-full&{trusted}"), None),
        (format!("{url}?{trusted}&user=challenged&channel_binding=require"), None),
        (format!("{url}?{trusted}&user=certified&{identity}"), None),
        (format!("{url}?sslmode=prefer&user=certified&{identity}"), None),
        (format!("{misnamed}&sslmode=verify-ca&{trusted}"), None),
        (format!("{url}?{trusted}&user=certified"), Some("client certificate")),
        (format!("{misnamed}&sslmode=verify-full&{trusted}"), Some("not valid for name")),
        (format!("{url}?sslmode=verify-ca&{untrusted}"), Some("invalid peer certificate")),
        (format!("{url}?sslmode=require"), Some("invalid peer certificate")),
    ] {
        match (PostgresStore::connect(&url).await, refusal) {
            (Ok(_), None) => {}
            (Err(error), Some(reason)) if error.to_string().contains(reason) => {}
            (outcome, _) => faults.push(format!("{url}: {outcome:?}")),
        }
    }
    no_faults(&faults)
}

pub(super) async fn errors(server: &Postgres) -> Result<()> {
    let url = server.new_database()?;
    let wrong = PostgresStore::connect(&url.replace(PASSWORD, "hunter2")).await;
    let error = format!("{:?}", wrong.err().context("a wrong password was accepted")?);
    ensure!(error.contains("password authentication") && !error.contains("hunter2"), "{error}");

    let store = PostgresStore::connect(&url).await?;
    ensure!(!format!("{store:?}").contains(PASSWORD));
    // The server's own message for this quotes the id.
    let check = "ALTER TABLE ig_revocations ADD CHECK (encode(id, 'escape')::integer > 0)";
    server.sql(&url, check)?;
    let refused = store.revoke(revocation("private")).await;
    let error = format!("{:?}", refused.err().context("the check did not apply")?);
    ensure!(error.contains("22P02") && !error.contains("private"), "{error}");
    Ok(())
}
