use std::{collections::HashMap, fmt, sync::Arc};

use ig_capability::{CaveatKind, VerifiedToken};

use crate::arguments::Arguments;
use crate::error::Error;
use crate::steps::{self, CachedToken, Operation};

/// Each tool's price in cents.
pub(crate) type Prices = HashMap<String, u64>;

/// The holder of a token that was genuine, valid, and neither revoked nor halted when checked.
///
/// It allows no call by itself: [admit](crate::Guard::admit) each one.
#[derive(Clone)]
pub struct Caller {
    pub(crate) cached: Arc<CachedToken>,
    pub(crate) prices: Arc<Prices>,
}

impl Caller {
    /// The agent that the token was minted for.
    pub fn agent(&self) -> &str {
        &self.token().header().subject
    }

    /// The tenant that it acts in.
    pub fn tenant(&self) -> &str {
        &self.token().header().tenant
    }

    /// The token, with its id and its caveats.
    pub fn token(&self) -> &VerifiedToken {
        self.cached.token()
    }

    /// Whether the token could call `tool` with the right arguments. Filter a list of tools by it.
    ///
    /// It does not check the remaining budgets.
    pub fn may_call(&self, tool: &str) -> bool {
        self.may_use(Operation::Tool(tool))
    }

    pub(crate) fn may_use(&self, operation: Operation<'_>) -> bool {
        self.cached.allows(operation, self.price_of(operation), steps::now())
    }

    pub(crate) fn price_of(&self, operation: Operation<'_>) -> Option<u64> {
        self.prices.get(operation.name()).copied()
    }

    pub(crate) fn check_arguments(
        &self,
        operation: Operation<'_>,
        arguments: impl Arguments,
    ) -> Result<(), Error> {
        let token = self.token();
        if token.token().caveats().iter().all(|caveat| caveat.kind != CaveatKind::Argument) {
            return Ok(());
        }
        let json = arguments.to_json();
        token.check_arguments(operation.name(), &json)?;
        steps::check_links(token.confined_paths(operation.name(), &json)?)
    }
}

impl fmt::Debug for Caller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Caller")
            .field("tenant", &self.tenant())
            .field("agent", &self.agent())
            .finish_non_exhaustive()
    }
}
