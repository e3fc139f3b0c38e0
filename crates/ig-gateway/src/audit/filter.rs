use std::ops::RangeInclusive;

use ig_client::{AuditEvent, AuditQuery};

use crate::time::parse_rfc_3339;

/// Which records a query is about.
#[derive(Default)]
pub(crate) struct Filter {
    query: AuditQuery,
    /// In Unix milliseconds. `None` if the query sets neither end.
    times: Option<RangeInclusive<i64>>,
}

impl Filter {
    pub(crate) fn new(query: AuditQuery) -> Result<Self, &'static str> {
        let time = |text: &Option<String>, default| {
            let time = text.as_deref().map_or(Some(default), parse_rfc_3339);
            time.ok_or("`from` and `to` are times in RFC 3339, such as 2027-01-02T09:00:00Z")
        };
        let times = time(&query.from, i64::MIN)?..=time(&query.to, i64::MAX)?;
        Ok(Self { query, times: Some(times).filter(|times| *times != (i64::MIN..=i64::MAX)) })
    }

    pub(crate) fn tenant(&self) -> &str {
        self.query.tenant.as_deref().unwrap_or_default()
    }

    pub(super) fn positions(&self) -> RangeInclusive<u64> {
        let AuditQuery { after_id, before_id, .. } = self.query;
        after_id.unwrap_or(0).saturating_add(1)..=before_id.unwrap_or(u64::MAX).saturating_sub(1)
    }

    pub(super) fn admits(&self, event: &AuditEvent) -> bool {
        let is =
            |wanted: &Option<String>, actual: &str| wanted.as_ref().is_none_or(|it| it == actual);
        let is_in = |times: &RangeInclusive<i64>| {
            parse_rfc_3339(&event.ts).is_some_and(|time| times.contains(&time))
        };
        let query = &self.query;
        is(&query.tenant, &event.tenant)
            && is(&query.agent_id, &event.agent_id)
            && is(&query.tool, &event.tool)
            && is(&query.decision, &event.decision)
            && is(&query.check, &event.check)
            && is(&query.elevation_id, &event.elevation_id)
            && (is(&query.jti, &event.capability_token_id)
                || is(&query.jti, &event.root_capability_token_id))
            && self.times.as_ref().is_none_or(is_in)
    }
}
