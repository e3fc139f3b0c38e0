#![doc = include_str!("../README.md")]

mod approval;
mod audit;
mod count;
mod counter;
mod error;
mod ledger;
mod mark;
mod memory;
mod page;
mod pin;
mod record;
mod revocation;
mod step_up;
mod time;
mod vault;

pub use approval::{ApprovalState, ApprovalStore, StoredApproval};
pub use async_trait::async_trait;
pub use audit::{AuditHead, AuditRecord, AuditStore, Order, Sealer};
pub use count::Count;
pub use counter::{Charge, ChargeOutcome, CounterStore};
pub use error::StoreError;
pub use ledger::{Ledger, charge_then_append};
pub use mark::{KnownTimes, Mark, MarkStore, Standing};
pub use memory::{AppendOutcome, MemoryBackend, NewRecord};
pub use page::Page;
pub use pin::{PinStore, ToolChange};
pub use record::{MAX_RECORD_ID_LEN, RecordStore, StoredRecord};
pub use revocation::{KillSwitch, Obstacle, Revocation, RevocationStore, Target};
pub use step_up::StepUpStore;
pub use time::{UnixMillis, UnixSeconds};
pub use vault::{ScopeId, VaultLog, VaultStore};
