//! Collects the paths that satisfied `under` rules, so that a caller can check them for symlinks.

use alloc::{string::String, vec::Vec};
use core::fmt;

use super::arguments::judge_each;
use crate::argument::{ArgumentFault, Condition, Value};
use crate::{Caveat, CaveatKind, Reason, Refusal};

/// An argument whose text is under the folder that a caveat confines it to.
#[derive(Clone)]
pub struct ConfinedPath {
    caveat: usize,
    argument: String,
    path: String,
    folder: String,
}

impl ConfinedPath {
    /// The argument's value: an absolute path with no `..` in it.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// The folder that it must not leave.
    pub fn folder(&self) -> &str {
        &self.folder
    }

    /// The refusal to give if symbolic links lead the path out of the folder.
    pub fn refusal(self) -> Refusal {
        let reason = Reason::Argument { name: self.argument, fault: ArgumentFault::LinkedOutside };
        Refusal::Caveat { index: self.caveat, kind: CaveatKind::Argument, reason }
    }
}

impl fmt::Debug for ConfinedPath {
    /// Leaves out the path, which may hold personal data.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ConfinedPath").field("argument", &self.argument).finish_non_exhaustive()
    }
}

pub(super) fn confined_paths(
    caveats: &[Caveat],
    tool: &str,
    json: &str,
) -> Result<Vec<ConfinedPath>, Refusal> {
    let mut paths = Vec::new();
    judge_each(
        |rule| rule.under.is_some(),
        caveats,
        tool,
        Some(json),
        |caveat, rule, value| {
            if let (Condition::Under(folder), Value::String { text, .. }) = (&rule.condition, value)
            {
                paths.push(ConfinedPath {
                    caveat,
                    argument: rule.name.into(),
                    path: String::from(&**text),
                    folder: folder.as_str().into(),
                });
            }
        },
    )?;
    Ok(paths)
}
