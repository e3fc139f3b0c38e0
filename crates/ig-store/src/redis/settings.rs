//! Checks whether a server is configured to keep its data.

use ig_store_traits::StoreError;
use redis::{InfoDict, aio::MultiplexedConnection};

use super::format::failure;

#[derive(Clone)]
pub(super) struct Settings {
    /// A sentence for each setting that might break the guarantees.
    pub(super) warnings: Vec<String>,
    pub(super) persistence: Persistence,
    pub(super) answers_info: bool,
}

/// When the server puts a write on disk.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Persistence {
    EveryWrite,
    /// The default, which is assumed if the server does not report its setting.
    EverySecond,
    /// When the operating system chooses to.
    Unsynced,
    /// Only in a snapshot, if at all.
    Off,
}

/// Refuses a server that would break the guarantees.
pub(super) async fn check(connection: &mut MultiplexedConnection) -> Result<Settings, StoreError> {
    let info = match redis::cmd("INFO").query_async(connection).await {
        Ok(info) => info,
        // Hosted servers hide some commands.
        Err(error) if error.code().is_some() => InfoDict::new(""),
        Err(error) => return Err(failure(error)),
    };
    let mut read_fsync = redis::cmd("CONFIG");
    let fsync = read_fsync.arg(("GET", "appendfsync")).query_async(connection).await;
    let fsync = fsync.ok().map(|(_name, value): (String, String)| value);
    let warnings = assess(&info, fsync.as_deref()).map_err(StoreError::new)?;
    let persistence = match (info.get::<u64>("aof_enabled"), fsync.as_deref()) {
        (Some(0), _) => Persistence::Off,
        (_, Some("always")) => Persistence::EveryWrite,
        (_, Some("no")) => Persistence::Unsynced,
        _ => Persistence::EverySecond,
    };
    Ok(Settings { warnings, persistence, answers_info: !info.is_empty() })
}

fn assess(info: &InfoDict, fsync: Option<&str>) -> Result<Vec<String>, String> {
    let number = |name| info.get::<u64>(name);
    if number("cluster_enabled") == Some(1) {
        return Err("Redis Cluster is not supported; use a single primary".into());
    }
    if info.get::<String>("role").as_deref() == Some("slave") {
        return Err("this Redis server is a replica; connect to its primary".into());
    }

    let mut warnings = Vec::new();
    match info.get::<String>("maxmemory_policy") {
        // The volatile policies evict only keys with a TTL, and this store's keys have none.
        Some(policy) if policy == "noeviction" || policy.starts_with("volatile-") => {}
        Some(policy) => {
            let danger = "can evict budgets, revocations and the vault; set it to noeviction";
            if number("maxmemory") != Some(0) {
                return Err(format!("Redis's maxmemory-policy {policy} {danger}"));
            }
            warnings
                .push(format!("once maxmemory is set, Redis's maxmemory-policy {policy} {danger}"));
        }
        None => warnings.push(
            "Redis does not report its maxmemory-policy; make sure that it is noeviction".into(),
        ),
    }
    let persistence = match (number("aof_enabled"), fsync) {
        (None, _) => Some("Redis does not report whether appendonly is on; make sure that it is"),
        (Some(0), _) => Some(
            "Redis has appendonly off, so its restart can lose budgets, revocations and the \
             vault; set appendonly yes",
        ),
        (_, Some("no")) => Some(
            "Redis has appendfsync no, so a power cut can lose many seconds of writes; \
             set it to everysec or always",
        ),
        _ => None,
    };
    warnings.extend(persistence.map(String::from));
    if number("connected_slaves").is_some_and(|replicas| replicas > 0) {
        warnings.push("Redis replicates after it answers, so a failover can lose writes".into());
    }
    Ok(warnings)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Assesses a well-configured server, with `lines` overriding its `INFO` output.
    fn assess_with(lines: &str, fsync: &str) -> Result<Vec<String>, String> {
        let sound = "role:master\nmaxmemory:9\nmaxmemory_policy:noeviction\naof_enabled:1";
        assess(&InfoDict::new(&format!("{sound}\n{lines}")), Some(fsync))
    }

    #[test]
    fn a_server_that_cannot_keep_the_state_is_refused() {
        for (lines, reason) in [
            ("cluster_enabled:1", "Cluster"),
            ("role:slave", "replica"),
            ("maxmemory_policy:allkeys-lfu", "allkeys-lfu"),
            ("maxmemory_policy:unheard-of", "unheard-of"),
        ] {
            assert!(assess_with(lines, "always").unwrap_err().contains(reason), "{lines}");
        }
    }

    #[test]
    fn each_risk_has_one_warning() {
        assert_eq!(assess_with("maxmemory_policy:volatile-lru", "everysec"), Ok(vec![]));
        for (lines, fsync, risk) in [
            ("maxmemory:0\nmaxmemory_policy:allkeys-lru", "always", "once maxmemory is set"),
            ("aof_enabled:0", "no", "appendonly off"),
            ("", "no", "appendfsync no"),
            ("connected_slaves:2", "always", "failover"),
        ] {
            let warnings = assess_with(lines, fsync).unwrap();
            assert!(matches!(&warnings[..], [only] if only.contains(risk)), "{warnings:?}");
        }
    }
}
