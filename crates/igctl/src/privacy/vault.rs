//! The commands that use the vault in the state folder.

use std::io::{self, Read};
use std::{path::PathBuf, time::Duration};

use anyhow::{Context, bail, ensure};
use clap::builder::NonEmptyStringValueParser;
use clap::{ArgGroup, Args, ValueEnum};
use ig_core::system;
use ig_gateway::{StateDir, Stores};
use ig_privacy::files::{FileError, Format, Notice, Preview, Transfer};
use ig_privacy::{EntityType, Grant, KeyRing, PlaceholderStyle, Privacy, PrivacyBuilder};
use ig_privacy::{RestoreOptions, Schema, Withheld};

use super::format::{self, FormatFlags};
use super::input::{Input, InputArgument};
use super::policy::{self, PolicyFlags};
use crate::output;

/// Replace the personal data in a file with placeholders, and remove its secrets
///
/// The values are stored under the name that you give as --scope, and `igctl restore` puts them
/// back. Secrets such as passwords become markers like `[BLOCKED_PASSWORD]`, and cannot be
/// restored.
#[derive(Args)]
#[command(after_help = "Example:\n  igctl protect --scope tickets customers.csv > safe.csv")]
pub(crate) struct Protect {
    #[command(flatten)]
    file: FileFlags,
    #[command(flatten)]
    policy: PolicyFlags,
    /// A JSON Schema whose `x-privacy` and `format` keywords say which fields hold personal data
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    /// The style of new placeholders
    #[arg(long, value_enum, default_value_t)]
    style: Style,
    /// The same as `--style opaque`
    #[arg(long, hide = true, conflicts_with = "style")]
    opaque: bool,
    /// Delete the scope's values after this long, such as 30d [default: the time that was set
    /// before, or never]
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
    retention: Option<Duration>,
}

/// Put the real values back in place of the placeholders that `igctl protect` made
#[derive(Args)]
#[command(after_help = "Example:\n  igctl restore --scope tickets --allow EMAIL,PERSON reply.txt")]
#[command(group(ArgGroup::new("grants").required(true)))]
pub(crate) struct Restore {
    #[command(flatten)]
    file: FileFlags,
    /// Restore these types, or the classes PII and SENSITIVE, separated by commas
    #[arg(long, value_name = "TYPES", value_delimiter = ',', group = "grants")]
    allow: Vec<Grant>,
    /// Restore the values of all types
    #[arg(long, group = "grants")]
    trusted: bool,
    /// Show the values of other types partly masked, such as **** **** **** 1111
    #[arg(long)]
    mask: bool,
    /// Show the values of other types as `[REDACTED_<TYPE>]`
    #[arg(long, conflicts_with = "mask")]
    redact: bool,
}

