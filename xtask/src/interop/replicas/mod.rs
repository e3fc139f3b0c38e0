//! Real gateways on real stores: together, killed, and cut off from their state.

mod cluster;
mod crashes;
mod losses;
mod outages;
mod released;
mod sharing;
mod tool;

use std::path::Path;

use anyhow::Result;

use self::cluster::Cluster;
use self::losses::{Database, Store};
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
    tally.record("Redis of format 1 opens whole", released::redis(igctl).await);
    tally.record("Postgres of format 1 opens whole", released::postgres(igctl, &postgres).await);
    run_losses(igctl, &postgres, tally).await
}

async fn run_losses(igctl: &Path, postgres: &Postgres, tally: &mut Tally) -> Result<()> {
    for (name, has_redis, has_postgres) in
        [("Redis", true, false), ("Postgres", false, true), ("Redis and Postgres", true, true)]
    {
        let mut redis = Redis::start()?;
        let redis_url = has_redis.then(|| redis.url());
        let postgres_url = has_postgres.then(|| postgres.new_database()).transpose()?;
        let cluster = &Cluster::new(igctl, redis_url.clone(), postgres_url.clone()).await?;
        let stranger = Cluster::new(igctl, redis_url, postgres_url.clone()).await?;

        // The audit is still empty.
        drop(cluster.start(0)?);
        let mut database = postgres_url.as_ref().map(|url| Database { server: postgres, url });
        let mut stores: Vec<&dyn Store> = Vec::new();
        if has_redis {
            stores.push(&redis);
        }
        if let Some(database) = &database {
            stores.push(database);
        }
        tally.record(&format!("{name}: another key"), losses::wrong_key(&stranger, &stores));

        if has_redis {
            lose(cluster, &mut redis, &format!("{name}: Redis"), tally).await;
        }
        if let Some(database) = &mut database {
            lose(cluster, database, &format!("{name}: Postgres"), tally).await;
        }
    }

    let forgetful = Redis::start_with(|_| vec!["--appendonly".into(), "no".into()])?;
    let cluster = Cluster::new(igctl, Some(forgetful.url()), None).await?;
    tally.record("Redis without persistence", cluster.starts_only_if_loss_is_accepted());
    Ok(())
}

async fn lose(cluster: &Cluster, store: &mut impl Store, name: &str, tally: &mut Tally) {
    let mut record = |what, outcome| tally.record(&format!("{name} {what}"), outcome);
    record("is emptied", losses::emptied(cluster, store).await);
    record("is put back in service", losses::put_back_while_serving(cluster, store).await);
    record("is put back between runs", losses::put_back_while_stopped(cluster, store).await);
}
