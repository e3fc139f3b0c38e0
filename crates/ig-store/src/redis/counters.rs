use std::sync::LazyLock;

use ig_store_traits::{Charge, ChargeOutcome, Count, CounterStore};
use ig_store_traits::{StoreError, UnixMillis, async_trait};
use redis::Script;

use super::keys::{COUNTER_EXPIRY, COUNTERS, MARK};
use super::{RedisStore, sweep::FORGET_DUE};

// Lua's numbers are doubles, so counts are passed as eight bytes and added in two halves.
static CHARGE: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "local now, writes = tonumber(ARGV[1]), {}
        -- A server that has gone back since the last poll would find a spent budget whole.
        if ARGV[2] ~= '' then
            local mark = redis.call('GET', KEYS[3]) or ''
            local history, position, standing = string.match(mark, ' (%d+) (%d+) %d+ (%d+)')
            if history ~= ARGV[2] or standing ~= '0' or tonumber(position) < tonumber(ARGV[3]) then
                return {-1, false}
            end
        end
        for at = 4, #ARGV, 5 do
            local name, amount, limit, new_end, forget_at = unpack(ARGV, at, at + 4)
            local stored = redis.call('HGET', KEYS[1], name)
            local window_end = stored and string.sub(stored, 9) or ''
            local has_ended = window_end ~= '' and tonumber(window_end) <= now
            local is_open = stored and not has_ended

            local high, low = struct.unpack('>I4I4', amount)
            if is_open then
                local used_high, used_low = struct.unpack('>I4I4', stored)
                high, low = high + used_high, low + used_low
                if low >= 2^32 then high, low = high + 1, low - 2^32 end
            else
                window_end = ''
            end
            local most_high, most_low = struct.unpack('>I4I4', limit)
            if high > most_high or (high == most_high and low > most_low) then
                return {(at - 4) / 5, window_end ~= '' and window_end}
            end

            if window_end == '' and (not is_open or new_end ~= '') then
                window_end = new_end
                if forget_at ~= '' then
                    writes[#writes + 1] = {'ZADD', KEYS[2], forget_at, name}
                elseif has_ended then
                    writes[#writes + 1] = {'ZREM', KEYS[2], name}
                end
            end
            local count = struct.pack('>I4I4', high, low)
            writes[#writes + 1] = {'HSET', KEYS[1], name, count .. window_end}
        end
        for _, write in ipairs(writes) do redis.call(unpack(write)) end",
    )
});

static REFUND: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "for at = 1, #ARGV, 3 do
            local name, amount, latest_end = unpack(ARGV, at, at + 2)
            local stored = redis.call('HGET', KEYS[1], name)
            if stored then
                local window_end = string.sub(stored, 9)
                local high, low = struct.unpack('>I4I4', stored)
                local less_high, less_low = struct.unpack('>I4I4', amount)
                high, low = high - less_high, low - less_low
                if low < 0 then high, low = high - 1, low + 2^32 end
                local is_same_window = window_end == ''
                    or tonumber(window_end) <= tonumber(latest_end)
                if high >= 0 and is_same_window then
                    redis.call('HSET', KEYS[1], name, struct.pack('>I4I4', high, low) .. window_end)
                end
            end
        end",
    )
});

#[async_trait]
impl CounterStore for RedisStore {
    async fn charge(
        &self,
        charges: &[Charge],
        now: UnixMillis,
    ) -> Result<ChargeOutcome, StoreError> {
        let rows = charges.iter().map(|charge| {
            let window_end = charge.window_end(now);
            let expiry = charge.expires_at.map(|second| second.to_millis());
            let forget_at = window_end.into_iter().chain(expiry).min();
            let amount = bytes(charge.amount);
            let limit = bytes(charge.limit);
            (&charge.counter, amount, limit, or_empty(window_end), or_empty(forget_at))
        });
        let seen = self.mirror.mark();
        let history = seen.map(|mark| mark.history.to_string()).unwrap_or_default();
        let position = seen.map_or(0, |mark| mark.position);
        let arguments = (now.0, history, position, rows.collect::<Vec<_>>());
        let refusal: Option<(i64, Option<i64>)> =
            self.link.eval(&CHARGE, &[COUNTERS, COUNTER_EXPIRY, MARK], arguments).await?;
        let Some((position, resets_at)) = refusal else { return Ok(ChargeOutcome::Charged) };
        let resets_at = resets_at.map(UnixMillis);
        match position.try_into() {
            Ok(position) => Ok(ChargeOutcome::Exhausted { position, resets_at }),
            Err(_) => Err(StoreError::loss("Redis has lost writes").before_write()),
        }
    }

    async fn refund(&self, charges: &[Charge], charged_at: UnixMillis) -> Result<(), StoreError> {
        let rows = charges.iter().map(|charge| {
            let latest_end = charge.window_end(charged_at).unwrap_or(UnixMillis::MAX);
            (&charge.counter, bytes(charge.amount), latest_end.0)
        });
        self.link.eval(&REFUND, &[COUNTERS], rows.collect::<Vec<_>>()).await
    }

    async fn count(&self, counter: [u8; 32]) -> Result<Option<Count>, StoreError> {
        let stored: Option<Vec<u8>> = self.link.read("HGET", (COUNTERS, &counter)).await?;
        let Some((used, window_end)) = stored.as_ref().and_then(|it| it.split_first_chunk()) else {
            return Ok(Some(Count::default()));
        };
        let resets_at = str::from_utf8(window_end).ok().and_then(|end| end.parse().ok());
        Ok(Some(Count { used: u64::from_be_bytes(*used), resets_at: resets_at.map(UnixMillis) }))
    }

    async fn sweep_counters(&self, now: UnixMillis) -> Result<(), StoreError> {
        self.sweep_with(&FORGET_DUE, &[COUNTER_EXPIRY, COUNTERS], now.0).await
    }
}

fn bytes(count: u64) -> Vec<u8> {
    count.to_be_bytes().into()
}

fn or_empty(time: Option<UnixMillis>) -> String {
    time.map(|time| time.0.to_string()).unwrap_or_default()
}
