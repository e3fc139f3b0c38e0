//! Finds staff badge numbers, such as `BDG-40417`.

use ig_privacy_traits::{Detection, Detector, DetectorError, EntityType, InvalidEntityType};

const PREFIX: &str = "BDG-";
const DIGITS: usize = 5;

/// Reports badge numbers as the type `BADGE`.
pub struct Badges(EntityType);

impl Badges {
    pub fn new() -> Result<Self, InvalidEntityType> {
        "BADGE".parse().map(Self)
    }
}

impl Detector for Badges {
    fn detect(&self, text: &str, found: &mut Vec<Detection>) -> Result<(), DetectorError> {
        for (start, _) in text.match_indices(PREFIX) {
            let number = start + PREFIX.len();
            if text.bytes().skip(number).take_while(u8::is_ascii_digit).count() == DIGITS {
                found.push(Detection::new(self.0, start..number + DIGITS, 0.95));
            }
        }
        Ok(())
    }
}
