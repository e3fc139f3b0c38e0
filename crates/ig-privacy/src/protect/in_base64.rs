//! Searches the text that base64 stands for.
//!
//! Part of a base64 run cannot be replaced and later restored, so a run that contains anything to
//! hide is replaced whole.

use ig_privacy_traits::{Detection, EntityType};

use super::find::{Finder, Sources, finding};
use super::masked::Masked;
use super::overlap::{Finding, Severity};
use crate::detect::confidence;
use crate::encoded::base64_runs;
use crate::field::{Classifier, Field};
use crate::passage::{Passage, Syntax};
use crate::text::Text;
use crate::{Action, Error, placeholder};

/// A longer run is blocked and not stored, or else a mailbox's attachments would fill the vault.
const LONGEST_STORED: usize = 1 << 20;

impl Finder<'_> {
    /// Adds a candidate for each run in `text` that must be hidden.
    pub(super) fn find_in_base64(&mut self, text: &str) -> Result<(), Error> {
        for run in base64_runs::runs(text) {
            let strictest = match base64_runs::text_of(text.piece(run.clone())) {
                Some(decoded) => {
                    let Some(strictest) = self.strictest_in(decoded.expose())? else { continue };
                    Some(strictest)
                }
                // An unreadable attachment may hold anything, so it is hidden.
                None if base64_runs::is_mail_part(text, run.start) => None,
                None => continue,
            };
            // A secret must not be stored, in whatever form.
            let secret = strictest.filter(|it| it.severity == Severity::Blocked);
            let entity = secret.as_ref().map_or(EntityType::ENCODED, |it| it.detection.entity);
            let is_hidden = self.rules.action(entity) != Action::Public;
            let is_blocked = secret.is_some() || is_hidden && run.len() > LONGEST_STORED;
            let action = is_blocked.then_some(Action::Block);
            let detection = Detection::new(entity, run, confidence::CERTAIN);
            self.candidates.extend(finding(self.rules, detection, action));
        }
        Ok(())
    }

    fn strictest_in(&mut self, decoded: &str) -> Result<Option<Finding>, Error> {
        let passage = Passage { text: decoded.into(), syntax: Syntax::Cell(Field::Open) };
        let classifier = Classifier { paths: &self.rules.paths, schema: None };
        let mut finder = Finder::new(self.rules, self.ledger, self.async_results);
        finder.written_secrets = self.written_secrets;
        let mut strictest: Option<Finding> = None;
        passage.walk::<()>(Some(&classifier), |leaf, _| {
            // A blob that was protected and encoded again has placeholders in it.
            let markers: Vec<_> =
                placeholder::markers(&leaf.text).map(|(range, _)| range).collect();
            let is_one_marker = matches!(&*markers, [only] if only.len() == leaf.text.len());
            if leaf.field != Field::Public && !is_one_marker {
                let masked = Masked::new(leaf.text.clone(), &markers, 0);
                finder.search_once(leaf, &masked, None, Sources::All)?;
                let all = strictest.take().into_iter().chain(finder.candidates.drain(..));
                strictest = all.max_by_key(|finding| finding.severity);
            }
            Ok(())
        })?;
        Ok(strictest)
    }
}
