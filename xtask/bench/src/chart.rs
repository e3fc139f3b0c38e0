//! The headline ratios as an SVG. It has no background, and its colours suit a light or a dark one.

use std::fmt::Write;

use anyhow::{Result, ensure};

const WIDTH: f64 = 760.0;
const PLOT: (f64, f64) = (370.0, 690.0);
const TOP: f64 = 44.0;
const ROW: f64 = 26.0;

const STYLE: &str = "text{font:13px system-ui,sans-serif;fill:#757d87}line{stroke:#757d87}\
    .bold{font-weight:600}.grid{opacity:.25}.target{stroke:#d2691e;stroke-width:3}rect{fill:#3b82d9}";

pub struct Headline {
    pub work: String,
    pub beside: &'static str,
    pub speed: f64,
    pub target: Option<f64>,
}

/// A bar for each headline, on a logarithmic axis. One that passes its mark has met its target.
pub fn draw(headlines: &[Headline]) -> Result<String> {
    ensure!(!headlines.is_empty(), "these sections have nothing to chart");
    let ratios = headlines.iter().flat_map(|it| it.target.into_iter().chain([it.speed]));
    let (low, high) = ratios
        .map(f64::log10)
        .fold((-1.0, 1.0), |(low, high), power| (power.floor().min(low), power.ceil().max(high)));
    let x = |ratio: f64| PLOT.0 + (PLOT.1 - PLOT.0) * (ratio.log10() - low) / (high - low);
    let bottom = TOP + ROW * headlines.len() as f64;

    let mut svg = Svg::new(bottom + 28.0)?;
    svg.text(8.0, 22.0, r#"class="bold""#, "Our speed beside a peer or a limit: longer is faster")?;
    svg.upright(PLOT.1 + 8.0, 10.0, 26.0, "target")?;
    svg.text(WIDTH - 8.0, 22.0, r#"text-anchor="end""#, "target")?;
    for power in low as i32..=high as i32 {
        let ratio = 10_f64.powi(power);
        svg.upright(x(ratio), TOP, bottom, if power == 0 { "axis" } else { "grid" })?;
        svg.text(x(ratio), bottom + 18.0, r#"text-anchor="middle""#, &format!("{ratio}x"))?;
    }
    for (row, Headline { work, beside, speed, target }) in headlines.iter().enumerate() {
        let middle = TOP + ROW * (row as f64 + 0.5);
        let label = format!(r#"<tspan class="bold">{work}</tspan> beside {beside}"#);
        svg.text(8.0, middle + 4.0, "", &label)?;
        svg.bar(PLOT.0, x(*speed), middle)?;
        if let Some(target) = *target {
            svg.upright(x(target), middle - 10.0, middle + 10.0, "target")?;
        }
        let figure = format!("{speed:.*}x", if *speed < 1.0 { 2 } else { 1 });
        svg.text(WIDTH - 8.0, middle + 4.0, r#"class="bold" text-anchor="end""#, &figure)?;
    }
    Ok(svg.0 + "</svg>\n")
}

struct Svg(String);

impl Svg {
    fn new(height: f64) -> Result<Self> {
        let size = format!(r#"width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}""#);
        let mut svg = String::new();
        writeln!(svg, r#"<svg xmlns="http://www.w3.org/2000/svg" role="img" {size}>"#)?;
        writeln!(svg, "<title>Speed beside peers and limits</title>\n<style>{STYLE}</style>")?;
        Ok(Self(svg))
    }

    fn text(&mut self, x: f64, y: f64, attributes: &str, markup: &str) -> Result<()> {
        Ok(writeln!(self.0, r#"<text x="{x:.0}" y="{y}" {attributes}>{markup}</text>"#)?)
    }

    fn upright(&mut self, x: f64, top: f64, bottom: f64, class: &str) -> Result<()> {
        let ends = format!(r#"x1="{x:.1}" x2="{x:.1}" y1="{top}" y2="{bottom}""#);
        Ok(writeln!(self.0, r#"<line class="{class}" {ends}/>"#)?)
    }

    fn bar(&mut self, left: f64, right: f64, middle: f64) -> Result<()> {
        let (top, width) = (middle - 6.0, right - left);
        Ok(writeln!(self.0, r#"<rect x="{left:.1}" y="{top}" width="{width:.1}" height="12"/>"#)?)
    }
}
