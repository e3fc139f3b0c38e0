//! Reports where a file holds personal data, without storing anything.

use std::io::Read;

use ig_privacy_traits::Detection;

use super::batch::Batch;
use super::pieces::Reading;
use super::{BadRow, FileError, Format, Notice};
use crate::field::Field;
use crate::passage::{Edit, Leaf, Role};
use crate::{Action, Error, Policy, Session};

/// What [`detect`] found in a file.
#[derive(Debug)]
#[non_exhaustive]
pub struct Findings {
    /// The detections, in order. For a mail, their ranges refer to its decoded form.
    pub detections: Vec<Detection>,
    /// What the user should know about the file.
    pub notices: Vec<Notice>,
}

/// What the session's policy finds in each field of a file, by its key and by its text.
///
/// Unlike protecting, it does not look for a value of one field in the others.
///
/// # Errors
///
/// If the input or a detector fails, or the file cannot be understood.
pub fn detect(
    session: &Session,
    format: Format,
    input: &mut dyn Read,
    on_bad_row: &mut dyn FnMut(BadRow),
) -> Result<Findings, FileError> {
    let classifier = session.classifier();
    let mut detections = Vec::new();
    let mut offset = 0;
    let visit = &mut |batch: &mut Batch<'_>, taken| {
        for (index, passage) in batch.passages.iter().enumerate() {
            let edits = passage.walk(Some(&classifier), |leaf, edits| {
                let found = in_leaf(session.policy(), leaf)?;
                edits.extend(found.into_iter().map(|it| Edit::new(it.range.clone(), it)));
                Ok(())
            })?;
            for Edit { range, with: mut detection, .. } in edits {
                let range = batch.in_piece(index, range)?;
                detection.range = offset + range.start..offset + range.end;
                detections.push(detection);
            }
        }
        offset += taken;
        Ok(())
    };
    let notices = Reading { session, on_bad_row, visit }.read(format, input)?;
    Ok(Findings { detections, notices })
}

fn in_leaf(policy: &Policy, leaf: &Leaf<'_>) -> Result<Vec<Detection>, Error> {
    if leaf.field == Field::Public {
        return Ok(Vec::new());
    }
    if let Some(whole) = by_key(policy, leaf) {
        return Ok(vec![whole]);
    }
    let mut found = pollster::block_on(policy.detect(&leaf.text))?;
    found.retain(|it| {
        let is_part_of_number = leaf.role == Role::Number && it.range.len() < leaf.text.len();
        it.range.start >= leaf.lead_in()
            && !is_part_of_number
            && !leaf.field.refutes(it, &leaf.text)
    });
    Ok(found)
}

fn by_key(policy: &Policy, leaf: &Leaf<'_>) -> Option<Detection> {
    let value = leaf.text.trim();
    let (entity, confidence) = leaf.field.claim(value)?;
    let mut is_public = policy.0.action(entity) == Action::Public;
    match leaf.field {
        Field::Declared(_, Some(action)) => is_public = action == Action::Public,
        Field::Declared(_, None) => {}
        _ => policy.0.allow.find(value, |range, ()| is_public |= range.len() == value.len()),
    }
    let start = leaf.text.len() - leaf.text.trim_start().len();
    (!is_public).then(|| Detection::new(entity, start..start + value.len(), confidence))
}
