//! The words that streets' names are made of.

use std::sync::LazyLock;

use crate::detect::lexicon::Lexicon;
use crate::names;
use crate::text::{Text, is_one_of};

const LONGEST: usize = 32;

/// A word that shows a name to be a street's.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum StreetTerm {
    /// It ends a street's name: `12 Mill Lane`.
    Suffix,
    /// It may end one, but also a title: `3 Key Points`.
    RareSuffix,
    /// It starts one: `12 rue Lepic`, `Via Roma 12`.
    Prefix,
    /// It is numbered like a house: `PO Box 12`.
    Box,
}

const KINDS: &[(StreetTerm, &str)] = &[
    (
        StreetTerm::Suffix,
        "street+ st road+ rd ave av lane ln drive+ dr blvd court+ ct place pl square+ sq terrace
         ter way+ circle+ cir crescent cres close highway hwy parkway+ pkwy alley plaza trail
         mews gardens grove+ row walk+ quay wharf parade esplanade turnpike pike expressway freeway
         causeway motorway broadway heights boulevard+ cl gdns grv pde tce trl wynd brae marg nagar",
    ),
    (
        StreetTerm::RareSuffix,
        "branch bridge brook+ burg+ bypass camp canyon cape center+ centre cliff+ club common+
         corner+ course cove+ creek crest crossing crossroad+ curve dale dam divide estate+
         extension+ fall+ ferry field+ flat+ ford+ forest forge+ fork+ fort garden gateway glen+
         green+ harbor+ harbour haven hill+ hollow inlet island+ isle junction+ key+ knoll+ lake+
         land landing light+ loaf lock+ lodge loop mall manor+ meadow+ mill+ mission mount
         mountain+ neck orchard oval overpass park+ pass passage path pine+ plain+ point+ port+
         prairie radial ramp ranch rapid+ rest ridge+ rise river run shoal+ shore+ skyway spring+
         spur+ station stravenue stream summit throughway trace track trafficway tunnel underpass
         union+ valley+ viaduct view+ village+ ville vista wall well+",
    ),
    (
        StreetTerm::Prefix,
        "rue avenue+ boulevard bd chemin allée impasse quai route calle avenida avda paseo camino
         carrer carretera ronda pasaje via viale piazza piazzale corso vicolo strada largo borgo
         contrada glorieta rambla rua
         travessa alameda praça ul ulica aleja rúa estrada rodovia plaça passeig callejón calzada
         travesía lungomare jalan jl ул улица проспект οδός λεωφόρος",
    ),
    (StreetTerm::Box, "po_box p_o_box post_office_box postfach postbus apartado boîte_postale"),
];

static LEXICON: LazyLock<Lexicon<StreetTerm>> = LazyLock::new(|| Lexicon::new(KINDS));

/// How the street names of northern and eastern Europe end. The number follows them.
const JOINED_ENDINGS: &[&str] = &[
    "straße", "strasse", "str.", "weg", "gasse", "allee", "platz", "damm", "ufer", "straat",
    "laan", "gracht", "plein", "kade", "singel", "dreef", "gatan", "vägen", "gränd", "torget",
    "stigen", "gade", "vej", "veien", "vegen", "gata", "katu", "utca", "steeg", "baan", "dijk",
    "-ring", "chaussee", "pfad", "markt", "stræde", "vænget", "stien", "bakken", "kuja", "polku",
    "ntie", "vegur", "stræti", "braut",
];
/// These end a street's name only as a word of their own, in lower case.
const SEPARATE_ENDINGS: &str =
    "gate vei veg väg allé plass tie tee tänav iela g. u. út útja tér körút rkp. ulica cesta";
/// A table of the [`last_pair`] values that any ending has. It rules out most words cheaply.
static LAST_PAIRS: LazyLock<Vec<bool>> = LazyLock::new(|| {
    let endings = JOINED_ENDINGS.iter().copied().chain(SEPARATE_ENDINGS.split(' '));
    let pairs: Vec<_> = endings.map(|ending| last_pair(ending.as_bytes())).collect();
    (0..1 << 10).map(|pair| pairs.contains(&pair)).collect()
});
/// An apostrophe at a word's edge is one of these.
const QUOTES: [char; 2] = ['\'', '’'];

