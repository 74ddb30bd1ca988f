//! `similarity`: the cosine similarity of every pair of texts (the paper's Figures 3 and 4).

use std::fmt::Write;
use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use console::style;
use scan::Filter;
use serde::Serialize;

use crate::excerpt::excerpt;
use crate::global::Global;
use crate::input::Texts;
use crate::output::Printer;

const MAX_TEXTS: usize = 200;
const LABEL_CHARACTERS: usize = 60;
/// White to dark blue, among a terminal's 256 colours.
const SHADES: [u8; 8] = [231, 195, 153, 117, 75, 33, 26, 19];
/// A cell's width and height in the picture.
const CELL: usize = 44;

#[derive(clap::Args)]
pub struct HeatMap {
    #[command(flatten)]
    texts: Texts,
    /// Also draw the heat map in this SVG file
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
}

#[derive(Serialize)]
struct Row {
    text: String,
    /// `None` where a Doc2Vec model knows no word of either text.
    similarity: Vec<Option<f32>>,
}

impl HeatMap {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let filter = Filter::open(global.model.as_deref())?;
        let mut texts = Vec::new();
        let code = self.texts.for_each_batch(|batch| {
            texts.extend(batch);
            ensure!(texts.len() <= MAX_TEXTS, "a heat map takes at most {MAX_TEXTS} texts");
            Ok(())
        })?;
        let similarities = filter.similarities(&texts);
        let rows: Vec<Row> =
            texts.into_iter().zip(similarities).map(|(text, similarity)| Row { text, similarity }).collect();

        if let Some(file) = self.svg {
            fs::write(&file, picture(&rows)?).with_context(|| format!("cannot write {}", file.display()))?;
        }
        let mut printer = Printer::new(global.format);
        if printer.is_table() {
            std::io::Write::write_all(&mut std::io::stdout(), shaded(&rows)?.as_bytes())?;
        } else {
            printer.print(&rows)?;
        }
        Ok(code)
    }
}

fn figure(similarity: Option<f32>) -> String {
    similarity.map_or("-".into(), |similarity| format!("{similarity:.2}"))
}

fn depth(similarity: Option<f32>) -> f32 {
    similarity.unwrap_or_default().clamp(0.0, 1.0)
}

fn shaded(rows: &[Row]) -> Result<String> {
    let mut out = String::from("    ");
    (1..=rows.len()).try_for_each(|number| write!(out, "{number:>5} "))?;
    for (number, row) in (1..).zip(rows) {
        write!(out, "\n{number:>3} ")?;
        for &similarity in &row.similarity {
            let shade = SHADES[(depth(similarity) * (SHADES.len() - 1) as f32).round() as usize];
            let ink = if depth(similarity) > 0.65 { 231 } else { 16 };
            write!(out, "{}", style(format!("{:>5} ", figure(similarity))).color256(ink).on_color256(shade))?;
        }
        write!(out, " {}", excerpt(&row.text, LABEL_CHARACTERS))?;
    }
    Ok(out + "\n")
}

fn picture(rows: &[Row]) -> Result<String> {
    let side = CELL * (rows.len() + 1);
    let mut out = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{}' height='{}' font-family='sans-serif' font-size='13' \
         text-anchor='middle'>\n<rect width='100%' height='100%' fill='white'/>\n",
        side + 8 * LABEL_CHARACTERS,
        side + CELL / 2
    );
    let (middle, baseline) = (|at: usize| at * CELL + CELL / 2, |at: usize| at * CELL + CELL / 2 + 5);
    for (down, row) in (1..).zip(rows) {
        writeln!(out, "<text x='{}' y='{}'>{down}</text>", middle(down), baseline(0))?;
        writeln!(out, "<text x='{}' y='{}'>{down}</text>", middle(0), baseline(down))?;
        for (across, &similarity) in (1..).zip(&row.similarity) {
            let (x, y, depth) = (across * CELL, down * CELL, depth(similarity));
            let ink = if depth > 0.6 { "white" } else { "black" };
            write!(
                out,
                "<rect x='{x}' y='{y}' width='{CELL}' height='{CELL}' fill='#08468f' opacity='{depth:.2}'/>"
            )?;
            let (x, y) = (middle(across), baseline(down));
            writeln!(out, "<text x='{x}' y='{y}' fill='{ink}'>{}</text>", figure(similarity))?;
        }
        let label = excerpt(&row.text, LABEL_CHARACTERS)
            .replace('&', "&amp;")
            .replace('<', "&lt;")
            .replace('>', "&gt;");
        writeln!(out, "<text x='{}' y='{}' text-anchor='start'>{label}</text>", side + 10, baseline(down))?;
    }
    Ok(out + "</svg>\n")
}
