//! What a table's header says that its rows are about.

use ig_privacy_traits::EntityType;

use crate::detect::keys::{self, KeyMeaning};
use crate::text::{is_one_of, words_of_key};

/// Words in the names of columns that describe people, or their dealings.
const OF_PEOPLE: &str = "age sex gender salary wage born role job occupation amount balance";
/// Words in the names of columns that describe places, storms and machines.
const OF_THINGS: &str = "population pop elevation altitude climb acres wind winds gdp magnitude \
                         mpg horsepower cylinders displacement msrp";
/// The names of columns that say how many cases a row stands for.
const COUNTS: &str = "count freq frequency cases deaths population prevalence incidence";

#[derive(Default)]
pub(super) struct Subject {
    /// Whether a column holds personal data, or describes a person.
    pub(super) has_people: bool,
    /// Whether a column may say who a row is about, if only by a number.
    pub(super) has_identity: bool,
    pub(super) has_things: bool,
    /// Whether a column is one that only products have, such as `sku`.
    pub(super) has_products: bool,
    pub(super) has_counts: bool,
}

impl Subject {
    pub(super) fn of(header: &[&str]) -> Self {
        let has_word = |name, list| words_of_key(name).any(|word| is_one_of(word, list));
        let mut subject = Self::default();
        let mut has_personal_data = false;
        for &name in header {
            let meaning = keys::meaning(name);
            has_personal_data |= matches!(meaning, KeyMeaning::Holds(_));
            subject.has_people |= meaning == KeyMeaning::Person || has_word(name, OF_PEOPLE);
            subject.has_identity |= match meaning {
                KeyMeaning::Holds(EntityType::HEALTH | EntityType::ADDRESS) => {
                    has_word(name, "id number record mrn nhs")
                }
                KeyMeaning::Other => has_word(name, "id no number subject case ref"),
                _ => true,
            };
            subject.has_things |= has_word(name, OF_THINGS);
            subject.has_products |= keys::is_property_of_thing(name);
            subject.has_counts |= is_one_of(name, COUNTS);
        }
        subject.has_people |= has_personal_data;
        subject.has_things &= !subject.has_people;
        subject.has_products &= !has_personal_data;
        subject
    }
}
