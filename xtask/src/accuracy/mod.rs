//! Scores detection against labelled texts, and counts its alarms in texts that need no labels.

mod labelled;
mod report;
mod tally;

use std::path::{Path, PathBuf};
use std::{collections::BTreeSet, fs};

use anyhow::{Context, Result, anyhow, ensure};
use ig_privacy::Privacy;
use walkdir::{DirEntry, WalkDir};

use self::{labelled::Span, tally::Tally};

/// Prints a report for each `*.jsonl` file in `dir`, and one for all of them as if they were one file.
pub(crate) fn score(dir: &Path) -> Result<()> {
    let mut files = files_in(WalkDir::new(dir).min_depth(1).max_depth(1))?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "jsonl"));
    ensure!(!files.is_empty(), "no *.jsonl file in {}", dir.display());
    let sets = files.iter().map(|file| labelled::read(file)).collect::<Result<Vec<_>>>()?;

    let (privacy, mut pooled) = (Privacy::new()?, Tally::default());
    for (file, rows) in files.iter().zip(sets) {
        let mut tally = Tally::default();
        for row in rows {
            let predicted = detect(&privacy, &row.text)?;
            tally.add(&row.text, &row.spans, &predicted);
            pooled.add(&row.text, &row.spans, &predicted);
        }
        println!("{}\n{tally}", file.display());
    }
    print!("pooled\n{pooled}");
    Ok(())
}

/// Prints the alarms per MB in code and logs. With `list`, prints each alarm first.
pub(crate) fn count_alarms(paths: &[PathBuf], list: bool) -> Result<()> {
    let (privacy, mut tally) = (Privacy::new()?, Tally::default());
    let (mut read, mut skipped) = (0, 0);
    for path in paths {
        for file in files_in(WalkDir::new(path))? {
            let bytes =
                fs::read(&file).with_context(|| format!("cannot read {}", file.display()))?;
            let Some(text) = str::from_utf8(&bytes).ok().filter(|text| !text.contains('\0')) else {
                skipped += 1;
                continue;
            };
            let alarms = detect(&privacy, text)?;
            for Span { start, end, kind } in alarms.iter().filter(|_| list) {
                let value = text.get(*start..*end).unwrap_or_default();
                println!("{}\t{start}\t{kind}\t{value:?}", file.display());
            }
            tally.add(text, &BTreeSet::new(), &alarms);
            read += 1;
        }
    }
    ensure!(tally.bytes > 0, "there is no text in those paths");
    print!("{} bytes in {read} text files; {skipped} other files skipped\n{tally}", tally.bytes);
    Ok(())
}

/// The files of a walk, sorted, without hidden ones such as `.git`.
fn files_in(walk: WalkDir) -> Result<Vec<PathBuf>> {
    let is_hidden = |entry: &DirEntry| {
        entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let entries = walk.sort_by_file_name().into_iter().filter_entry(|entry| !is_hidden(entry));
    let paths = entries.map(|entry| entry.map(DirEntry::into_path));
    // The error's message already holds its cause, which `?` alone would print again.
    let mut paths = paths.collect::<Result<Vec<_>, _>>().map_err(|error| anyhow!("{error}"))?;
    paths.retain(|path| path.is_file());
    Ok(paths)
}

fn detect(privacy: &Privacy, text: &str) -> Result<BTreeSet<Span>> {
    Ok(privacy.detect(text)?.into_iter().map(Span::from).collect())
}