/// Delete the values that `igctl protect` stored in a scope, so that they can never be restored
#[derive(Args)]
#[command(after_help = "Example:\n  igctl forget --scope tickets")]
pub(crate) struct Forget {
    #[command(flatten)]
    scope: ScopeFlag,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Style {
    /// Like `[EMAIL_3f9a1c0b7e]`. It cannot be restored in the wrong scope
    #[default]
    Opaque,
    /// Like `[EMAIL_1]`. Every scope counts from 1, so the wrong scope restores a wrong value
    Sequential,
}

impl From<Style> for PlaceholderStyle {
    fn from(style: Style) -> Self {
        match style {
            Style::Opaque => Self::Opaque,
            Style::Sequential => Self::Sequential,
        }
    }
}

#[derive(Args)]
struct ScopeFlag {
    /// A name of your choice for a set of placeholders and their values. Within one scope, a value
    /// always gets the same placeholder
    #[arg(long = "scope", value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    name: String,
}

#[derive(Args)]
struct FileFlags {
    #[command(flatten)]
    scope: ScopeFlag,
    #[command(flatten)]
    flags: FormatFlags,
    #[command(flatten)]
    input: InputArgument,
}

impl Protect {
    pub(crate) async fn run(self) -> anyhow::Result<()> {
        ensure!(
            self.retention != Some(Duration::ZERO),
            "with --retention 0, nothing could be restored"
        );
        let policy = self.policy.read()?;
        let schema = self.schema.map(read_schema).transpose()?;
        let mut input = self.file.input.open()?;
        let state = StateDir::locate()?;
        let keys = state.keys_or_generate()?;
        let stores = state.open_checked(&keys).await?;
        let engine = || engine(&keys, &stores);
        let kept_until = engine().build()?.expires_at(&self.file.scope.name).await?;
        let retention = retention(self.retention, kept_until)?;
        let privacy = engine().policy(policy).retention(retention).style(self.style.into());
        let mut session = privacy.build()?.session(&self.file.scope.name);
        if let Some(schema) = schema {
            session = session.with_schema(&schema);
        }
        let format = match self.file.named_format() {
            Some(format) => format,
            None => Format::of_start(input.start()?),
        };
        let preview = input.read_ahead(|file| {
            Preview::read(&session, format, &mut self.file.flags.decode(file))
        })?;
        let outcome = self.file.transfer(format, input, |transfer| {
            transfer.protect_with_notices(&session, preview.transpose()?)
        });
        let blocked = session.summary().blocked;
        if blocked > 0 {
            output::note(format_args!("secrets removed, which cannot be restored: {blocked}"));
        }
        // Commit even after a failure, since some placeholders may have been written out.
        let committed = stores.commit(&keys).await;
        outcome.and(committed.map_err(Into::into))
    }
}

impl Restore {
    pub(crate) async fn run(self) -> anyhow::Result<()> {
        // Wait for input first. In a pipe from `protect`, the key is certain to exist only by then.
        let input = self.file.input.open()?;
        let state = StateDir::locate()?;
        let keys = state.keys()?;
        let stores = state.open_checked(&keys).await?;
        // Reading a scope does not lengthen the life that `protect` gave it.
        let privacy = engine(&keys, &stores).retention(Duration::ZERO).build()?;
        let session = privacy.open(&self.file.scope.name).await?;
        let stored = session.summary().values;
        for grant in &self.allow {
            if let Grant::Type(entity) = grant
                && !EntityType::BUILT_IN.contains(entity)
                && !stored.contains_key(entity)
            {
                let types: Vec<_> = stored.keys().map(EntityType::as_str).collect();
                bail!("--allow: there is no type {entity}; this scope has [{}]", types.join(", "));
            }
        }
        if stored.is_empty() {
            output::note("warning: this scope has no values; it is new, expired or misspelt");
        }

        let options = if self.trusted {
            RestoreOptions::trusted()
        } else {
            RestoreOptions::allow(self.allow)
        };
        let withheld = if self.mask {
            Withheld::Mask
        } else if self.redact {
            Withheld::Redact
        } else {
            Withheld::Keep
        };
        let options = options.withheld(withheld);
        let format = self.file.named_format().unwrap_or(Format::Text);
        self.file.transfer(format, input, |transfer| {
            transfer.restore(&session, &options).map(|()| Vec::new())
        })
    }
}

impl Forget {
    pub(crate) async fn run(self) -> anyhow::Result<()> {
        let state = StateDir::locate()?;
        let keys = state.keys()?;
        let stores = state.open_checked(&keys).await?;
        let privacy = engine(&keys, &stores).retention(Duration::ZERO).build()?;
        // A scope that cannot be read can still be deleted.
        let opened = privacy.open(&self.scope.name).await;
        let is_empty = opened.is_ok_and(|session| session.summary().values.is_empty());
        privacy.destroy(&self.scope.name).await?;
        stores.commit(&keys).await?;
        ensure!(
            !is_empty,
            "this scope has no values; it is new, expired or misspelt, so check --scope"
        );
        Ok(())
    }
}

impl FileFlags {
    fn named_format(&self) -> Option<Format> {
        self.flags.named_format(&self.input)
    }

    fn transfer(
        &self,
        format: Format,
        mut input: Input,
        run: impl FnOnce(Transfer<'_>) -> Result<Vec<Notice>, FileError>,
    ) -> anyhow::Result<()> {
        // Decoding removes the byte order mark, which Excel needs to read UTF-8 correctly. JSON
        // must not have one.
        let is_utf16 = matches!(input.start()?, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
        let keeps_mark = is_utf16 && matches!(format, Format::Text | Format::Csv);
        let mark = if keeps_mark { "\u{feff}" } else { "" };
        let Input { reader, mut progress, .. } = input;
        let output = &mut io::stdout().lock();
        let on_bad_row = &mut |row| progress.bad_row(row);
        let input = &mut mark.as_bytes().chain(self.flags.decode(reader));
        let notices =
            run(Transfer { format, input, output, on_bad_row }).map_err(format::explain)?;
        format::warn_of(&notices);
        progress.finish()
    }
}

/// The retention to use. A scope's retention can be extended but never shortened, since earlier
/// files may depend on it.
fn retention(asked: Option<Duration>, kept_until: Option<i64>) -> anyhow::Result<Duration> {
    let left = kept_until.map(|at| {
        Duration::from_millis(at.saturating_sub(system::unix_millis()).max(1).cast_unsigned())
    });
    if let (Some(asked), Some(left)) = (asked, left) {
        // The store may keep a scope a little past its time.
        ensure!(
            left <= asked.saturating_add(asked / 8),
            "--retention: this scope is already kept for longer; use another, or `igctl forget` it"
        );
    }
    Ok(asked.or(left).unwrap_or(Duration::MAX))
}

fn engine(keys: &KeyRing, stores: &Stores) -> PrivacyBuilder {
    Privacy::builder().key(keys.clone()).store(stores.vault.clone())
}

fn read_schema(path: PathBuf) -> anyhow::Result<Schema> {
    let schema = serde_json::from_str(&policy::read(&path)?).map_err(anyhow::Error::from);
    schema.and_then(|schema| Ok(Schema::new(schema)?)).context(path.display().to_string())
}
