//! Stores with one plausible mistake each, which the contract must name.

use std::ops::RangeInclusive;

use ig_store::InMemoryStore;
use ig_store::contract::{self, Violation};
use ig_store_traits::ChargeOutcome::Charged;
use ig_store_traits::{AuditHead, AuditRecord, AuditStore, Order, PinStore, Sealer, ToolChange};
use ig_store_traits::{Charge, ChargeOutcome, CounterStore, StoreError, async_trait};
use tokio::task::yield_now;

#[derive(Clone, Copy, PartialEq)]
enum Mistake {
    ChargesOneByOne,
    ChecksAndThenCharges,
    CountsInDoubles,
    SweepsInSeconds,
    SealsOutsideTheTransaction,
    CannotAppend,
    EndsNamesAtNul,
}

struct Broken(Mistake, InMemoryStore);

impl Broken {
    fn new(mistake: Mistake) -> Self {
        Self(mistake, InMemoryStore::default())
    }
}

fn failed_check(outcome: Result<(), Violation>) -> &'static str {
    outcome.unwrap_err().check()
}

#[tokio::test]
async fn broken_counters_are_found() {
    for (mistake, check) in [
        (Mistake::ChargesOneByOne, "a_charge_takes_from_all_counters_or_none"),
        (Mistake::ChecksAndThenCharges, "racing_charges_stop_at_the_limit"),
        (Mistake::CountsInDoubles, "large_amounts_are_exact"),
        (Mistake::SweepsInSeconds, "only_ended_counters_are_swept"),
    ] {
        let store = Broken::new(mistake);
        assert_eq!(failed_check(contract::counters(&store, &store).await), check);
    }
}

#[tokio::test]
async fn a_forking_chain_is_found() {
    let store = Broken::new(Mistake::SealsOutsideTheTransaction);
    let outcome = contract::audit(&store, &store).await;
    assert_eq!(failed_check(outcome), "racing_appends_do_not_fork_the_chain");
}

#[tokio::test]
async fn confused_names_are_found() {
    let store = Broken::new(Mistake::EndsNamesAtNul);
    assert_eq!(failed_check(contract::pins(&store, &store).await), "pins_keep_hostile_names_apart");
}

#[tokio::test]
async fn handles_that_share_nothing_are_found() {
    let [a, b] = [(); 2].map(|()| InMemoryStore::default());
    assert!(contract::approvals(&a, &b).await.is_err());
    assert!(contract::revocations(&a, &b).await.is_err());
    assert_eq!(
        contract::step_ups(&a, &b).await.unwrap_err().to_string(),
        "a_step_up_is_known_until_it_expires: known before its expiry: expected true, found false"
    );
}

#[tokio::test]
async fn a_failed_append_is_reported_and_its_charge_is_taken_back() {
    let store = Broken::new(Mistake::CannotAppend);
    let violation = contract::audit(&store, &store).await.unwrap_err();
    assert_eq!(violation.to_string(), "the_chain_starts_at_one: the store failed: no room");

    let once = [Charge { counter: [1; 32], amount: 1, limit: 1, window: None, expires_at: None }];
    let seal: Sealer = Box::new(|_, _| panic!("nothing is sealed"));
    assert!(store.charge_and_append(&store.1, &once, 0, seal).await.is_err());
    assert_eq!(store.1.charge(&once, 0).await.unwrap(), Charged);
}

#[async_trait]
impl CounterStore for Broken {
    async fn charge(&self, charges: &[Charge], now: i64) -> Result<ChargeOutcome, StoreError> {
        let changed =
            |change: fn(&Charge) -> Charge| charges.iter().map(change).collect::<Vec<_>>();
        match self.0 {
            Mistake::ChargesOneByOne => {
                for (position, charge) in charges.iter().enumerate() {
                    if self.1.charge(&[*charge], now).await? != Charged {
                        return Ok(ChargeOutcome::Exhausted { position, resets_at: None });
                    }
                }
                Ok(Charged)
            }
            Mistake::ChecksAndThenCharges => {
                let outcome = self.1.charge(charges, now).await?;
                if outcome != Charged {
                    return Ok(outcome);
                }
                self.1.refund(charges, now).await?;
                yield_now().await;
                self.1.charge(&changed(|it| Charge { limit: u64::MAX, ..*it }), now).await
            }
            Mistake::CountsInDoubles => {
                self.1
                    .charge(&changed(|it| Charge { limit: it.limit as f64 as u64, ..*it }), now)
                    .await
            }
            _ => self.1.charge(charges, now).await,
        }
    }

    async fn refund(&self, charges: &[Charge], charged_at: i64) -> Result<(), StoreError> {
        self.1.refund(charges, charged_at).await
    }

    async fn sweep_counters(&self, now: i64) -> Result<(), StoreError> {
        self.1
            .sweep_counters(if self.0 == Mistake::SweepsInSeconds { now * 1000 } else { now })
            .await
    }
}

#[async_trait]
impl AuditStore for Broken {
    async fn append_audit(&self, seal: Sealer) -> Result<(), StoreError> {
        if self.0 == Mistake::CannotAppend {
            return Err(StoreError::new("no room"));
        }
        let head = self.1.audit_head().await?;
        yield_now().await;
        self.1.append_audit(Box::new(move |position, _| seal(position, &head.state))).await
    }

    async fn audit_head(&self) -> Result<AuditHead, StoreError> {
        self.1.audit_head().await
    }

    async fn audit_records(
        &self,
        positions: RangeInclusive<u64>,
        order: Order,
        limit: u32,
    ) -> Result<Vec<AuditRecord>, StoreError> {
        self.1.audit_records(positions, order, limit).await
    }

    async fn trim_audit(&self, through: u64) -> Result<(), StoreError> {
        self.1.trim_audit(through).await
    }
}

#[async_trait]
impl PinStore for Broken {
    async fn observe_tools(
        &self,
        server: &str,
        tools: Vec<(String, String)>,
    ) -> Result<Vec<ToolChange>, StoreError> {
        self.1.observe_tools(server.split('\0').next().unwrap(), tools).await
    }

    async fn changed_tools(&self) -> Result<Vec<ToolChange>, StoreError> {
        self.1.changed_tools().await
    }

    async fn accept_tool(&self, server: &str, tool: &str, seen: &str) -> Result<bool, StoreError> {
        self.1.accept_tool(server, tool, seen).await
    }
}