/// How a word holds the ending of a street's name.
pub(super) enum Ending {
    /// `Berliner Straße`.
    Apart,
    /// `Hauptstraße`, `Karl-Marx-Allee`.
    Joined,
}

const PARTICLES: &str = "de du des la le les del della dei di da do dos das los las el of the van";

/// A word of the text.
#[derive(Clone, Copy)]
pub(super) struct StreetWord<'a> {
    text: &'a str,
    pub(super) start: usize,
    pub(super) end: usize,
}

impl<'a> StreetWord<'a> {
    pub(super) fn starting_at(text: &'a str, start: usize) -> Option<Self> {
        let ahead = text.after(start, LONGEST);
        let (_, rest) = ahead.split_at(ahead.bytes().take_while(u8::is_ascii_alphabetic).count());
        let (word, _) = ahead.split_at(ahead.len() - rest.trim_start_matches(is_in_word).len());
        if word.starts_with(QUOTES) {
            return None;
        }
        let end = start + word.trim_end_matches(QUOTES).len();
        let is_code = matches!(text.byte(end), b'_' | b'(');
        (start < end && !is_code).then_some(Self { text, start, end })
    }

    /// It may hold dots, as `Hauptstr.` and `P.O.` do.
    pub(super) fn ending_at(text: &'a str, end: usize) -> Option<Self> {
        let behind = text.before(end, LONGEST);
        let letters = behind.bytes().rev().take_while(u8::is_ascii_alphabetic).count();
        let (rest, _) = behind.split_at(behind.len() - letters);
        let outside = rest.trim_end_matches(|character| is_in_word(character) || character == '.');
        let (_, word) = behind.split_at(outside.len());
        let start = text.past_escape(end - word.trim_start_matches(QUOTES).len());
        (start < end).then_some(Self { text, start, end })
    }

    /// Returns the next word, after one space. It skips the dot of an initial, but not a dot that
    /// may end a sentence.
    pub(super) fn next(&self) -> Option<Self> {
        let is_initial = self.text.byte(self.end) == b'.'
            && (self.end - self.start == 1 || is_one_of(self.written(), "ul av avda bd mt ft"));
        let space = self.end + usize::from(is_initial);
        if self.text.byte(space) != b' ' {
            return None;
        }
        Self::starting_at(self.text, space + 1)
    }

    pub(super) fn previous(&self) -> Option<Self> {
        if self.text.behind(self.start, 1) != b' ' {
            return None;
        }
        Self::ending_at(self.text, self.start - 1)
    }

    pub(super) fn kind(&self) -> Option<StreetTerm> {
        // In lower case, these two are English.
        let is_english = matches!(self.written(), "via" | "route");
        LEXICON.last(self.text.before(self.end, LONGEST)).copied().filter(|_| !is_english)
    }

    /// Whether it is short for `Avenida` or the like. After a name, `Av.` ends a street's instead.
    pub(super) fn is_short_prefix(&self) -> bool {
        matches!(self.written(), "Av." | "Av" | "Trav." | "Pça.")
    }

    /// Whether it is capitalised but not in camel case, or is an ordinal such as `42nd`.
    pub(super) fn is_name(&self) -> bool {
        let word = self.written();
        let name = word.strip_prefix("d'").or_else(|| word.strip_prefix("l'")).unwrap_or(word);
        if name.starts_with(char::is_uppercase) {
            let has_hump = name.bytes().skip(4).any(|byte| byte.is_ascii_uppercase());
            return !has_hump || name.contains('-') || self.is_upper_case();
        }
        let letters = word.trim_start_matches(|character: char| character.is_ascii_digit());
        letters.len() < word.len() && is_one_of(letters, "st nd rd th")
    }

    pub(super) fn is_upper_case(&self) -> bool {
        !self.written().contains(char::is_lowercase)
    }

    pub(super) fn is_particle(&self) -> bool {
        self.end - self.start <= 5 && is_one_of(self.written(), PARTICLES)
    }

    /// Whether it has a capital, and is no ordinary word.
    pub(super) fn is_proper_noun(&self) -> bool {
        self.is_place_name()
            && !self.written().ends_with('.')
            && !names::is_ordinary_word(self.written())
    }

