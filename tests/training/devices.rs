//! `--device`. The hidden device `reference` runs a GPU's plain path on the CPU; `bench/gpu.py` checks a real one.

use super::*;

#[test]
fn a_device_that_the_build_lacks_is_an_error() {
    if !cfg!(feature = "cuda") {
        let outcome = common::run(&["url", "example.org", "--device", "cuda"]);
        assert_eq!(outcome.fails_with("--features cuda").stdout, "");
    }
    run(&sandbox(), "train --data news.csv --out m --head bilstm --device reference")
        .fails_with("only on the CPU");
    common::run(&["model", "check", "url"]).fails_with("--device");
}

#[test]
fn a_gpus_path_trains_resumes_and_scores_as_the_cpu_does() {
    for command in [
        "train --epochs 1 --frozen-epochs 1 --head mean",
        "pretrain --steps 4 --batch 4 --mlm-first 0 --two-updates",
    ] {
        let sandbox = sandbox();
        let line = format!("{command} --data links.csv {TINY} --precision f32");
        run(&sandbox, &format!("{line} --out cpu")).exits(0);
        let line = format!("{line} --out gpu --device reference --checkpoint-every 0");
        kill_at_checkpoint(
            sandbox.command(&line.split(' ').collect::<Vec<_>>()),
            &sandbox.path("gpu.checkpoint"),
        );
        assert!(run(&sandbox, &line).exits(0).stderr.contains("resuming from step"));
        assert_alike(&sandbox, "cpu", "gpu --device reference");
        assert!(run(&sandbox, "model check gpu --device reference").results().len() > 20);
    }
}
