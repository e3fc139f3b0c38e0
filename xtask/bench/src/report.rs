//! What the sections found: targets met or missed, and the ratios for the chart.

use crate::{chart::Headline, table};

#[derive(Default)]
pub struct Report {
    targets: Vec<Target>,
    headlines: Vec<Headline>,
}

struct Target {
    name: String,
    measured: String,
    wanted: String,
    is_met: bool,
}

impl Report {
    pub fn at_least(&mut self, name: &str, measured: f64, least: f64, unit: &str) {
        self.target(name, measured, unit, format!("at least {least}"), measured >= least);
    }

    pub fn at_most(&mut self, name: &str, measured: f64, most: f64, unit: &str) {
        self.target(name, measured, unit, format!("at most {most}"), measured <= most);
    }

    fn target(&mut self, name: &str, measured: f64, unit: &str, bound: String, is_met: bool) {
        let (measured, wanted) = (format!("{measured:.2}{unit}"), bound + unit);
        self.targets.push(Target { name: name.into(), measured, wanted, is_met });
    }

    /// `speed` and `target` are multiples of the speed of `beside`.
    pub fn headline(&mut self, work: &str, beside: &'static str, speed: f64, target: Option<f64>) {
        self.headlines.push(Headline { work: work.into(), beside, speed, target });
    }

    pub fn headlines(&self) -> &[Headline] {
        &self.headlines
    }

    /// Returns how many were missed.
    pub fn print_targets(&self) -> usize {
        if !self.targets.is_empty() {
            table::start("Targets", "Work | Measured | Target | Met");
        }
        for Target { name, measured, wanted, is_met } in &self.targets {
            let verdict = if *is_met { "yes" } else { "**no**" };
            println!("| {name} | {measured} | {wanted} | {verdict} |");
        }
        self.targets.iter().filter(|target| !target.is_met).count()
    }
}
