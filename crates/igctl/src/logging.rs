//! Where the gateway's log and traces go.

use std::{env, io};

use tracing::Level;
use tracing_subscriber::{filter::Targets, fmt, prelude::*};

/// OpenTelemetry's variables for a collector's URL. The first that is set counts.
const COLLECTOR_VARIABLES: [&str; 2] =
    ["OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "OTEL_EXPORTER_OTLP_ENDPOINT"];

/// Dropping it sends the spans that are still queued.
#[must_use]
pub(crate) struct Logging {
    #[cfg(feature = "otlp")]
    _exporter: Option<crate::otlp::Exporter>,
}

impl Logging {
    /// Logs to standard error, and exports traces if the environment names a collector.
    pub(crate) fn start() -> anyhow::Result<Self> {
        // The filter is this layer's alone. It hides the spans, which are at the debug level.
        let ours = ["igctl", "ig_gateway", "ig_gate"].map(|target| (target, Level::INFO));
        // Another crate may turn colour on, and it would then reach pipes too.
        let log = fmt::layer().with_ansi(false).with_writer(io::stderr).with_target(false);
        let subscriber =
            tracing_subscriber::registry().with(log.with_filter(Targets::new().with_targets(ours)));
        let collector = COLLECTOR_VARIABLES.into_iter().find_map(|variable| {
            Some((variable, env::var(variable).ok().filter(|url| !url.is_empty())?))
        });

        cfg_select! {
            feature = "otlp" => {
                use {crate::otlp::Exporter, anyhow::Context};

                let start = |(variable, url): (_, String)| Exporter::start(&url).context(variable);
                let exporter = collector.map(start).transpose()?;
                subscriber.with(exporter.as_ref().map(Exporter::layer)).try_init()?;
                Ok(Self { _exporter: exporter })
            }
            _ => {
                if let Some((variable, _)) = collector {
                    crate::output::note(format_args!(
                        "warning: {variable} is set, but no traces are sent: \
                         this igctl was built without `--features otlp`"
                    ));
                }
                subscriber.try_init()?;
                Ok(Self {})
            }
        }
    }
}
