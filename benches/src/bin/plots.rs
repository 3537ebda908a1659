//! Draws a round's time against `t` for each operation, as SVG files in the directory given.

use std::error::Error;
use std::path::Path;
use std::time::Duration;

use plotters::prelude::*;
use quorate::{Approvals, Scheme};
use quorate_benches::{Mode, SIZES, compare, side, spec};

/// The curves of every plot, in the order in which they are measured.
const CURVES: [(&str, RGBColor); 5] = [
    ("standard, one by one", RGBColor(120, 120, 120)),
    ("standard", RGBColor(0, 0, 0)),
    ("split key", RGBColor(230, 130, 0)),
    ("common key", RGBColor(0, 114, 178)),
    ("common key, MACs", RGBColor(0, 158, 115)),
];

/// All sizes take turns in one run, so that a change in the machine's speed bends no curve.
fn measure([standard, split, common]: [Scheme; 3]) -> Vec<[f64; 5]> {
    let sides: [_; 5 * SIZES.len()] = std::array::from_fn(|index| {
        let (t, curve) = (SIZES[index / 5], index % 5);
        let mut key = spec([standard, standard, split, common, common][curve], t);
        if curve == 4 {
            key.approvals = Approvals::Mac;
        }
        side(&key, if curve == 0 { Mode::OneByOne } else { Mode::Tuned })
    });
    compare(sides, 15, Duration::ZERO).as_chunks().0.into()
}

fn draw(file: &Path, title: &str, times: &[[f64; 5]]) -> Result<(), Box<dyn Error>> {
    let canvas = SVGBackend::new(file, (760, 400)).into_drawing_area();
    canvas.fill(&WHITE)?;
    let (low, high) = times
        .as_flattened()
        .iter()
        .fold((f64::MAX, 0f64), |(low, high), &time| (low.min(time), high.max(time)));
    let (plot, legend) = canvas.split_horizontally(580);
    let mut chart = ChartBuilder::on(&plot)
        .caption(title, ("sans-serif", 20))
        .margin(14)
        .x_label_area_size(44)
        .y_label_area_size(70)
        .build_cartesian_2d(0..SIZES.len() - 1, (low / 1.5..high * 1.5).log_scale())?;
    chart
        .configure_mesh()
        .light_line_style(RGBColor(240, 240, 240))
        .label_style(("sans-serif", 15))
        .x_label_formatter(&|&index| SIZES[index].to_string())
        .y_label_formatter(&|&time| {
            if time < 1e3 { format!("{time:.0} µs") } else { format!("{:.0} ms", time / 1e3) }
        })
        .x_desc("t, with n = 2t+1 (software back end, one thread)")
        .draw()?;
    for (curve, (name, colour)) in CURVES.into_iter().enumerate() {
        let points = times.iter().map(|times| times[curve]).enumerate();
        // The standard and split curves nearly coincide, so the first is drawn wider.
        let style = colour.filled().stroke_width(if curve == 1 { 4 } else { 2 });
        chart.draw_series(LineSeries::new(points, style).point_size(3))?;
        let y = 60 + 26 * curve as i32;
        legend.draw(&PathElement::new([(0, y + 6), (22, y + 6)], style))?;
        legend.draw(&Text::new(name, (28, y), ("sans-serif", 16)))?;
    }
    Ok(canvas.present()?)
}

fn main() -> Result<(), Box<dyn Error>> {
    use Scheme::*;
    let directory = std::env::args().nth(1).ok_or("usage: plots DIRECTORY")?;
    for (name, title, schemes) in [
        (
            "encryption",
            "One round of threshold decryption",
            [StandardEncryption, SplitEncryption, CommonEncryption],
        ),
        ("signature", "One round of threshold signing", [StandardSignature, SplitSignature, CommonSignature]),
        ("coin", "One toss of a common coin", [StandardCoin, SplitCoin, CommonCoin]),
    ] {
        let file = Path::new(&directory).join(name).with_extension("svg");
        draw(&file, title, &measure(schemes))?;
        eprintln!("wrote {}", file.display());
    }
    Ok(())
}
