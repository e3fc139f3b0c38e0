use std::fmt::Debug;

use ig_store_traits::StoreError;

/// A way in which a store broke its trait's contract.
#[derive(Debug, thiserror::Error)]
#[error("{check}: {fault}")]
pub struct Violation {
    check: &'static str,
    fault: Fault,
}

impl Violation {
    pub(super) fn new(check: &'static str, fault: Fault) -> Self {
        Self { check, fault }
    }

    /// The name of the check that failed.
    pub fn check(&self) -> &'static str {
        self.check
    }
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Fault {
    #[error("{subject}: expected {expected}, found {found}")]
    WrongAnswer { subject: &'static str, expected: String, found: String },
    #[error("the store failed: {0}")]
    Outage(#[from] StoreError),
}

pub(super) type Checked = Result<(), Fault>;

pub(super) fn same<T: Debug + PartialEq>(subject: &'static str, found: T, expected: T) -> Checked {
    if found == expected {
        return Ok(());
    }
    Err(Fault::WrongAnswer { subject, expected: excerpt(&expected), found: excerpt(&found) })
}

fn excerpt(value: &impl Debug) -> String {
    let mut text = format!("{value:?}");
    if let Some((end, _)) = text.char_indices().nth(400) {
        text.replace_range(end.., "...");
    }
    text
}

/// Runs each function on the two handles, and reports a fault under its name.
macro_rules! run_checks {
    ($a:ident, $b:ident: $($check:ident),+ $(,)?) => {{
        $($check($a, $b).await.map_err(|fault| Violation::new(stringify!($check), fault))?;)+
        Ok(())
    }};
}
pub(super) use run_checks;
