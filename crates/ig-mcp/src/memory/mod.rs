//! A bound on the memory that large replies take together.
//!
//! A reader takes [`Room`] from the [`ReplyAllowance`] once a message has passed [`LARGE_BYTES`].
//! While there is none it stops reading, which makes the server wait. The room stays with the reply
//! until that has been passed on.

mod allowance;
mod intake;
mod pace;
mod pool;

pub use allowance::{LARGE_BYTES, ReplyAllowance};
pub use intake::Intake;
pub use pace::{Pace, TooSlow};
pub use pool::{Claimant, Room};
