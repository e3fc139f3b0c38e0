//! What a key is about, when it names no type of personal data.

use std::sync::LazyLock;

use super::{KeyMeaning, LONGEST_KEY, meaning};
use crate::detect::lexicon::{Gap, Lexicon};
use crate::text::{Text, is_one_of};

/// What the value under a key is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Topic {
    /// A place, a species or the like. Many are named after people, but none is a person.
    Category,
    /// A product, an organisation or the like, which may still mention a person.
    Thing,
    /// A number that a system gives a record, or a measure.
    Reference,
    /// The id of a message or an event, which is written like an email address.
    MessageId,
    Postcode,
    UserName,
    Cookies,
}

enum TopicWord {
    Is(Topic),
    /// A generic last word, such as `name` in `city_name`. The word before it gives the topic.
    Suffix,
}

static WORDS: LazyLock<Lexicon<TopicWord>> = LazyLock::new(|| Lexicon::new(LISTS));

const LISTS: &[(TopicWord, &str)] = &[
    (
        TopicWord::Is(Topic::Category),
        "city cities town+ village+ borough+ municipality county counties province+ prefecture+
         country countries nation+ nationality continent+ neighborhood+ neighbourhood+ suburb+
         locality hometown time_zone+ tz airport+ iata icao species genus breed+ cultivar currency
         language+ locale+ color+ colour+ font+ font_family home_team away_team stadt ville ciudad
         pays país",
    ),
    (
        TopicWord::Is(Topic::Thing),
        "state+ region+ district+ subdivision+ location+ place+ site+ station+ venue+ origin
         destination route+ river+ lake+ island+ mountain+ park+ building+ school+ university
         hospital+ hotel+ restaurant+ shop+ store+ company companies organization+ organisation+
         org+ institution+ agency department+ manufacturer+ publisher+ distributor+ airline+
         carrier+ brand+ make model+ product+ variant+ variety category categories genre+ project+
         repo+ repository repositories branch branches workspace+ workflow+ pipeline+ board+
         sprint+ milestone+ release+ component+ package+ library app+ application+ service+
         cluster+ namespace+ bucket+ database+ host+ image+ flavor+ network+ volume+ environment+
         plan+ license+ theme+ teams groups team_name group_name area+ zone+ territory constituency source+
         peak+ storm+ hurricane+ league+ club+ movie+ film+ album+ song+ journal+ issue_type link_type",
    ),
    (
        TopicWord::Is(Topic::Reference),
        "id+ tracking serial barcode sku ean upc gtin imei isbn order invoice shipment waybill
         timestamp size bytes count total amount nonce seed checksum",
    ),
    (
        TopicWord::Is(Topic::MessageId),
        "message_id+ msg_id content_id in_reply_to references uid ical_uid",
    ),
    (
        TopicWord::Is(Topic::Postcode),
        "zip zip_code postal postal_code post_code plz postleitzahl code_postal código_postal cep
         postnummer 郵便番号 邮编",
    ),
    (
        TopicWord::Is(Topic::UserName),
        "login+ handle+ screen_name account account_name account_id user_id+ customer_id client_id
         member_id employee_id patient_id student_id passenger_id author_id owner_id assignee_id",
    ),
    (TopicWord::Is(Topic::Cookies), "cookie+ cookie_header cookie_jar"),
    (TopicWord::Suffix, "name+ code+ number+ no"),
];

/// Keys that things have and people lack.
const PROPERTIES_OF_THINGS: &str =
    "ean gtin iata icao inputschema input_schema isbn mimetype mime_type sku upc";

/// Reads a key in any spelling. Its last words decide.
pub(crate) fn topic(key: &str) -> Option<Topic> {
    let mut words = WORDS.phrases(key.before(key.len(), LONGEST_KEY));
    let word = match words.next()?.value? {
        TopicWord::Suffix => words.next().filter(|word| word.gap == Gap::Joint)?.value?,
        word => word,
    };
    match word {
        TopicWord::Is(topic) => Some(*topic),
        TopicWord::Suffix => None,
    }
}

/// Whether a record with this key describes a thing, as one with a `sku` does.
pub(crate) fn is_property_of_thing(key: &str) -> bool {
    is_one_of(key, PROPERTIES_OF_THINGS)
}

/// Whether a user name belongs under `key`, as under `user_id`, `login` and `assignee`.
pub(crate) fn takes_user_name(key: &str) -> bool {
    topic(key) == Some(Topic::UserName) || meaning(key) == KeyMeaning::Person
}
