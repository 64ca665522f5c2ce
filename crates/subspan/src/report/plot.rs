//! Curves as SVG, and heat maps as pictures. Titles and legends stay HTML, so that they wrap on a phone.

use plotters::prelude::*;

use super::Thumbnail;
use crate::algebra::rounded;
use crate::error::Result;
use crate::evaluate::Curve;
use crate::frame::Frame;
use crate::shape::Size;

/// Okabe and Ito's colours, which people with colour blindness can tell apart.
const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(60, 60, 60),
];
/// From low to high. The style sheet's colour bar has the same stops.
const HEAT: [[f32; 3]; 3] = [[68.0, 1.0, 84.0], [33.0, 145.0, 140.0], [253.0, 231.0, 37.0]];

pub(super) struct Plot {
    pub title: String,
    /// Holds only numbers and the fixed names of the axes.
    pub svg: String,
    /// Each curve's name, CSS colour and CSS line style.
    pub legend: Vec<(String, String, &'static str)>,
}

impl Plot {
    /// `None` if there is no point to draw.
    pub fn draw(
        title: &str,
        axes: (&'static str, &'static str),
        is_log: bool,
        curves: &[Curve],
    ) -> Result<Option<Self>> {
        let place = |&(x, y): &(f64, f64)| {
            Some((x, if is_log { y.log10() } else { y })).filter(|(_, y)| y.is_finite())
        };
        let mut lines: Vec<Vec<(f64, f64)>> =
            curves.iter().map(|curve| curve.points.iter().filter_map(place).collect()).collect();
        lines.iter_mut().for_each(|line| line.sort_by(|a, b| a.0.total_cmp(&b.0)));
        if lines.iter().all(Vec::is_empty) {
            return Ok(None);
        }
        let mut svg = String::new();
        draw_lines(&mut svg, axes, is_log, &lines).map_err(std::io::Error::other)?;
        let entry = |(i, curve): (usize, &Curve)| {
            let RGBColor(r, g, b) = COLOURS[i % COLOURS.len()];
            (
                curve.name.clone(),
                format!("#{r:02x}{g:02x}{b:02x}"),
                if i < COLOURS.len() { "solid" } else { "dashed" },
            )
        };
        Ok(Some(Self {
            title: title.to_owned(),
            svg,
            legend: curves.iter().enumerate().map(entry).collect(),
        }))
    }
}

fn draw_lines(
    svg: &mut String,
    axes: (&str, &str),
    is_log: bool,
    lines: &[Vec<(f64, f64)>],
) -> Result<(), DrawingAreaErrorKind<std::io::Error>> {
    let span = |along: fn(&(f64, f64)) -> f64| {
        let (low, high) = bounds(lines.iter().flatten().map(along));
        let margin =
            if high - low > 1e-9 { 0.05 * (high - low) } else { 0.1 * high.abs().max(1.0) };
        low - margin..high + margin
    };
    let area = SVGBackend::with_string(svg, (400, 280)).into_drawing_area();
    let mut chart = ChartBuilder::on(&area)
        .margin(8)
        .x_label_area_size(42)
        .y_label_area_size(62)
        .build_cartesian_2d(span(|point| point.0), span(|point| point.1))?;
    let rounded = |value: f64, places: i32| rounded(value, 10f64.powi(places)).to_string();
    chart
        .configure_mesh()
        .x_desc(axes.0)
        .y_desc(if is_log { format!("{} (log scale)", axes.1) } else { axes.1.to_owned() })
        .x_labels(8)
        .y_labels(7)
        .x_label_formatter(&|x| if x.fract() == 0.0 { rounded(*x, 0) } else { String::new() })
        .y_label_formatter(&|y| if is_log { rounded(10f64.powf(*y), 2) } else { rounded(*y, 5) })
        .max_light_lines(0)
        .bold_line_style(BLACK.mix(0.1))
        .label_style(("sans-serif", 16))
        .draw()?;
    for (i, line) in lines.iter().enumerate() {
        let colour = COLOURS[i % COLOURS.len()];
        if i < COLOURS.len() {
            chart.draw_series(LineSeries::new(line.iter().copied(), colour.stroke_width(2)))?;
        } else {
            chart.draw_series(DashedLineSeries::new(
                line.iter().copied(),
                5,
                4,
                colour.stroke_width(2),
            ))?;
        }
        chart.draw_series(line.iter().map(|&point| Circle::new(point, 3, colour.filled())))?;
    }
    area.present()
}

fn bounds(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)))
}

pub(super) struct HeatMap {
    pub title: String,
    pub picture: Thumbnail,
    pub low: f64,
    pub high: f64,
}

impl HeatMap {
    pub fn draw(title: &str, labels: &[String], values: &[Vec<f64>]) -> Result<Self> {
        let (low, high) = bounds(values.iter().flatten().copied());
        let colour = |value: &f64| {
            let along = 2.0 * ((value - low) / (high - low).max(f64::MIN_POSITIVE)) as f32;
            let stop = usize::from(along > 1.0);
            [0, 1, 2].map(|c| {
                HEAT[stop][c] + (along - stop as f32) * (HEAT[stop + 1][c] - HEAT[stop][c])
            })
        };
        let frame = Frame::new(
            Size::new(labels.len(), labels.len()).with_channels(3),
            values.iter().flatten().flat_map(colour).collect(),
        )?;
        let caption = format!(
            "Rows are small sets and columns large ones, each from {} to {}. The diagonal holds the right pairs.",
            labels[0],
            labels[labels.len() - 1]
        );
        Ok(Self {
            title: title.to_owned(),
            picture: Thumbnail::of(&frame, caption, labels.len())?,
            low,
            high,
        })
    }
}
