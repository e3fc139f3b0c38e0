//! `docs/reference/settings.md` must list every setting and variable, with the right defaults.
//!
//! The parser itself is asked which settings exist: it answers an unknown key with the known ones.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use ig_gateway::Config;
use regex::Regex;

/// Where the keys of a table go in a [`Table`]'s template.
const HOLE: &str = "HOLE";

/// The values that can hold a table: the table itself, a list of tables, and tables by name.
const SHAPES: [&str; 3] = ["{ HOLE }", "[{ HOLE }]", "{ name = { HOLE } }"];

/// A table of the settings file.
struct Table {
    /// Whole settings as an inline table, such as `{ limits = { HOLE } }`.
    template: String,
    keys: BTreeSet<String>,
}

/// A table of the page: each key, with its cell of the column "Default".
type Rows = BTreeMap<String, String>;

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn page() -> String {
    fs::read_to_string(repository().join("docs/reference/settings.md")).unwrap()
}

/// The first group of each match.
fn find_all(pattern: &str, text: &str) -> BTreeSet<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found[1].to_owned()).collect()
}

fn parse(template: &str, entry: &str) -> Result<Config, toml::de::Error> {
    let text = format!("root = {}", template.replace(HOLE, entry));
    let mut file: BTreeMap<String, Config> = toml::from_str(&text)?;
    Ok(file.remove("root").unwrap())
}

/// The table at the template's hole, if the parser expects one with fixed keys there.
fn probe(template: String) -> Option<Table> {
    let error = parse(&template, "probe = 0").err()?;
    let expected = error.message().strip_prefix("unknown field `probe`")?;
    Some(Table { template, keys: find_all(r"`(\w+)`", expected) })
}

/// Every kind of table that the parser knows. One that can stand in several places is given once.
fn parser_tables() -> Vec<Table> {
    let mut tables: Vec<Table> = Vec::new();
    let mut unvisited = vec![probe(SHAPES[0].into()).unwrap()];
    while let Some(table) = unvisited.pop() {
        for key in &table.keys {
            let nest = |shape| table.template.replace(HOLE, &format!("{key} = {shape}"));
            unvisited.extend(SHAPES.into_iter().map(nest).find_map(probe));
        }
        if tables.iter().all(|known| known.keys != table.keys) {
            tables.push(table);
        }
    }
    tables
}

fn page_tables() -> Vec<Rows> {
    let row = |line: &str| {
        let cells = Vec::from_iter(line.split('|').map(str::trim));
        (cells[1].trim_matches('`').to_owned(), cells[3].to_owned())
    };
    let page = page();
    let tables = page.split("\n\n").filter(|block| block.starts_with("| Key | Type | Default |"));
    tables.map(|table| table.lines().skip(2).map(row).collect()).collect()
}

/// `Debug` leaves out most of what could hold a credential, so those parts are compared directly.
fn are_alike(first: &Config, second: &Config) -> bool {
    format!("{first:?}") == format!("{second:?}")
        && first.upstream == second.upstream
        && first.servers == second.servers
        && first.intent == second.intent
}

#[test]
fn the_page_has_exactly_the_keys_of_each_table() {
    let known = BTreeSet::from_iter(parser_tables().into_iter().map(|table| table.keys));
    let listed: BTreeSet<BTreeSet<_>> =
        page_tables().into_iter().map(|rows| rows.into_keys().collect()).collect();
    let only_known = Vec::from_iter(known.difference(&listed));
    let only_listed = Vec::from_iter(listed.difference(&known));
    assert_eq!(
        only_known, only_listed,
        "the parser's keys are on the left, the page's on the right"
    );
}

/// A default that the page sets as code is a TOML value, and writing it out must change nothing.
#[test]
fn the_page_shows_the_defaults() {
    let page_tables = page_tables();
    for table in parser_tables() {
        let rows = page_tables.iter().find(|rows| rows.keys().eq(&table.keys));
        for (key, cell) in rows.expect("the page must have the keys of each table") {
            let Some(value) = cell.strip_prefix('`').and_then(|rest| rest.strip_suffix('`')) else {
                continue;
            };
            let unset = parse(&table.template, "").unwrap();
            let set = parse(&table.template, &format!("{key} = {value}")).unwrap();
            assert!(are_alike(&set, &unset), "{key} in {} is not {value}", table.template);
        }
    }
}

#[test]
fn the_page_has_every_variable() {
    let crates = repository().join("crates");
    let sources = ["ig-gateway/src", "igctl/src"].map(|folder| read_all(&crates.join(folder)));
    let mut names = find_all(r#""INTENTGATE_([A-Z_]+)""#, &sources.concat());

    // From `apply` on, this file spells the names without their prefix.
    let reader = read_all(&crates.join("ig-gateway/src/config/env.rs"));
    let (_, unprefixed) = reader.split_once("fn apply(").unwrap();
    names.extend(find_all(r#""(?:INTENTGATE_)?([A-Z][A-Z_]+)""#, unprefixed));

    let listed = find_all(r"`INTENTGATE_([A-Z_]+)\*?`", &page());
    let missing = Vec::from_iter(names.difference(&listed));
    assert!(missing.is_empty(), "the page lacks these INTENTGATE_ variables: {missing:?}");
}

/// The text of a file, or of all files in a folder.
fn read_all(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| read_all(&entry.unwrap().path())).collect(),
        Err(_) => fs::read_to_string(path).unwrap(),
    }
}
