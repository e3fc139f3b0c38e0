//! Reads a regex in Go's syntax, and writes it again in Rust's.
//!
//! The two look alike but differ: in Go, `[;&&]` holds `;` and `&`, `\d` is ASCII, and `{a}` is
//! plain text. So nothing is passed through unread, and every character is written as its code.

use std::{mem, str::Chars};

use regex_automata::meta::Regex;

use super::unicode::KNOWN;

/// Go's bound on a count such as `{1,100}`, and on the product of nested ones.
const MAX_COUNT: u32 = 1000;
const CATEGORIES: &str = "Cc Cf Co L Ll Lm Lo Lt Lu M Mc Me Mn N Nd Nl No P Pc Pd Pe Pf Pi Po Ps \
    S Sc Sk Sm So Z Zl Zp Zs Letter Mark Number Punctuation Symbol Separator";
const SCRIPTS: &str = "Arabic Armenian Bengali Bopomofo Common Cyrillic Devanagari Ethiopic Georgian \
    Greek Gujarati Gurmukhi Han Hangul Hebrew Hiragana Inherited Kannada Katakana Khmer Lao Latin \
    Malayalam Mongolian Myanmar Oriya Sinhala Tamil Telugu Thaana Thai Tibetan";
const POSIX_CLASSES: &str =
    "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit";

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(super) enum Flaw {
    /// Go refuses it too.
    #[error("has {0}")]
    Invalid(&'static str),
    #[error("has {0}, which is not available")]
    Unsupported(&'static str),
    #[error("is too large")]
    TooLarge,
}

pub(super) fn compile(pattern: &str, max_bytes: usize) -> Result<Regex, Flaw> {
    let config = Regex::config().nfa_size_limit(Some(max_bytes));
    Regex::builder().configure(config).build(&translate(pattern)?).map_err(|error| {
        if error.size_limit().is_some() {
            Flaw::TooLarge
        } else {
            Flaw::Unsupported("a kind of group")
        }
    })
}

pub(super) fn translate(pattern: &str) -> Result<String, Flaw> {
    let mut translator = Translator {
        rest: pattern.chars(),
        output: String::new(),
        last: Last::Nothing,
        copies: 1,
        outer_copies: Vec::new(),
    };
    while let Some(symbol) = translator.rest.next() {
        translator.symbol(symbol)?;
    }
    if !translator.outer_copies.is_empty() {
        return Err(Flaw::Invalid("a `(` that is not closed"));
    }
    Ok(translator.output)
}

/// Whether `pattern` seems to set the flag `i` anywhere.
pub(super) fn may_ignore_case(pattern: &str) -> bool {
    let mut groups = pattern.split('(').filter_map(|group| group.strip_prefix('?'));
    groups.any(|flags| flags.trim_start_matches(['m', 's', 'U']).starts_with('i'))
}

/// A character in a form that means only itself, in both syntaxes, in a class or outside.
pub(super) fn literal(symbol: char) -> String {
    if symbol.is_ascii_alphanumeric() {
        symbol.into()
    } else {
        format!("\\x{{{:x}}}", u32::from(symbol))
    }
}

struct Translator<'a> {
    rest: Chars<'a>,
    output: String,
    last: Last,
    /// The largest product of repetition counts for any part of the current group.
    copies: u32,
    /// The same for each group around it.
    outer_copies: Vec<u32>,
}

/// What a repetition would apply to.
#[derive(Clone, Copy)]
enum Last {
    Nothing,
    Item {
        copies: u32,
    },
    Repetition,
    /// Flags or an empty `\Q\E`, past which Go repeats whatever came before.
    Gap,
}

impl Translator<'_> {
    fn symbol(&mut self, symbol: char) -> Result<(), Flaw> {
        match symbol {
            '(' => return self.open_group(),
            ')' => {
                let outer =
                    self.outer_copies.pop().ok_or(Flaw::Invalid("a `)` that closes nothing"))?;
                self.last = Last::Item { copies: self.copies };
                self.copies = self.copies.max(outer);
                self.output.push(')');
            }
            '|' => {
                self.last = Last::Nothing;
                self.output.push('|');
            }
            '*' | '+' | '?' => return self.repeat(&symbol.to_string(), 1),
            '{' => return self.count(),
            '[' => {
                let class = self.class()?;
                self.item(&class);
            }
            '\\' => return self.escape(),
            '.' | '^' | '$' => self.item(&symbol.to_string()),
            _ => self.item(&literal(symbol)),
        }
        Ok(())
    }

    fn item(&mut self, text: &str) {
        self.output += text;
        self.last = Last::Item { copies: 1 };
    }

    /// Moves past `prefix` if it is next.
    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.as_str().strip_prefix(prefix).map(|rest| self.rest = rest.chars()).is_some()
    }

    /// Moves past the next `end`, and returns what came before it.
    fn until(&mut self, end: &str) -> Option<String> {
        let (before, after) = self.rest.as_str().split_once(end)?;
        self.rest = after.chars();
        Some(before.into())
    }

    fn open_group(&mut self) -> Result<(), Flaw> {
        let malformed = Flaw::Invalid("a group that Go's syntax lacks, such as a look-ahead");
        let mut opening = String::from("(");
        if self.eat("?P<") || self.eat("?<") {
            let is_in_name = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
            let name =
                self.until(">").filter(|name| !name.is_empty() && name.bytes().all(is_in_name));
            opening += &format!("?P<{}>", name.ok_or(malformed)?);
        } else if self.eat("?") {
            let flags: String =
                self.rest.clone().take_while(|symbol| "imsU-".contains(*symbol)).collect();
            self.eat(&flags);
            if flags.ends_with('-') || flags.matches('-').count() > 1 {
                return Err(malformed);
            }
            match self.rest.next() {
                Some(':') => opening += &format!("?{flags}:"),
                Some(')') => {
                    self.output.extend((!flags.is_empty()).then(|| format!("(?{flags})")));
                    self.last = Last::Gap;
                    return Ok(());
                }
                _ => return Err(malformed),
            }
        }
        self.output += &opening;
        self.outer_copies.push(mem::replace(&mut self.copies, 1));
        self.last = Last::Nothing;
        Ok(())
    }

    /// A `{` that does not start a count is plain text.
    fn count(&mut self) -> Result<(), Flaw> {
        let text: String =
            self.rest.clone().take_while(|symbol| matches!(symbol, '0'..='9' | ',')).collect();
        let number = |digits: &str| {
            let is_number = digits == "0" || digits.starts_with(|digit| matches!(digit, '1'..='9'));
            (is_number && !digits.contains(',')).then(|| digits.parse().unwrap_or(u32::MAX))
        };
        let (least, most) = match text.split_once(',') {
            Some((least, "")) => (number(least), number(least)),
            Some((least, most)) => (number(least), number(most)),
            None => (number(&text), number(&text)),
        };
        match least.zip(most) {
            Some((least, most)) if self.eat(&format!("{text}}}")) => {
                if least > most || most > MAX_COUNT {
                    return Err(Flaw::Invalid("a count that is backwards or over 1000"));
                }
                // Rust would drop the groups of such an item, and number the others differently.
                if text.trim_start_matches("0,") == "0" && self.output.ends_with(')') {
                    return Err(Flaw::Unsupported("a group that is repeated no times"));
                }
                self.repeat(&format!("{{{text}}}"), most.max(1))
            }
            _ => {
                self.item(&literal('{'));
                Ok(())
            }
        }
    }

    fn repeat(&mut self, operator: &str, times: u32) -> Result<(), Flaw> {
        let copies = match self.last {
            Last::Item { copies } => copies * times,
            Last::Nothing | Last::Repetition => {
                return Err(Flaw::Invalid("a repetition of nothing"));
            }
            Last::Gap => return Err(Flaw::Unsupported("a repetition of flags")),
        };
        if copies > MAX_COUNT {
            return Err(Flaw::Invalid("nested counts that multiply to over 1000"));
        }
        self.copies = self.copies.max(copies);
        self.output += operator;
        if self.eat("?") {
            self.output.push('?');
        }
        self.last = Last::Repetition;
        Ok(())
    }

    fn escape(&mut self) -> Result<(), Flaw> {
        if self.eat("Q") {
            let text = self.until(r"\E").unwrap_or_else(|| self.rest.by_ref().collect());
            self.last = Last::Gap;
            text.chars().for_each(|symbol| self.item(&literal(symbol)));
            return Ok(());
        }
        let assertions = [("A", r"\A"), ("z", r"\z"), ("b", r"(?-u:\b)"), ("B", r"(?-u:\B)")];
        let item = match assertions.into_iter().find(|(letter, _)| self.eat(letter)) {
            Some((_, assertion)) => assertion.into(),
            None => match self.escaped_class()? {
                Some(class) => class,
                None => literal(self.escaped_character()?),
            },
        };
        self.item(&item);
        Ok(())
    }

    /// Reads what follows a `\`, if that names a class.
    fn escaped_class(&mut self) -> Result<Option<String>, Flaw> {
        let Some(letter) = self.rest.clone().next().filter(|letter| "dswpDSWP".contains(*letter))
        else {
            return Ok(None);
        };
        self.rest.next();
        let mut is_negated = letter.is_ascii_uppercase();
        let members = match letter.to_ascii_lowercase() {
            'd' => "0-9".into(),
            's' => r"\t\n\f\r ".into(),
            'w' => "0-9A-Za-z_".into(),
            _ => {
                let name = if self.eat("{") {
                    self.until("}")
                } else {
                    self.rest.next().map(String::from)
                };
                let name = name.ok_or(Flaw::Invalid(r"a `\p` without a name"))?;
                is_negated ^= name.starts_with('^');
                unicode_class(name.strip_prefix('^').unwrap_or(&name))?
            }
        };
        Ok(Some(format!("[{}{members}]", if is_negated { "^" } else { "" })))
    }

    /// Reads what follows a `\` as one character.
    fn escaped_character(&mut self) -> Result<char, Flaw> {
        let malformed = Flaw::Invalid("an escape that Go's syntax lacks, such as a back-reference");
        let octal: String =
            self.rest.clone().take(3).take_while(|digit| digit.is_digit(8)).collect();
        let (digits, radix) = if (octal.len() > 1 || octal == "0") && self.eat(&octal) {
            (octal, 8)
        } else if self.eat("x{") {
            (self.until("}").ok_or(malformed)?, 16)
        } else if self.eat("x") {
            let digits: String = self.rest.by_ref().take(2).collect();
            (Some(digits).filter(|digits| digits.len() == 2).ok_or(malformed)?, 16)
        } else {
            return match self.rest.next().ok_or(malformed)? {
                'a' => Ok('\x07'),
                'f' => Ok('\x0c'),
                'n' => Ok('\n'),
                'r' => Ok('\r'),
                't' => Ok('\t'),
                'v' => Ok('\x0b'),
                symbol if symbol.is_ascii() && !symbol.is_ascii_alphanumeric() => Ok(symbol),
                _ => Err(malformed),
            };
        };
        let code = u32::from_str_radix(&digits, radix).ok().filter(|_| !digits.starts_with('+'));
        char::from_u32(code.ok_or(malformed)?).ok_or(Flaw::Unsupported("the code of no character"))
    }

    fn class(&mut self) -> Result<String, Flaw> {
        let mut class = String::from(if self.eat("^") { "[^" } else { "[" });
        // The first member may be a `]`.
        loop {
            class += &self.class_member()?;
            if self.eat("]") {
                return Ok(class + "]");
            }
        }
    }

    fn class_member(&mut self) -> Result<String, Flaw> {
        let start = self.rest.clone();
        if self.eat("[:")
            && let Some(name) = self.until(":]")
        {
            if !is_listed(POSIX_CLASSES, name.strip_prefix('^').unwrap_or(&name)) {
                return Err(Flaw::Invalid("an unknown `[:class:]`"));
            }
            return Ok(format!("[:{name}:]"));
        }
        self.rest = start.clone();
        if self.eat("\\")
            && let Some(class) = self.escaped_class()?
        {
            return Ok(class);
        }
        self.rest = start;

        let low = self.class_character()?;
        if self.rest.as_str().starts_with("-]") || !self.eat("-") {
            return Ok(literal(low));
        }
        let high = self.class_character()?;
        if high < low {
            return Err(Flaw::Invalid("a range that is backwards"));
        }
        Ok(format!("{}-{}", literal(low), literal(high)))
    }

    fn class_character(&mut self) -> Result<char, Flaw> {
        match self.rest.next().ok_or(Flaw::Invalid("a `[` that is not closed"))? {
            '\\' => self.escaped_character(),
            symbol => Ok(symbol),
        }
    }
}

fn unicode_class(name: &str) -> Result<String, Flaw> {
    if name == "Any" {
        Ok(r"\p{Any}".into())
    } else if is_listed(CATEGORIES, name) {
        Ok(format!(r"\p{{gc={name}}}&&{KNOWN}"))
    } else if is_listed(SCRIPTS, name) {
        Ok(format!(r"\p{{sc={name}}}&&{KNOWN}"))
    } else {
        Err(Flaw::Unsupported(r"a `\p` name that is neither a category nor a common script"))
    }
}

fn is_listed(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|listed| listed == name)
}