    /// Whether it has a capital, and is not a word such as `The`, `Monday` or `Phone`.
    pub(super) fn is_place_name(&self) -> bool {
        let is_region = self.end - self.start == 2 && self.is_upper_case();
        self.is_name()
            && self.written() != "I"
            && (is_region || !names::is_never_name(self.written()))
    }

    pub(super) fn is_known_place(&self) -> bool {
        const IN_COUNTRIES: [&str; 6] = ["united", "kingdom", "states", "republic", "usa", "uk"];
        self.is_name() && (names::is_listed_thing(self.written()) || self.is_any(IN_COUNTRIES))
    }

    /// Whether only a few more names follow it on its line.
    pub(super) fn fills_line(&self) -> bool {
        let words = std::iter::successors(Some(*self), Self::next).take(3);
        let last = words.take_while(Self::is_name).last();
        last.is_some_and(|last| {
            matches!(self.text.byte(last.end), 0 | b'\r' | b'\n' | b'\\' | b'.' | b'?')
        })
    }

    pub(super) fn is_flat(&self) -> bool {
        self.is_flat_of_home() || self.is_any(["unit", "room", "floor"])
    }

    /// Whether it is a word for a flat that has hardly any other use before a number.
    pub(super) fn is_flat_of_home(&self) -> bool {
        self.is_any(["apt", "apt.", "apartment", "suite", "flat"])
    }

    /// Whether it is any of `words`, ignoring case. For a few words, this is faster than a list
    /// search.
    fn is_any<const N: usize>(&self, words: [&str; N]) -> bool {
        let written = self.written();
        words.iter().any(|word| word.eq_ignore_ascii_case(written))
    }

    /// Whether it is a suffix that means a street even in lower case.
    pub(super) fn is_commonest_suffix(&self) -> bool {
        matches!(
            self.written(),
            "street"
                | "st"
                | "road"
                | "rd"
                | "avenue"
                | "ave"
                | "lane"
                | "boulevard"
                | "blvd"
                | "crescent"
                | "terrace"
        )
    }

    pub(super) fn ending(&self) -> Option<Ending> {
        let word = self.written().as_bytes();
        if !LAST_PAIRS.get(last_pair(word)).is_some_and(|is_listed| *is_listed) {
            return None;
        }
        let ending = JOINED_ENDINGS.iter().map(|ending| ending.as_bytes()).find(|ending| {
            let tail = word.len().checked_sub(ending.len()).and_then(|start| word.get(start..));
            ending.last() == word.last()
                && tail.is_some_and(|tail| tail.eq_ignore_ascii_case(ending))
        });
        match ending {
            Some(ending) if ending.len() < word.len() => Some(Ending::Joined),
            Some(_) => Some(Ending::Apart),
            None => (is_one_of(self.written(), SEPARATE_ENDINGS) && !self.is_name())
                .then_some(Ending::Apart),
        }
    }

    pub(super) fn written(&self) -> &'a str {
        self.text.piece(self.start..self.end)
    }
}

/// Five bits of each of the last two bytes.
fn last_pair(word: &[u8]) -> usize {
    word.iter().rev().take(2).fold(0, |pair, byte| pair << 5 | usize::from(byte & 0x1f))
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '-' | '\'' | '’' | '\u{300}'..='\u{36f}')
}

/// The `lane` of `12 old mill lane`, if it is one of the two words after `first_end`.
pub(super) fn lower_case_suffix(text: &str, first_end: usize) -> Option<StreetWord<'_>> {
    let mut end = first_end;
    for _ in 0..2 {
        if text.byte(end) != b' ' {
            break;
        }
        let start = end + 1;
        end = text.run_end(start, LONGEST, |byte| byte.is_ascii_lowercase());
        let word = StreetWord { text, start, end };
        if word.is_commonest_suffix() {
            return Some(word);
        }
    }
    None
}

/// Whether these words in lower case are not like `miles of` or `minutes down the`.
pub(super) fn could_be_name(words: &str) -> bool {
    !words
        .split_whitespace()
        .any(|word| names::is_never_name(word) || is_one_of(word, "a an km mile miles lane way"))
}

pub(super) fn has_proper_noun(street: &str) -> bool {
    let mut words = street.split(' ').filter(|word| word.starts_with(char::is_uppercase));
    words.any(|word| {
        !names::is_ordinary_word(word)
            && !names::is_never_name(word)
            && !names::is_listed_thing(word)
    })
}
