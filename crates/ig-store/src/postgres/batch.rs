//! A batch of calls that share one commit, as the arguments and result of `ig_commit`.

use std::collections::HashMap;

use ig_store_traits::{AuditHead, Charge, ChargeOutcome, Sealer, UnixMillis};

use super::executor::bytes;
use super::failure::Result;
use super::session::Session;

const COMMIT: &str = "
    SELECT * FROM ig_commit($1, $2, $3, $4, $5, $6, $7::text[]::numeric[], $8::text[]::numeric[],
                            $9, $10, $11, $12, $13, $14, $15, $16)";

pub(super) struct Call {
    pub(super) charges: Vec<Charge>,
    pub(super) now: UnixMillis,
    pub(super) seal: Option<Sealer>,
}

/// The refused charges, by call number. Numbers start at 1, like SQL arrays.
pub(super) type Refusals = HashMap<i32, ChargeOutcome>;

#[derive(Default)]
pub(super) struct Batch {
    sealers: Vec<(i32, Sealer)>,
    slot_of: HashMap<[u8; 32], usize>,
    names: Vec<Vec<u8>>,
    expiry_seconds: Vec<i64>,
    last_charges: Vec<i32>,
    times: Vec<i64>,
    slots: Vec<i32>,
    amounts: Vec<String>,
    limits: Vec<String>,
    window_ends: Vec<Option<i64>>,
}

/// Audit records sealed in advance, with the head and charge outcomes that they assume.
#[derive(Default)]
pub(super) struct Guess {
    charged: Vec<i32>,
    refused: Vec<i32>,
    head: AuditHead,
    events: Vec<Vec<u8>>,
    seals: Vec<Vec<u8>>,
    pub(super) next_head: AuditHead,
}

impl Guess {
    pub(super) fn has_records(&self) -> bool {
        !self.events.is_empty()
    }
}

pub(super) struct Answer {
    pub(super) is_applied: bool,
    /// The server's clock.
    pub(super) clock: UnixMillis,
    /// The audit head before the batch.
    pub(super) head: AuditHead,
    pub(super) refusals: Refusals,
}

impl Batch {
    pub(super) fn add(&mut self, call: Call) {
        for charge in call.charges {
            let slot = self.slot(&charge);
            self.slots.push(slot);
            self.amounts.push(charge.amount.to_string());
            self.limits.push(charge.limit.to_string());
            self.window_ends.push(charge.window_end(call.now).map(|end| end.0));
        }
        self.last_charges.push(self.slots.len() as i32);
        self.times.push(call.now.0);
        self.sealers.extend(call.seal.map(|seal| (self.times.len() as i32, seal)));
    }

    fn slot(&mut self, charge: &Charge) -> i32 {
        let expiry = charge.expires_at.map_or(i64::MAX, |time| time.0);
        let slot = *self.slot_of.entry(charge.counter).or_insert(self.names.len());
        if let Some(latest) = self.expiry_seconds.get_mut(slot) {
            *latest = expiry.max(*latest);
        } else {
            self.names.push(charge.counter.into());
            self.expiry_seconds.push(expiry);
        }
        slot as i32 + 1
    }

    pub(super) fn wants_records(&self) -> bool {
        !self.sealers.is_empty()
    }

    pub(super) fn seal(&self, head: &AuditHead, refusals: &Refusals) -> Guess {
        let mut guess = Guess { head: head.clone(), next_head: head.clone(), ..Guess::default() };
        for (number, seal) in &self.sealers {
            if refusals.contains_key(number) {
                guess.refused.push(*number);
                continue;
            }
            let position = guess.next_head.position.saturating_add(1);
            let (record, state) = seal(position, &guess.next_head.state);
            guess.charged.push(*number);
            guess.events.push(bytes(record.event));
            guess.seals.push(record.seal);
            guess.next_head = AuditHead { position, state };
        }
        guess
    }

    /// Takes the lock and reads the state. It passes an expired deadline, so nothing is changed.
    pub(super) async fn look(&self, session: &Session) -> Result<Answer> {
        self.offer(session, &Guess::default(), UnixMillis(i64::MIN)).await
    }

    /// `deadline` is by the server's clock.
    pub(super) async fn offer(
        &self,
        session: &Session,
        guess: &Guess,
        deadline: UnixMillis,
    ) -> Result<Answer> {
        let row = session
            .query_one(
                COMMIT,
                &[
                    &deadline.0,
                    &self.names,
                    &self.expiry_seconds,
                    &self.last_charges,
                    &self.times,
                    &self.slots,
                    &self.amounts,
                    &self.limits,
                    &self.window_ends,
                    &guess.charged,
                    &guess.refused,
                    &guess.head.position.cast_signed(),
                    &guess.head.state,
                    &guess.events,
                    &guess.seals,
                    &guess.next_head.state,
                ],
            )
            .await?;

        let calls: Vec<i32> = row.try_get("refused_calls")?;
        let charges: Vec<i32> = row.try_get("refused_charges")?;
        let ends: Vec<Option<i64>> = row.try_get("refused_until")?;
        let outcomes =
            charges.into_iter().zip(ends).map(|(position, resets_at)| ChargeOutcome::Exhausted {
                position: position as usize,
                resets_at: resets_at.map(UnixMillis),
            });
        Ok(Answer {
            is_applied: row.try_get("is_applied")?,
            clock: UnixMillis(row.try_get("clock")?),
            head: AuditHead {
                position: row.try_get::<_, i64>("head_position")?.cast_unsigned(),
                state: row.try_get("head_state")?,
            },
            refusals: calls.into_iter().zip(outcomes).collect(),
        })
    }
}
