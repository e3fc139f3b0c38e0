//! Russian, Japanese, Chinese and Korean addresses. A word or a character says what each of their
//! parts is, so a pattern can describe the whole.

use std::ops::Range;

use super::tail::is_year;
use crate::detect::lazy_regex::LazyRegex;
use crate::text::{Text, is_digit, is_unspaced};

/// How many bytes of an address may stand before its first number, and how many it may have in all.
const LONGEST_HEAD: usize = 160;
const LONGEST: usize = 400;

/// Characters that end the name of a city, a ward or the like.
const DIVISIONS: [char; 11] = ['市', '区', '區', '郡', '町', '村', '县', '縣', '시', '군', '구'];
const PREFECTURES: [char; 4] = ['都', '道', '府', '県'];
/// After a number, these characters make it a date, an amount or a railway line.
const COUNTERS: &str =
    "0123456789０１２３４５６７８９%％年月日時时点人名件万億亿円元歳岁線线度回倍";

macro_rules! capitalised {
    () => {
        r"[А-ЯЁ][А-Яа-яЁё-]+"
    };
}

/// A town or region that has a marker word, or is well known enough to need none.
macro_rules! marked_town {
    () => {
        concat!(
            r"( ((г|гор|пос|с|дер|мкр|пгт)\.\ ? | (г|город|село|деревня|пос[её]лок|Республика)\ )",
            capitalised!(),
            r"(\ ",
            capitalised!(),
            r")? | ",
            capitalised!(),
            r"\ (область|обл\.|край|район|р-н) | Россия | РФ | Москва | Санкт-Петербург | СПб
              | Новосибирск | Екатеринбург | Казань | Нижний\ Новгород | Самара | Минск | Киев )"
        )
    };
}

macro_rules! towns {
    () => {
        concat!(r"((,[\ \r\n]*|\ ) (", marked_town!(), "|", capitalised!(), "))*")
    };
}

macro_rules! kind_of_street {
    () => {
        r"([Уу]лиц[аеуы] | [Пп]роспекте? | [Пп]ереул(ок|ке) | [Бб]ульваре? | [Шш]оссе | [Пп]роезде?
           | [Нн]абережн(ая|ой) | [Пп]лощад[ьи] | ([Уу]л|[Пп]росп|[Пп]р-к?т|[Пп]р|[Пп]ер|б-р|наб|пл|ш)\.?)"
    };
}

static RUSSIAN: LazyRegex = LazyRegex::new(concat!(
    r"(?u) ( ([0-9]{6} |",
    marked_town!(),
    ")",
    towns!(),
    r"(,[\ \r\n]*|\ ) )? (",
    // The street, with its kind before or after its name.
    kind_of_street!(),
    r"\ ? ([0-9]+(-[а-я]+)?\ )? ((лет|года|реки|канала|имени|академика|маршала|генерала)\ )?",
    capitalised!(),
    r"(\ ",
    capitalised!(),
    r")* | ([0-9]+-[яй]\ )? ((Больш|Мал|Нов|Стар|Верхн|Нижн)[а-я]+\ )?",
    capitalised!(),
    r"\ ",
    kind_of_street!(),
    // The house, then its building and its flat.
    r") (,[\ \r\n]*|\ ) ((дом|д)\.?\ ?)? [0-9]+[А-Яа-я]? ([/-]?[0-9]+)*
      (,?[\ \r\n]* (корпус|корп|к|строение|стр|литера|лит|квартира|кв|офис|оф|подъезд|этаж|пом)\.?\ ?
        ([0-9]+[А-Яа-я]?|[А-Я]))*",
    "(",
    towns!(),
    r"(,[\ \r\n]*|\ ) [0-9]{6})? (,[\ \r\n]*",
    marked_town!(),
    ")*",
));

/// Chinese has no spaces, so this leaves out the characters that lead up to an address.
macro_rules! han {
    () => {
        r"[[\x{4e00}-\x{9fff}々ヶケノ]--[在是到址于至往]]"
    };
}

