use core::str::Chars;

/// A well-formed pattern with the rules of Go's `path.Match`.
///
/// | Syntax | Matches |
/// |---|---|
/// | `*` | any run without `/` |
/// | `?` | one character other than `/` |
/// | `[a-cx]`, `[^a-cx]` | one character in, or not in, the set |
/// | `\c` | the character `c` |
///
/// In a caveat, an entry without `*`, `?` or `[` is a plain name. Every entry also matches a name
/// that is identical to it.
///
/// ```
/// let glob = ig_capability::Glob::new("read_*")?;
/// assert!(glob.matches("read_file") && !glob.matches("read_/etc"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Glob<'a>(&'a str);

/// A pattern has an open or empty set, a misplaced `-` or `]` in a set, or a backslash at its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("malformed glob")]
#[expect(clippy::exhaustive_structs, reason = "there is one way to fail")]
pub struct MalformedGlob;

impl<'a> Glob<'a> {
    /// Checks the syntax of `pattern`.
    ///
    /// # Errors
    ///
    /// A set is open, empty or malformed, or the pattern ends with a backslash.
    pub fn new(pattern: &'a str) -> Result<Self, MalformedGlob> {
        let mut rest = pattern.chars();
        while let Some(symbol) = rest.next() {
            let is_well_formed = match symbol {
                '\\' => rest.next().is_some(),
                '[' => in_set(&mut rest, '\0').is_some(),
                _ => true,
            };
            if !is_well_formed {
                return Err(MalformedGlob);
            }
        }
        Ok(Self(pattern))
    }

    /// Whether the pattern matches the whole of `name`.
    pub fn matches(self, name: &str) -> bool {
        Matcher { name, wildcards_cross_slash: false }.matches(self.0)
    }

    /// Whether a deny list with this entry would match `name`. It matches like an allow list,
    /// except that wildcards also match `/`. Use it wherever a match adds a restriction.
    pub fn matches_across_slashes(self, name: &str) -> bool {
        if self.0 == name {
            return true;
        }
        if !has_wildcard(self.0) {
            return false;
        }
        let across_slashes = Matcher { name, wildcards_cross_slash: true };
        self.matches(name) || (name.contains('/') && across_slashes.matches(self.0))
    }
}

/// Whether an entry of an allow list covers `name`. A malformed glob covers only itself.
pub(crate) fn allows(entry: &str, name: &str) -> bool {
    entry == name || has_wildcard(entry) && Glob::new(entry).is_ok_and(|glob| glob.matches(name))
}

/// Whether a deny-list entry matches `name`. Unlike in an allow list, wildcards also match `/`.
pub(crate) fn denies(entry: &str, name: &str) -> Result<bool, MalformedGlob> {
    if !has_wildcard(entry) {
        return Ok(entry == name);
    }
    Ok(Glob::new(entry)?.matches_across_slashes(name))
}

/// Whether an entry is a plain name or a well-formed glob.
pub(crate) fn is_valid(entry: &str) -> bool {
    !has_wildcard(entry) || Glob::new(entry).is_ok()
}

fn has_wildcard(entry: &str) -> bool {
    entry.bytes().any(|byte| matches!(byte, b'*' | b'?' | b'['))
}

struct Matcher<'a> {
    name: &'a str,
    wildcards_cross_slash: bool,
}

impl Matcher<'_> {
    /// As in Go, the part after a star takes its leftmost match, with no backtracking.
    fn matches(&self, mut pattern: &str) -> bool {
        let mut at = 0;
        while !pattern.is_empty() {
            let piece = pattern.trim_start_matches('*');
            let follows_star = piece.len() < pattern.len();
            loop {
                if let Some((rest, end)) = self.match_piece(piece, at)
                    && (!rest.is_empty() || end == self.name.len())
                {
                    pattern = rest;
                    at = end;
                    break;
                }
                match self.name.as_bytes().get(at) {
                    Some(&byte) if follows_star && self.wildcard_takes(byte.into()) => at += 1,
                    _ => return false,
                }
            }
        }
        at == self.name.len()
    }

    /// Matches up to the next star, and returns the rest of the pattern and where the match ends.
    fn match_piece<'p>(&self, pattern: &'p str, mut at: usize) -> Option<(&'p str, usize)> {
        let mut symbols = pattern.chars();
        loop {
            let rest = symbols.as_str();
            let Some(symbol) = symbols.next().filter(|symbol| *symbol != '*') else {
                return Some((rest, at));
            };
            // A star moves by bytes. Go reads a byte inside a character as U+FFFD, which a
            // wildcard or a set can match and a literal cannot.
            let whole = match self.name.get(at..) {
                Some(text) => Some(text.chars().next()?),
                None => None,
            };
            let character = whole.unwrap_or(char::REPLACEMENT_CHARACTER);
            let is_match = match symbol {
                '?' => self.wildcard_takes(character),
                '[' => in_set(&mut symbols, character)?,
                '\\' => whole == Some(symbols.next()?),
                literal => whole == Some(literal),
            };
            if !is_match {
                return None;
            }
            at += whole.map_or(1, char::len_utf8);
        }
    }

    fn wildcard_takes(&self, character: char) -> bool {
        self.wildcards_cross_slash || character != '/'
    }
}

/// Reads a set from after its `[` to after its `]`. `None` means that it is malformed.
fn in_set(symbols: &mut Chars<'_>, character: char) -> Option<bool> {
    let is_negated = skip(symbols, '^');
    let mut is_member = false;
    loop {
        let low = set_member(symbols)?;
        let high = if skip(symbols, '-') { set_member(symbols)? } else { low };
        is_member |= (low..=high).contains(&character);
        if skip(symbols, ']') {
            return Some(is_member != is_negated);
        }
    }
}

fn set_member(symbols: &mut Chars<'_>) -> Option<char> {
    match symbols.next()? {
        '-' | ']' => None,
        '\\' => symbols.next(),
        member => Some(member),
    }
}

/// Moves past `symbol` if it comes next.
fn skip(symbols: &mut Chars<'_>, symbol: char) -> bool {
    let Some(rest) = symbols.as_str().strip_prefix(symbol) else { return false };
    *symbols = rest.chars();
    true
}
