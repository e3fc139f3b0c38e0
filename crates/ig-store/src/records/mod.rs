//! Typed, encrypted records in any [`RecordStore`](ig_store_traits::RecordStore).

mod cipher;
mod typed;

pub use typed::{RecordKeeper, Records, Versioned};
