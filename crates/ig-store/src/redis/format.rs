//! The version of what is stored, and the encoding of its records.

use ig_store_traits::StoreError;
use redis::{RedisError, RedisResult, aio::MultiplexedConnection};
use serde::{Serialize, de::DeserializeOwned};

use super::keys;

const FORMAT: u8 = 1;

/// Marks an unused server with this release's format, and returns the format that it has.
pub(super) async fn claim(connection: &mut MultiplexedConnection) -> RedisResult<Vec<u8>> {
    // Check before writing, because a server that is out of memory refuses even a no-op write.
    let script =
        "if redis.call('EXISTS', KEYS[1]) == 0 then redis.call('SET', KEYS[1], ARGV[1]) end
                  return redis.call('GET', KEYS[1])";
    redis::cmd("EVAL").arg((script, 1, keys::FORMAT, FORMAT)).query_async(connection).await
}

pub(super) fn check(stored: &[u8]) -> Result<(), StoreError> {
    match str::from_utf8(stored).ok().and_then(|text| text.parse::<u64>().ok()) {
        Some(format) if format == u64::from(FORMAT) => Ok(()),
        Some(format) if format > u64::from(FORMAT) => Err(StoreError::new(format!(
            "the data in Redis has format {format}, and this release reads up to {FORMAT}; \
             upgrade to use it"
        ))),
        _ => Err(StoreError::new(format!(
            "the Redis key {} belongs to another program; use another database",
            keys::FORMAT
        ))),
    }
}

pub(super) fn encode(value: &impl Serialize) -> Result<Vec<u8>, StoreError> {
    postcard::to_extend(value, vec![FORMAT]).map_err(|_| StoreError::new("cannot encode a record"))
}

pub(super) fn decode<T: DeserializeOwned>(record: &[u8]) -> Result<T, StoreError> {
    let body = record.strip_prefix(&[FORMAT]);
    body.and_then(|body| postcard::from_bytes(body).ok()).ok_or_else(unreadable)
}

pub(super) fn unreadable() -> StoreError {
    StoreError::new("a record in Redis is damaged, or of a newer format").before_write()
}

pub(super) fn failure(error: RedisError) -> StoreError {
    StoreError::new(format!("Redis: {error}"))
}
