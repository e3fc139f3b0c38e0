//! A bound on the memory that large replies take together.
//!
//! Once a message exceeds [`LARGE_BYTES`], its reader takes a reservation, called a [`Room`], from
//! the [`ReplyAllowance`]. While no memory is free it stops reading, which makes the server wait.
//! The reservation is held until the reply has been passed on.

mod allowance;
mod intake;
mod pace;
mod pool;

pub use allowance::{LARGE_BYTES, ReplyAllowance};
pub use intake::Intake;
pub use pace::{Pace, TooSlow};
pub use pool::{Claimant, Room};
