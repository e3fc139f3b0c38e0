//! Recovery: accepts that writes were lost, so that the gateways serve again.

use std::{path::PathBuf, time::Duration};

use ig_core::{KeyRing, system};
use ig_store_traits::{StoreError, UnixMillis, UnixSeconds};
use tokio::time::sleep;

use super::{StateError, checks::holds_key_of};
use crate::audit::Audit;
use crate::watch::{self, Contents, WatchedStore};
use crate::{Stores, disk, time};

/// How long a running gateway takes to notice that its files were replaced, and to say so.
const TIME_TO_NOTICE: Duration = Duration::from_millis(600);

/// How long a gateway takes to notice a recovery and to check its tools against their pins. By
/// then, the second that serves as the cut-off for tokens has passed too.
const TIME_TO_RESUME: Duration = Duration::from_millis(1500);

/// What becomes of the tokens and JWTs that were issued before a recovery.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(clippy::exhaustive_enums, reason = "tokens either end or do not")]
pub enum EarlierTokens {
    /// They are refused from now on.
    End,
    /// As `End`, even if the state has seen a later time than the clock now shows.
    EndTrustingClock,
    /// They stay valid, including those whose revocation was lost.
    Keep,
}

/// What a recovery found and did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Recovery {
    /// A sentence for each store that had lost writes, or whose cut-off for tokens was in the
    /// future. If it is empty, nothing was changed.
    pub findings: Vec<String>,
    /// A sentence for each kind of state that may be missing.
    pub may_be_lost: Vec<&'static str>,
    /// The new names of files that could not be used.
    pub set_aside: Vec<PathBuf>,
}

struct Finding<'a> {
    store: &'a WatchedStore,
    problem: String,
    /// Whether the store lost writes. If not, only its cut-off for tokens is wrong.
    is_loss: bool,
}

impl Stores {
    /// If the stores have lost writes, accepts what they now hold and records the gap in the audit
    /// log. By the time it returns, running gateways serve again and new tokens work.
    ///
    /// # Errors
    ///
    /// Fails with [`StateError::WrongKey`] or [`StateError::ClockBehind`], or if a store cannot be
    /// read or written.
    pub async fn recover(
        &self,
        keys: &KeyRing,
        tokens: EarlierTokens,
    ) -> Result<Recovery, StateError> {
        let audit = Audit::new(keys, self);
        let mut findings = self.find_problems(keys, &audit, tokens).await?;
        if findings.is_empty() {
            sleep(TIME_TO_NOTICE).await;
            findings = self.find_problems(keys, &audit, tokens).await?;
        }
        let mut recovery = describe(&findings);
        if findings.is_empty() {
            // A store without a mark has nowhere to keep a recovery.
            audit.check_anchor().await?;
            return Ok(recovery);
        }

        if tokens == EarlierTokens::End {
            self.check_clock().await?;
        }
        if let Some(file) = self.file.clone()
            && findings.iter().any(|finding| finding.is_loss && finding.store.contents.audit)
        {
            let salvaged = disk::blocking(move || Ok(file.salvage())).await;
            recovery.set_aside = salvaged.map_err(StoreError::new)??;
        }
        let ended_before = match tokens {
            EarlierTokens::End | EarlierTokens::EndTrustingClock => next_second(),
            EarlierTokens::Keep => UnixSeconds(0),
        };
        let fate = if tokens == EarlierTokens::Keep { "kept" } else { "ended" };
        let cause = recovery.findings.join("; ");
        audit.record_gap(&format!("{cause}; earlier tokens were {fate}")).await?;

        // The gateways resume once the lost stores are recovered, so those are recovered last.
        let key_id = watch::key_id(keys.current());
        let is_lost = |store| findings.iter().any(|finding| std::ptr::eq(finding.store, store));
        for store in self.watch.stores().iter().filter(|store| !is_lost(*store)) {
            let end_tokens = store.advance(key_id, |mark| {
                mark.decisions = mark.decisions.saturating_add(1);
                mark.ended_before = mark.ended_before.max(ended_before);
            });
            end_tokens.await?;
        }
        for finding in &findings {
            finding.store.recover(key_id, ended_before).await?;
        }
        sleep(TIME_TO_RESUME).await;
        Ok(recovery)
    }

    /// Fails if tokens may have been issued at a later time than the clock shows.
    async fn check_clock(&self) -> Result<(), StateError> {
        for store in self.watch.stores() {
            let reading = store.read().await?;
            // The other times in a mark are readings of a clock that may have been ahead.
            let counted = reading.stored.iter().chain(&reading.known).map(|it| it.times.counted);
            if let Some(counted) = counted.max()
                && counted.0 / 1000 >= next_second().0
            {
                return Err(StateError::ClockBehind(time::rfc_3339(counted).unwrap_or_default()));
            }
        }
        Ok(())
    }

    async fn find_problems(
        &self,
        keys: &KeyRing,
        audit: &Audit,
        tokens: EarlierTokens,
    ) -> Result<Vec<Finding<'_>>, StateError> {
        let mut findings = Vec::new();
        for store in self.watch.stores() {
            let reading = store.read().await?;
            // A process with another key may have been the first to find the store empty.
            match holds_key_of(keys, reading.stored).max(holds_key_of(keys, reading.known)) {
                Some(false) if !store.contents.is_budgets_alone() => {
                    return Err(StateError::WrongKey);
                }
                None if store.contents.audit => self.check_key_of_audit(keys).await?,
                _ => {}
            }
            let mut problem = reading.loss.clone();
            if problem.is_none() {
                store.accept(&reading).await?;
                if store.contents.audit && audit.lost_anchor().await?.is_some() {
                    problem = Some("its latest audit records are gone".into());
                }
            }
            let is_loss = problem.is_some();
            let cut_offs = reading.stored.iter().chain(&reading.known).map(|it| it.ended_before);
            let cut_off = cut_offs.max().unwrap_or_default();
            if !is_loss && tokens != EarlierTokens::Keep && cut_off > next_second() {
                let until = time::rfc_3339(UnixMillis(cut_off.0.saturating_mul(1000)));
                let until = until.unwrap_or_default();
                problem = Some(format!("it refused new tokens until {until}"));
            }
            findings.extend(problem.map(|problem| Finding { store, problem, is_loss }));
        }
        Ok(findings)
    }
}

fn next_second() -> UnixSeconds {
    UnixSeconds(system::unix_seconds().saturating_add(1))
}

fn describe(findings: &[Finding<'_>]) -> Recovery {
    let mut recovery = Recovery::default();
    for Finding { store, problem, is_loss } in findings {
        recovery.findings.push(format!("{}: {problem}", store.name));
        if !is_loss {
            continue;
        }
        let Contents { budgets, decisions, audit } = store.contents;
        if decisions {
            recovery.may_be_lost.extend([
                "Kill switches. There is no record of which were engaged, so engage them again.",
                "Revocations.",
                "Approvals and step-ups. An approval that was already used may be usable again.",
                "Placeholders' values. Those that are gone no longer restore.",
                "Pinned tool definitions. A tool whose pin is gone is trusted as it is now.",
                "Logins to servers, sign-ins and the list of tokens.",
            ]);
        }
        if budgets {
            recovery.may_be_lost.push("What tokens had spent of their budgets.");
        }
        if audit {
            recovery.may_be_lost.push("Audit records.");
        }
    }
    recovery
}
