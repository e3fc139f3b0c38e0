//! The `[[allow]]` tables, gathered by tool.

use std::collections::HashMap;

use super::destinations::AllowedDestinations;
use crate::{Allowance, ConfigError};

/// The merged `[[allow]]` tables of one tool.
pub(crate) struct Allowed {
    pub(crate) sum: Allowance,
    pub(crate) destinations: AllowedDestinations,
}

pub(super) fn by_tool(tables: &[Allowance]) -> Result<HashMap<String, Allowed>, ConfigError> {
    let mut sums: HashMap<String, Allowance> = HashMap::new();
    for table in tables.iter().cloned() {
        let sum = sums.entry(table.tool).or_default();
        sum.callers.extend(table.callers);
        sum.rate_limit = table.rate_limit.or(sum.rate_limit);
        sum.require_provenance = table.require_provenance.or(sum.require_provenance);
        sum.grant.extend(table.grant);
        sum.destinations_from.extend(table.destinations_from);
        sum.destinations_allow.extend(table.destinations_allow);
        sum.destination_hashes.extend(table.destination_hashes);
    }
    let prepare = |(tool, sum): (String, Allowance)| {
        let destinations = AllowedDestinations::new(&sum.destinations_allow)
            .map_err(|error| ConfigError::invalid("allow.destinations_allow", error))?;
        Ok((tool, Allowed { sum, destinations }))
    };
    sums.into_iter().map(prepare).collect()
}
