use std::sync::{Arc, LazyLock};

use ig_store_traits::{KillSwitch, Obstacle, Page, Revocation, RevocationStore, Target};
use ig_store_traits::{MarkStore, StoreError, UnixSeconds, async_trait};
use redis::{Script, ToRedisArgs};

use super::RedisStore;
use super::format::{decode, encode};
use super::keys::{REVOCATIONS, REVOCATIONS_OF, REVOKED, SWITCHES, SWITCHES_STAMP};
use super::revocation_records::{revocation, stamp, target};
use crate::target_columns::columns;

static REVOKE: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "-- A deletion first lets a server that is out of memory take the revocation all the same.
        redis.call('SREM', KEYS[1], '')
        if redis.call('SADD', KEYS[1], ARGV[1]) == 1 then
            for at = 2, #KEYS do redis.call('RPUSH', KEYS[at], ARGV[2]) end
        end",
    )
});

/// Sets a kill switch, or releases it if no record is given.
static SET_SWITCH: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "local stamp, target, record = unpack(ARGV)
        -- Deleting first lets a server that is out of memory take the switch all the same.
        redis.call('HDEL', KEYS[1], target)
        if record then redis.call('HSET', KEYS[1], target, record) end
        redis.call('SET', KEYS[2], stamp)",
    )
});

#[async_trait]
impl RevocationStore for RedisStore {
    async fn revoke(&self, revocation: Revocation) -> Result<(), StoreError> {
        let Revocation { id, tenant, reason, revoked_at } = revocation;
        let record = encode(&(stamp()?, &id, &tenant, reason, revoked_at.0))?;
        let own_list = tenant.as_deref().map(list_of);
        let keys: Vec<_> = [REVOKED, REVOCATIONS].into_iter().chain(own_list.as_deref()).collect();
        self.change_obstacles(&REVOKE, &keys, (encode(&(id, tenant))?, record)).await
    }

    async fn revocations(
        &self,
        tenant: Option<&str>,
        page: Page,
    ) -> Result<Vec<Revocation>, StoreError> {
        let Some(more) = page.limit.checked_sub(1) else { return Ok(Vec::new()) };
        let newest = -1 - i64::from(page.offset);
        let range = (tenant.map_or(REVOCATIONS.into(), list_of), newest - i64::from(more), newest);
        let records: Vec<Vec<u8>> = self.link.read("LRANGE", range).await?;
        records.iter().rev().map(|record| revocation(record)).collect()
    }

    async fn engage(&self, switch: KillSwitch) -> Result<(), StoreError> {
        let KillSwitch { target, reason, set_at, set_by } = switch;
        self.set_switch(target, Some(encode(&(reason, set_at.0, set_by))?)).await
    }

    async fn release(&self, target: Target) -> Result<(), StoreError> {
        self.set_switch(target, None).await
    }

    async fn kill_switches(&self) -> Result<Vec<KillSwitch>, StoreError> {
        let mut rows: Vec<(Vec<u8>, Vec<u8>)> = self.link.read("HGETALL", SWITCHES).await?;
        rows.sort_by_cached_key(|(name, _)| decode::<(String, String)>(name).ok());
        let switch = |(name, record): &(Vec<u8>, Vec<u8>)| {
            let (reason, set_at, set_by) = decode(record)?;
            Ok(KillSwitch { target: target(name)?, reason, set_at: UnixSeconds(set_at), set_by })
        };
        rows.iter().map(switch).collect()
    }

    fn marks(self: Arc<Self>) -> Option<Arc<dyn MarkStore>> {
        Some(self)
    }

    async fn obstacle(
        &self,
        tenant: &str,
        agent: &str,
        ids: &[String],
    ) -> Result<Option<Obstacle>, StoreError> {
        self.mirror.obstacle(tenant, agent, ids).await
    }
}

impl RedisStore {
    async fn set_switch(&self, target: Target, record: Option<Vec<u8>>) -> Result<(), StoreError> {
        let arguments = (&stamp()?, encode(&columns(target))?, record);
        self.change_obstacles(&SET_SWITCH, &[SWITCHES, SWITCHES_STAMP], arguments).await
    }

    async fn change_obstacles(
        &self,
        script: &'static Script,
        keys: &[&str],
        arguments: impl ToRedisArgs,
    ) -> Result<(), StoreError> {
        let outcome = self.link.eval(script, keys, arguments).await;
        self.mirror.invalidate();
        outcome
    }
}

fn list_of(tenant: &str) -> String {
    [REVOCATIONS_OF, tenant].concat()
}
