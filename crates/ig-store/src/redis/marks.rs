use std::sync::LazyLock;
use std::time::Duration;

use ig_store_traits::{Mark, MarkStore, StoreError, async_trait};
use redis::{InfoDict, Script};
use tokio::time::sleep;

use super::{RedisStore, keys::MARK, link::Link, settings::Persistence};

/// With `appendfsync everysec`, a write starts to sync within this time: one second plus one tick
/// of the server's timer.
const UNTIL_SYNC_BEGINS: Duration = Duration::from_millis(1150);

const SYNC_POLL_INTERVAL: Duration = Duration::from_millis(20);
const SYNC_POLLS: usize = 100;

static REPLACE: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "if (redis.call('GET', KEYS[1]) or '') ~= ARGV[1] then return 0 end
        -- Deleting first lets a server that is out of memory take the mark all the same.
        redis.call('DEL', KEYS[1])
        redis.call('SET', KEYS[1], ARGV[2])
        return 1",
    )
});

#[async_trait]
impl MarkStore for RedisStore {
    async fn mark(&self) -> Result<Option<Mark>, StoreError> {
        self.mirror.fresh_mark().await
    }

    fn recent_mark(&self) -> Option<Mark> {
        self.mirror.mark()
    }

    async fn replace_mark(&self, expected: Option<Mark>, new: Mark) -> Result<bool, StoreError> {
        let expected = expected.as_ref().map(Mark::to_string).unwrap_or_default();
        let is_stored = self.link.eval(&REPLACE, &[MARK], (expected, new.to_string())).await?;
        self.mirror.fresh_mark().await.map_err(StoreError::after_write)?;
        Ok(is_stored)
    }

    async fn sync(&self) -> Result<(), StoreError> {
        match self.link.settings().await?.persistence {
            Persistence::EverySecond => {
                self.background.spawner().run_while_awaited(next_sync(self.link.clone())).await
            }
            // The write is already synced, or there is no way to know when it will be.
            Persistence::EveryWrite | Persistence::Unsynced | Persistence::Off => Ok(()),
        }
    }
}

/// Waits for the server's next sync. A client cannot force one, and `WAITAOF` would block the
/// shared connection.
async fn next_sync(link: Link) -> Result<(), StoreError> {
    sleep(UNTIL_SYNC_BEGINS).await;
    if !link.settings().await?.answers_info {
        return Ok(());
    }
    for _ in 0..SYNC_POLLS {
        let info: InfoDict = link.command("INFO", "persistence").await?;
        if info.get::<u64>("aof_pending_bio_fsync").is_none_or(|pending| pending == 0) {
            return Ok(());
        }
        sleep(SYNC_POLL_INTERVAL).await;
    }
    Err(StoreError::new("Redis has not finished syncing its append-only file"))
}
