use std::{ops::Range, sync::LazyLock};

use ig_store_traits::{AppendOutcome, ScopeId, StoreError, VaultLog, VaultStore, async_trait};
use redis::Script;

use super::RedisStore;
use super::keys::{VAULT_EXPIRES_AT, VAULT_EXPIRY, VAULT_RECORDS_OF, VAULT_STARTS};

const KEYS: &[&str] = &[VAULT_RECORDS_OF, VAULT_STARTS, VAULT_EXPIRES_AT, VAULT_EXPIRY];

const PRELUDE: &str = "
    local records_of, starts, expires_at, expiry = unpack(KEYS)
    local function held(scope)
        local start = tonumber(redis.call('HGET', starts, scope) or 0)
        return start, start + redis.call('LLEN', records_of .. scope)
    end
    local function clear(scope)
        local start, finish = held(scope)
        -- A server that is out of memory lets a script write only once it has deleted something.
        redis.call('UNLINK', records_of .. scope)
        redis.call('HDEL', expires_at, scope)
        redis.call('ZREM', expiry, scope)
        if finish > start then redis.call('HSET', starts, scope, finish) end
    end
";

fn script(body: &str) -> Script {
    Script::new(&[PRELUDE, body].concat())
}

static READ: LazyLock<Script> = LazyLock::new(|| {
    script(
        "local scope, from, limit = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])
        local start, finish = held(scope)
        local skipped = math.max(0, math.min(from, finish) - start)
        local records = {}
        if limit > 0 then
            records = redis.call('LRANGE', records_of .. scope, skipped, skipped + limit - 1)
        end
        return {start, finish, redis.call('HGET', expires_at, scope), records}",
    )
});

static APPEND: LazyLock<Script> = LazyLock::new(|| {
    script(
        "local scope, keep_until = ARGV[1], ARGV[2]
        local start, finish = held(scope)
        if start ~= tonumber(ARGV[3]) or finish ~= tonumber(ARGV[4]) then return 0 end
        -- Lua's stack holds a few thousand values.
        for at = 5, #ARGV, 1000 do
            redis.call('RPUSH', records_of .. scope, unpack(ARGV, at, math.min(at + 999, #ARGV)))
        end
        local kept_until = redis.call('HGET', expires_at, scope)
        if not kept_until or tonumber(kept_until) < tonumber(keep_until) then
            redis.call('HSET', expires_at, scope, keep_until)
            redis.call('ZADD', expiry, keep_until, scope)
        end
        return 1",
    )
});

static CLEAR: LazyLock<Script> = LazyLock::new(|| script("clear(ARGV[1])"));

static SWEEP: LazyLock<Script> = LazyLock::new(|| {
    script(
        "local due = redis.call('ZRANGEBYSCORE', expiry, '-inf', ARGV[2], 'LIMIT', 0, ARGV[1])
        for _, scope in ipairs(due) do clear(scope) end
        return #due",
    )
});

#[async_trait]
impl VaultStore for RedisStore {
    async fn read(&self, scope: ScopeId, from: u64) -> Result<VaultLog, StoreError> {
        self.read_page(scope, from, u32::MAX).await
    }

    async fn read_page(
        &self,
        scope: ScopeId,
        from: u64,
        limit: u32,
    ) -> Result<VaultLog, StoreError> {
        let (start, end, expires_at, records) =
            self.link.eval_read(&READ, KEYS, (&scope, from, limit)).await?;
        Ok(VaultLog { held: start..end, records, expires_at })
    }

    async fn append(
        &self,
        scope: ScopeId,
        held: Range<u64>,
        records: Vec<Vec<u8>>,
        expires_at: i64,
    ) -> Result<AppendOutcome, StoreError> {
        let arguments = (&scope, expires_at, held.start, held.end, records);
        let is_stored = self.link.eval(&APPEND, KEYS, arguments).await?;
        Ok(if is_stored { AppendOutcome::Appended } else { AppendOutcome::Conflict })
    }

    async fn clear(&self, scope: ScopeId) -> Result<(), StoreError> {
        self.link.eval(&CLEAR, KEYS, &scope).await
    }

    async fn sweep(&self, now: i64) -> Result<(), StoreError> {
        self.sweep_with(&SWEEP, KEYS, now).await
    }
}
