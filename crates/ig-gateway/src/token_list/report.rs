//! The listed tokens as the admin API shows them: whether each still works, and what it has left.

use std::cmp::Reverse;

use ig_capability::{Quota, QuotaKind, Token};
use ig_client::{Budget, BudgetKind, ListedToken, TokenPage, TokenQuery, TokenStatus};
use ig_core::base64url;
use ig_guard::steps::revocation_ids;
use ig_store_traits::{Obstacle, StoreError, UnixMillis, UnixSeconds};

use super::entry::{Entry, entry_id};
use super::list::TokenList;
use crate::time;

const BATCH: usize = 200;

/// How many entries one request looks at, however few of them match.
const MAX_SCANNED: usize = 20_000;

impl TokenList {
    /// Up to `limit` tokens that match, newest first.
    pub(crate) async fn page(
        &self,
        query: &TokenQuery,
        limit: usize,
    ) -> Result<TokenPage, StoreError> {
        let mut page = self.scan(query, limit).await?;
        // The store orders them only to the second.
        page.tokens.sort_by_cached_key(|token| {
            Reverse([&token.issued_at, &token.listed_at].map(|time| time::parse_rfc_3339(time)))
        });
        Ok(page)
    }

    async fn scan(&self, query: &TokenQuery, limit: usize) -> Result<TokenPage, StoreError> {
        let mut page = TokenPage::default();
        page.next.clone_from(&query.after);
        for _ in 0..MAX_SCANNED / BATCH {
            let entries = self.roots.list(page.next.as_deref(), BATCH, time::now()).await?;
            let is_last = entries.len() < BATCH;
            for (id, entry) in entries {
                if page.tokens.len() >= limit {
                    return Ok(page);
                }
                page.next = Some(id);
                page.tokens.extend(self.report_if_wanted(&entry, query).await?);
            }
            if is_last {
                page.next = None;
                break;
            }
        }
        Ok(page)
    }

    async fn report_if_wanted(
        &self,
        entry: &Entry,
        query: &TokenQuery,
    ) -> Result<Option<ListedToken>, StoreError> {
        let header = &entry.header;
        let is = |wanted: &Option<String>, actual| wanted.as_ref().is_none_or(|it| it == actual);
        if !is(&query.tenant, &header.tenant) || !is(&query.subject, &header.subject) {
            return Ok(None);
        }
        let token = entry.sign(self.keys.current());
        let wants_live = query.live == Some(true);
        if wants_live && has_expired(&token) {
            return Ok(None);
        }
        let mut listed = self.report(entry, &token).await?;
        if wants_live && !matches!(listed.status, TokenStatus::Active | TokenStatus::Halted) {
            return Ok(None);
        }
        for child in self.children_of(entry).await? {
            let token = child.sign(self.keys.current());
            listed.children.push(self.report(&child, &token).await?);
        }
        Ok(Some(listed))
    }

    async fn report(&self, entry: &Entry, token: &Token) -> Result<ListedToken, StoreError> {
        let header = &entry.header;
        let date = |second: i64| time::rfc_3339(UnixSeconds(second).to_millis());
        let mut listed = ListedToken::default();
        listed.id = entry_id(token);
        listed.jti.clone_from(&header.id);
        listed.fingerprint = base64url::encode(token.fingerprint());
        listed.renewal_id = base64url::encode(token.renewal_id());
        listed.subject.clone_from(&header.subject);
        listed.tenant.clone_from(&header.tenant);
        listed.minted_by.clone_from(&entry.minted_by);
        listed.listed_at = time::rfc_3339(UnixMillis(entry.listed_at)).unwrap_or_default();
        listed.issued_at = date(header.issued_at).unwrap_or_default();
        listed.expires_at = token.expires_at().and_then(date).unwrap_or_default();
        listed.allows = ig_client::describe_limits(token);
        listed.status = self.status(entry, token).await?;
        listed.budgets = self.budgets(token).await?;
        listed.is_renewable = !entry.is_of_a_sign_in()
            && matches!(listed.status, TokenStatus::Active | TokenStatus::Expired);
        Ok(listed)
    }

    async fn status(&self, entry: &Entry, token: &Token) -> Result<TokenStatus, StoreError> {
        let header = &entry.header;
        let ids = revocation_ids(token);
        let obstacle = self.stores.revocations.obstacle(&header.tenant, &header.subject, &ids);
        let obstacle = obstacle.await?;
        let is_ended = header.issued_at < self.stores.watch.check_cached()?.0;
        Ok(match obstacle {
            Some(Obstacle::Revoked) => TokenStatus::Revoked,
            _ if is_ended || entry.key(&self.keys).is_none() => TokenStatus::Revoked,
            _ if has_expired(token) => TokenStatus::Expired,
            Some(_) => TokenStatus::Halted,
            None => TokenStatus::Active,
        })
    }

    async fn budgets(&self, token: &Token) -> Result<Vec<Budget>, StoreError> {
        let quotas: Vec<Quota> = token.quotas().collect();
        let mut budgets = Vec::new();
        for quota in quotas {
            // The counter of an expired token is swept, and would then look unspent.
            let count = if has_expired(token) {
                None
            } else {
                self.stores.counters.count(quota.counter).await?
            };
            let mut budget = Budget::default();
            budget.kind = match quota.kind {
                QuotaKind::Calls => BudgetKind::Calls,
                QuotaKind::CallsPerMinute => BudgetKind::CallsPerMinute,
                QuotaKind::CentsPerMinute => BudgetKind::CentsPerMinute,
            };
            budget.limit = quota.limit;
            budget.left = count.map(|count| quota.limit.saturating_sub(count.at(time::now()).used));
            budgets.push(budget);
        }
        Ok(budgets)
    }
}

fn has_expired(token: &Token) -> bool {
    token.expires_at().is_some_and(|expiry| expiry <= time::now().to_seconds().0)
}
