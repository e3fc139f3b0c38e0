use std::{fmt, str::FromStr};

use crate::{StoreError, UnixMillis, UnixSeconds, async_trait};

const FORMAT: &str = "1";

/// Stores one [`Mark`] together with the rest of the state, so that data loss can be detected.
///
/// Whatever loses the state also loses the mark. The gateway keeps a copy of the mark outside the
/// store, and compares the two to detect that the store was emptied, replaced or restored from a
/// backup. A store offers this trait through
/// [`RevocationStore::marks`](crate::RevocationStore::marks).
///
/// # Errors
///
/// A method fails only when the store cannot answer.
/// If the state is gone or was replaced, the error is a [loss](StoreError::loss).
///
/// # Examples
///
/// ```
/// use ig_store_traits::{Mark, MarkStore};
///
/// # pollster::block_on(async {
/// # let folder = tempfile::tempdir().map_err(ig_store_traits::StoreError::new)?;
/// # let store = ig_store::SqliteStore::open(folder.path().join("state.db"))?;
/// let mut mark = Mark::default();
/// mark.position = 1;
/// assert!(store.replace_mark(None, mark).await?);
/// store.sync().await?;
/// assert_eq!(store.mark().await?, Some(mark));
/// # Ok::<(), ig_store_traits::StoreError>(()) }).unwrap();
/// ```
#[async_trait]
pub trait MarkStore: Send + Sync {
    /// The mark as it is now. `None` if none was ever stored.
    async fn mark(&self) -> Result<Option<Mark>, StoreError>;

    /// Returns this handle's cached copy of the mark. It is read on every call, so it must not
    /// block.
    ///
    /// It is at least as new as what [`mark`](Self::mark), [`replace_mark`](Self::replace_mark) and
    /// [`obstacle`](crate::RevocationStore::obstacle) last saw or stored.
    fn recent_mark(&self) -> Option<Mark>;

    /// Stores `new`, if the mark is `expected`. Returns whether it did.
    ///
    /// # Atomicity
    ///
    /// The comparison and the write must be atomic, or the mark could go backwards.
    async fn replace_mark(&self, expected: Option<Mark>, new: Mark) -> Result<bool, StoreError>;

    /// Returns once the mark, and everything stored before it, would survive a power failure.
    async fn sync(&self) -> Result<(), StoreError>;

    /// Reopens the state after another process has recovered it. Only a store that holds a
    /// resource, such as an open file, needs to implement this.
    async fn reopen(&self) -> Result<(), StoreError> {
        Ok(())
    }
}

/// A version stamp for a store's contents: which history they belong to, and how recent they are.
///
/// Store it in its text form, which is one line that starts with a format version.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mark {
    /// A random number, chosen when the store is first used and at each recovery.
    pub history: u64,
    /// A counter that increases with each decision, and about once a second while calls are served.
    pub position: u64,
    /// The number of decisions, such as revocations, in this history. Unlike `position`, it is not
    /// advanced by other traffic, so later calls cannot hide a lost decision.
    pub decisions: u64,
    /// Whether the store may be used.
    pub standing: Standing,
    /// When the last recovery was, or zero. A later one has a higher value.
    pub recovered_at: UnixMillis,
    /// Credentials issued before this time are invalid. Zero if there is no such cutoff.
    pub ended_before: UnixSeconds,
    /// Identifies the master key of the last writer. Zero if that is not known.
    pub key_id: u64,
    /// Clock readings that the gateways have recorded.
    pub times: KnownTimes,
}

/// Whether a store may be used. The discriminants are the values to store.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Standing {
    /// No loss is known.
    #[default]
    Sound = 0,
    /// A gateway found that it has lost writes.
    Lost = 1,
    /// The store is a backup, so it lacks any later writes.
    Backup = 2,
}

/// Recorded readings of the system clock, which may have been set wrongly. Zero means no reading.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct KnownTimes {
    /// A time that has certainly passed, because running gateways measured the time up to it.
    pub counted: UnixMillis,
    /// A recent reading that is not trusted yet, because the clock has not agreed with it for long.
    pub sighted: UnixMillis,
    /// A reading that the clock has since agreed with for a long time.
    pub settled: UnixMillis,
}

impl fmt::Display for Mark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { history, position, decisions, standing, key_id, times, .. } = self;
        write!(f, "{FORMAT} {history} {position} {decisions} {} ", *standing as u8)?;
        write!(f, "{} {} {key_id} ", self.recovered_at.0, self.ended_before.0)?;
        write!(f, "{} {} {}", times.counted.0, times.sighted.0, times.settled.0)
    }
}

impl FromStr for Mark {
    type Err = StoreError;

    fn from_str(text: &str) -> Result<Self, StoreError> {
        parse(text).ok_or_else(|| StoreError::new("the mark is damaged, or of a newer format"))
    }
}

fn parse(text: &str) -> Option<Mark> {
    let mut words = text.strip_prefix(FORMAT)?.strip_prefix(' ')?.split(' ');
    let mark = Mark {
        history: words.next()?.parse().ok()?,
        position: words.next()?.parse().ok()?,
        decisions: words.next()?.parse().ok()?,
        standing: match words.next()? {
            "0" => Standing::Sound,
            "1" => Standing::Lost,
            "2" => Standing::Backup,
            _ => return None,
        },
        recovered_at: UnixMillis(words.next()?.parse().ok()?),
        ended_before: UnixSeconds(words.next()?.parse().ok()?),
        key_id: words.next()?.parse().ok()?,
        times: KnownTimes {
            counted: UnixMillis(words.next()?.parse().ok()?),
            sighted: UnixMillis(words.next()?.parse().ok()?),
            settled: UnixMillis(words.next()?.parse().ok()?),
        },
    };
    words.next().is_none().then_some(mark)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn format_1_is_read_and_written_and_nothing_else_is() {
        let text = "1 11 12 13 2 14 15 16 17 18 19";
        let mark = Mark {
            history: 11,
            position: 12,
            decisions: 13,
            standing: Standing::Backup,
            recovered_at: UnixMillis(14),
            ended_before: UnixSeconds(15),
            key_id: 16,
            times: KnownTimes {
                counted: UnixMillis(17),
                sighted: UnixMillis(18),
                settled: UnixMillis(19),
            },
        };
        assert_eq!(text.parse::<Mark>().ok(), Some(mark));
        assert_eq!(mark.to_string(), text);
        for other in
            ["", "1 11", &format!("2{}", text.trim_start_matches('1')), &format!("{text} 0")]
        {
            assert!(other.parse::<Mark>().is_err(), "{other}");
        }
    }
}
