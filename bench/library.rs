//! For `interfaces.py`: prints the seconds of one call of the Rust library, on the JSON strings in a file's lines.

use std::hint::black_box;
use std::time::Instant;

use anyhow::{Context, Result, bail};
use learn::Precision;
use sources::Document;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn time<T, R>(inputs: &[T], work: impl Fn(&[T]) -> R) {
    black_box(work(&inputs[..1]));
    let start = Instant::now();
    black_box(work(inputs));
    println!("{}", start.elapsed().as_secs_f64());
}

fn main() -> Result<()> {
    let [feature, file] = [1, 2].map(|at| std::env::args().nth(at).context("usage: library FEATURE FILE"));
    let lines = std::fs::read_to_string(file?)?;
    let inputs: Vec<String> = lines.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
    match &*feature? {
        "url" => {
            let (judge, links) = (links::Judge::built_in()?, inputs.into_iter().map(links::Link::from));
            time(&links.collect::<Vec<_>>(), |links| judge.judge(links));
        }
        "text" => {
            let filter = scan::Filter::open(None)?;
            time(&inputs, |texts| filter.judge(texts));
        }
        "scan" => {
            let (scanner, documents) = (scan::Config::default().scanner()?, inputs.into_iter());
            time(&documents.map(Document::from_text).collect::<Vec<_>>(), |documents| {
                scanner.scan(documents)
            });
        }
        "embed" => {
            let model = learn::Model::from_files(&scan::BUILT_IN, Precision::Int8)?;
            time(&inputs, |texts| model.embed(texts));
        }
        other => bail!("no feature is named {other}"),
    }
    Ok(())
}
