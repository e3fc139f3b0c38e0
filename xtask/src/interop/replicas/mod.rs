//! Real gateways on real stores: together, killed, and cut off from their state.

mod cluster;
mod crashes;
mod outages;
mod sharing;
mod tool;

use std::path::Path;

use anyhow::Result;

use self::cluster::Cluster;
use super::{Tally, postgres::Postgres, redis::Redis};

pub(super) async fn run(igctl: &Path, tally: &mut Tally) -> Result<()> {
    let (mut redis, mut postgres) = (Redis::start()?, Postgres::start()?);
    for (name, has_redis, has_postgres) in [
        ("SQLite", false, false),
        ("Redis", true, false),
        ("Postgres", false, true),
        ("Redis and Postgres", true, true),
    ] {
        let postgres_url = has_postgres.then(|| postgres.new_database()).transpose()?;
        let cluster = &Cluster::new(igctl, has_redis.then(|| redis.url()), postgres_url).await?;
        let mut record = |what, outcome| tally.record(&format!("{name}: {what}"), outcome);

        let pair = &cluster.start_pair()?;
        record("one budget", sharing::budget(cluster, pair).await);
        record("one vault", sharing::vault(cluster, pair).await);
        record("one approval", sharing::approval(cluster, pair).await);
        record("revocation", sharing::revocation(cluster, pair).await);
        record("no sticky routing", sharing::routing(cluster, pair).await);
        if has_redis {
            record("Redis hangs and stops", outages::server(cluster, pair, &mut redis).await);
        }
        if has_postgres {
            record("Postgres hangs and stops", outages::server(cluster, pair, &mut postgres).await);
        } else {
            record("a full disk", outages::full_disk(cluster).await);
        }
        record("SIGTERM", crashes::terminated(cluster).await);
        if !(has_redis && has_postgres) {
            record("50 kills", crashes::killed(cluster).await);
        }
        if has_redis || has_postgres {
            record("no key of its own", cluster.refuses_to_start_without_a_key());
        }
        record("the audit verifies", cluster.verify_audits());
    }
    Ok(())
}
