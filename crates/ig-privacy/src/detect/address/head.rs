//! What stands before a street: a flat, a building's number, and the words that lead up to it.

use std::sync::LazyLock;

use super::words::StreetWord;
use crate::detect::lexicon::Lexicon;
use crate::text::{Text, is_alphanumeric, is_digit};

/// Words that announce an address.
#[derive(Clone, Copy)]
pub(super) enum Lead {
    /// Hardly anything but an address follows: `lives at`.
    Home,
    /// An address often follows: `sent to`.
    Destination,
    /// A place of some kind may follow: `at`.
    Preposition,
}

const LEADS: &[(Lead, &str)] = &[
    (
        Lead::Home,
        "live_at lives_at lived_at living_at reside_at resides_at resided_at residing_at
         resident_at domiciled_at my_address_is home_address_is new_address_is her_address_is
         his_address_is our_address_is postal_address_is mailing_address_is billing_address_is
         shipping_address_is delivery_address_is wohnhaft wohne_in_der wohnt_in_der habite_au
         demeurant demeurant_au vivo_en vive_en domicilio_en abito_in residente_in woon_op
         woont_op wonende_aan bor_på",
    ),
    (
        Lead::Destination,
        "address address_is address_to located_at situated_at based_at staying_at arrived_at
         house_at home_at flat_at apartment_at office_at property_at premises_at ship_to shipped_to
         ship_it_to deliver_to delivered_to deliver_it_to delivery_to send_it_to sent_to mail_it_to
         mailed_to post_it_to moved_to moving_to taxi_to return_to live_on lives_on adresse
         anschrift dirección indirizzo adres adress endereço",
    ),
    (Lead::Preposition, "at to is"),
];

static LEXICON: LazyLock<Lexicon<Lead>> = LazyLock::new(|| Lexicon::new(LEADS));

impl Lead {
    pub(super) fn before(text: &str, start: usize) -> Option<Self> {
        let end = text.run_start(start, 3, |byte| matches!(byte, b' ' | b':' | b'\n' | b'\r'));
        if end == start || !matches!(text.behind(end, 1), b'a'..=b'z' | 0x80..) {
            return None;
        }
        let before = text.before(end, 48);
        match *LEXICON.last(before)? {
            // As in `The address of the shop is`.
            Self::Preposition if before.contains("address ") => Some(Self::Destination),
            Self::Preposition if !before.ends_with(" at") => None,
            lead => Some(lead),
        }
    }
}

/// Where the address starts whose street starts at `street`: `Flat 3, 12 Mill Lane`.
pub(super) fn start(text: &str, street: usize) -> usize {
    let mut start = street;
    while street - start < 32
        && let Some(earlier) = flat_before(text, start).or_else(|| number_before(text, start))
    {
        start = earlier;
    }
    start
}

fn flat_before(text: &str, start: usize) -> Option<usize> {
    let end = text.run_start(start, 3, |byte| matches!(byte, b' ' | b',' | b'\n' | b'\r'));
    let number = text.run_start(end, 5, is_alphanumeric);
    if end == start || !is_digit(text.byte(number)) || text.behind(number, 1) != b' ' {
        return None;
    }
    StreetWord::ending_at(text, number - 1).filter(StreetWord::is_flat).map(|word| word.start)
}

/// Finds a building number before `start`. Digits that follow another number are skipped, since
/// they belong to it.
fn number_before(text: &str, start: usize) -> Option<usize> {
    let space = start.checked_sub(1).filter(|&space| text.byte(space) == b' ')?;
    let number = text.run_start(space, 5, is_digit);
    let stands_alone = match text.behind(number, 1) {
        b' ' => !is_digit(text.behind(number, 2)) || flat_before(text, number).is_some(),
        0 | b'\n' | b'>' | b'"' | b'\'' => true,
        _ => false,
    };
    (number < space && stands_alone).then_some(number)
}
