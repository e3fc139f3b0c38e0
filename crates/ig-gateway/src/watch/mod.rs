//! Notices a store that was emptied, replaced or put back from a copy.
//!
//! Each store holds a [`Mark`](ig_store_traits::Mark) that only moves forward. It is also
//! remembered in a witness file and in this process. If a store's mark is behind either of those,
//! the store has lost writes. They may include revocations, so nothing is served from it until
//! `igctl recover`.

mod loss;
mod store;
mod watcher;
mod witness;

pub(crate) use store::{Contents, WatchedStore};
pub(crate) use watcher::{ENDED, LOST, Watch, explain, key_id};
pub(crate) use witness::Witness;
