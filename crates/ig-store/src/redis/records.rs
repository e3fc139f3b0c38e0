//! Each kind has a hash of its records' bytes, a hash of their exact expiries, a set of their ids in
//! order, and a set of the ids that expire, sorted by when. One more set names the kinds.

use std::sync::LazyLock;

use ig_store_traits::{RecordStore, StoreError, StoredRecord, UnixMillis, async_trait};
use redis::Script;

use super::{RedisStore, keys::RECORDS};

/// What every script starts with.
const PRELUDE: &str = "
    local kinds = KEYS[1] .. ':kinds'
    local function key(part, kind) return KEYS[1] .. ':' .. part .. ':' .. kind end
    local function row(kind, id)
        local bytes = redis.call('HGET', key('bytes', kind), id)
        return bytes and {id, bytes, redis.call('HGET', key('expires-at', kind), id)}
    end
    local function delete(kind, id)
        redis.call('HDEL', key('bytes', kind), id)
        redis.call('HDEL', key('expires-at', kind), id)
        redis.call('ZREM', key('ids', kind), id)
        redis.call('ZREM', key('expiry', kind), id)
    end
";

static READ: LazyLock<Script> = LazyLock::new(|| script("return row(ARGV[1], ARGV[2])"));

static SWAP: LazyLock<Script> = LazyLock::new(|| {
    script(
        "local kind, id, is_expected, expected, bytes, expires_at = unpack(ARGV)
        if redis.call('HGET', key('bytes', kind), id) ~= (is_expected == '1' and expected) then
            return 0
        end
        -- A server that is out of memory refuses only a script whose first write takes more.
        if bytes then redis.call('SADD', kinds, kind) end
        delete(kind, id)
        if bytes then
            redis.call('HSET', key('bytes', kind), id, bytes)
            redis.call('ZADD', key('ids', kind), 0, id)
        end
        if expires_at then
            redis.call('HSET', key('expires-at', kind), id, expires_at)
            redis.call('ZADD', key('expiry', kind), expires_at, id)
        end
        return 1",
    )
});

static LIST: LazyLock<Script> = LazyLock::new(|| {
    script(
        "local kind, limit, after = unpack(ARGV)
        local start = after and '(' .. after or '-'
        local rows = redis.call('ZRANGEBYLEX', key('ids', kind), start, '+', 'LIMIT', 0, limit)
        for at, id in ipairs(rows) do rows[at] = row(kind, id) end
        return rows",
    )
});

static COUNT: LazyLock<Script> = LazyLock::new(|| {
    script(
        "local kind, now = unpack(ARGV)
        local expired = redis.call('ZCOUNT', key('expiry', kind), '-inf', now)
        return redis.call('HLEN', key('bytes', kind)) - expired",
    )
});

static SWEEP: LazyLock<Script> = LazyLock::new(|| {
    script(
        "local batch, now = unpack(ARGV)
        local deleted = 0
        for _, kind in ipairs(redis.call('SMEMBERS', kinds)) do
            local expiry = key('expiry', kind)
            local due = redis.call('ZRANGEBYSCORE', expiry, '-inf', now, 'LIMIT', 0, batch - deleted)
            for _, id in ipairs(due) do delete(kind, id) end
            deleted = deleted + #due
        end
        return deleted",
    )
});

/// A record's id, bytes and expiry.
type Row = (String, Vec<u8>, Option<i64>);

#[async_trait]
impl RecordStore for RedisStore {
    async fn record(&self, kind: &str, id: &str) -> Result<Option<StoredRecord>, StoreError> {
        let row: Option<Row> = self.link.eval_read(&READ, &[RECORDS], (kind, id)).await?;
        Ok(row.map(|row| record(row).1))
    }

    async fn swap_record(
        &self,
        kind: &str,
        id: &str,
        expected: Option<&[u8]>,
        new: Option<StoredRecord>,
    ) -> Result<bool, StoreError> {
        let expires_at = new.as_ref().and_then(|new| new.expires_at).map(|time| time.0);
        let bytes = new.map(|new| new.bytes);
        // `None` adds no argument, so those that may be missing come last.
        let arguments =
            (kind, id, expected.is_some(), expected.unwrap_or_default(), bytes, expires_at);
        self.link.eval(&SWAP, &[RECORDS], arguments).await
    }

    async fn records(
        &self,
        kind: &str,
        after: Option<&str>,
        limit: u32,
    ) -> Result<Vec<(String, StoredRecord)>, StoreError> {
        let rows: Vec<Row> = self.link.eval_read(&LIST, &[RECORDS], (kind, limit, after)).await?;
        Ok(rows.into_iter().map(record).collect())
    }

    async fn count_records(&self, kind: &str, now: UnixMillis) -> Result<u64, StoreError> {
        self.link.eval_read(&COUNT, &[RECORDS], (kind, now.0)).await
    }

    async fn sweep_records(&self, now: UnixMillis) -> Result<(), StoreError> {
        self.sweep_with(&SWEEP, &[RECORDS], now.0).await
    }
}

fn script(body: &str) -> Script {
    Script::new(&format!("{PRELUDE}{body}"))
}

fn record((id, bytes, expires_at): Row) -> (String, StoredRecord) {
    (id, StoredRecord { bytes, expires_at: expires_at.map(UnixMillis) })
}
