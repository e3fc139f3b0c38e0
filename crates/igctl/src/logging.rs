//! Where the gateway's log and traces go.

use std::{env, io, thread};

use tracing::Level;
use tracing_subscriber::filter::{FilterExt, Targets};
use tracing_subscriber::{fmt, prelude::*};

use crate::throttle::{self, Throttle};

/// OpenTelemetry's variables for a collector's URL. The first that is set counts.
const COLLECTOR_VARIABLES: [&str; 2] =
    ["OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "OTEL_EXPORTER_OTLP_ENDPOINT"];

/// When it is dropped, it logs how many lines were suppressed, and sends the spans that are still
/// queued.
#[must_use]
pub(crate) struct Logging {
    throttle: Throttle,
    #[cfg(feature = "otlp")]
    _exporter: Option<crate::otlp::Exporter>,
}

impl Logging {
    /// Logs to standard error, and exports traces if the environment names a collector.
    pub(crate) fn start() -> anyhow::Result<Self> {
        // The filter is this layer's alone. It hides the spans, which are at the debug level.
        let ours = ["igctl", "ig_"].map(|target| (target, Level::INFO));
        // Another crate may turn colour on, and it would then reach pipes too.
        let log = fmt::layer().with_ansi(false).with_writer(io::stderr).with_target(false);
        let throttle = Throttle::default();
        let filter = Targets::new().with_targets(ours).and(throttle.clone());
        let subscriber = tracing_subscriber::registry().with(log.with_filter(filter));
        report_each_period(throttle.clone())?;
        let collector = COLLECTOR_VARIABLES.into_iter().find_map(|variable| {
            Some((variable, env::var(variable).ok().filter(|url| !url.is_empty())?))
        });

        cfg_select! {
            feature = "otlp" => {
                use {crate::otlp::Exporter, anyhow::Context};

                let start = |(variable, url): (_, String)| Exporter::start(&url).context(variable);
                let exporter = collector.map(start).transpose()?;
                subscriber.with(exporter.as_ref().map(Exporter::layer)).try_init()?;
                Ok(Self { throttle, _exporter: exporter })
            }
            _ => {
                if let Some((variable, _)) = collector {
                    crate::output::note(format_args!(
                        "warning: {variable} is set, but no traces are sent: \
                         this igctl was built without `--features otlp`"
                    ));
                }
                subscriber.try_init()?;
                Ok(Self { throttle })
            }
        }
    }
}

impl Drop for Logging {
    fn drop(&mut self) {
        self.throttle.report();
    }
}

fn report_each_period(throttle: Throttle) -> io::Result<()> {
    let report = move || {
        loop {
            thread::sleep(throttle::PERIOD);
            throttle.report();
        }
    };
    thread::Builder::new().name("log throttle".into()).spawn(report).map(drop)
}