static JAPANESE_OR_CHINESE: LazyRegex = LazyRegex::new(concat!(
    r"(?u) ((〒\ ?)? [0-9０-９]{3} [-－−ー] [0-9０-９]{4} [\ \r\n\x{3000}]*)?",
    // The prefecture and the city, or the city alone.
    r"( (東京都|北海道|",
    han!(),
    r"{2,3}[府県省]) \ ? (",
    han!(),
    r"|[ぁ-ん]){1,6} |",
    han!(),
    r"{1,4}) [市区區郡町村县縣] \ ?",
    // The ward, the district and the street.
    r"( ([がのつ]? (",
    han!(),
    r"|[ァ-ー]))+ \ ?)?",
    // The block and the house.
    r"[0-9０-９]{1,4} ([-－−ー‐の][0-9０-９]{1,3} | 丁目|番地|番|号|號|弄|巷|条[東西南北])?
      ([-－−ー‐の]?[0-9０-９]+ | 丁目|番地|番|号室|号楼|号院|号|號)*",
    // The building, the floor and the room.
    r"( [\ \x{3000}]? (",
    han!(),
    r"|[ァ-ーA-Za-z])* \ ? [0-9０-９]+ (号室|号楼|号棟|号|階|F|Ｆ|室|楼|樓|层|栋|单元) | [\ \x{3000}]?",
    han!(),
    r"* [ァ-ー]{2} (",
    han!(),
    r"|[ァ-ー])* (\ ?[0-9０-９]{1,4} (号室|号|階|F|Ｆ)?)? )*",
));

static KOREAN: LazyRegex = LazyRegex::new(
    r"(?u) (서울|부산|대구|인천|광주|대전|울산|경기|[가-힣]+[시도]) \ ([가-힣]+[시군구]\ ){1,2} ([가-힣]+[읍면]\ )?
      [가-힣]+[0-9]*[로길동가] (\ ?[0-9]+번?길)? \ ?[0-9]+(-[0-9]+)? (,?\ ([가-힣]+\ )?[0-9]+[동호층])*",
);

/// Finds the address with a number at `digit`, if a letter of one of these scripts precedes it.
#[inline]
pub(super) fn around(text: &str, digit: usize) -> Option<Range<usize>> {
    // This rules out nearly all numbers cheaply.
    if text.behind(digit, 3).is_ascii() && text.behind(digit, 2).is_ascii() {
        return None;
    }
    let word_end = text.run_start(digit, 2, |byte| matches!(byte, b' ' | b',' | b'.'));
    match text.bytes_up_to(word_end) {
        [.., 0xd0 | 0xd1, _] => earliest(&RUSSIAN, text, digit),
        [.., 0xe3..=0xe9, _, _] => japanese_or_chinese(text, digit),
        [.., 0xea..=0xed, _, _] if follows_division(text, digit) => earliest(&KOREAN, text, digit),
        _ => None,
    }
}

fn japanese_or_chinese(text: &str, digit: usize) -> Option<Range<usize>> {
    let number_end = text.run_end(digit, 5, is_digit);
    let starts_date = is_year(text.piece(digit..number_end)) && text.byte(number_end) == b'-';
    if starts_date || !follows_division(text, digit) {
        return None;
    }
    let address = earliest(&JAPANESE_OR_CHINESE, text, digit)?;
    let is_count = text.after(address.end, 3).starts_with(|next| COUNTERS.contains(next));
    // A number with no dash or unit counts as a house number only in a full address. Village
    // addresses are written that way.
    let is_bare = text.piece(digit..address.end).chars().all(char::is_numeric);
    let is_full = text.piece(address.clone()).contains(PREFECTURES);
    (!is_count && (is_full || !is_bare)).then_some(address)
}

fn follows_division(text: &str, digit: usize) -> bool {
    text.before(digit, LONGEST_HEAD / 2).contains(DIVISIONS)
}

/// The match that starts first, of those that take in `digit`.
fn earliest(pattern: &LazyRegex, text: &str, digit: usize) -> Option<Range<usize>> {
    let head = text.before(digit, LONGEST_HEAD);
    let mut is_in_word = head.len() < digit;
    for (offset, character) in head.char_indices() {
        let start = digit - head.len() + offset;
        if (!is_in_word || is_unspaced(character))
            && let Some(end) = pattern.end(text, start, LONGEST).filter(|end| *end > digit)
        {
            return Some(start..end);
        }
        is_in_word = character.is_alphanumeric() && !is_unspaced(character);
    }
    None
}
