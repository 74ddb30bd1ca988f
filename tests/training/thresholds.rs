//! Class weights, stored thresholds, `calibrate`, and what `eval` does with them.

use super::*;

/// Links of which one in `every` is phishing. Their words overlap, so that some cannot be told apart.
fn links(count: usize, every: usize, salt: usize) -> String {
    let row = |index: usize| {
        let (is_phishing, draw) = (index.is_multiple_of(every), (index + salt) * 7919 % 1009);
        let words =
            if is_phishing { ["login", "login", "login", "shop"] } else { ["news", "blog", "wiki", "shop"] };
        (
            format!("{}-{draw}.example/{index}", words[draw % 4]),
            if is_phishing { "phishing" } else { "legit" }.to_owned(),
        )
    };
    csv("url", &(0..count).map(row).collect::<Vec<_>>())
}

fn task(sandbox: &Sandbox, model: &str) -> Value {
    run(sandbox, &format!("model show {model}")).results()[0]["tasks"][0].clone()
}

#[test]
fn balanced_weights_are_not_applied_twice_to_a_validation_file_with_more_positives() {
    let sandbox = Sandbox::new();
    sandbox.write("train.csv", links(1000, 50, 0));
    sandbox.write("valid.csv", links(300, 3, 5));
    let line = "train --data train.csv --valid valid.csv --class-weights balanced --epochs 2 --out model";
    run(&sandbox, &format!("{line} {TINY}")).exits(0);
    // A quarter of either class says "shop", so where both count the same it is an even chance.
    let answer = run(&sandbox, "classify --model model shop-17.example/5").results().remove(0);
    let score = answer["answers"][0]["probabilities"][1].as_f64().unwrap();
    assert!((0.1..0.85).contains(&score), "{score}");
    assert_eq!(
        [&task(&sandbox, "model")["thresholds"], &task(&sandbox, "model")["first_stage"]],
        [&Value::Null; 2]
    );
}

#[test]
fn fine_tuning_on_few_rows_drops_the_bases_thresholds_and_says_so() {
    let sandbox = sandbox();
    let outcome =
        run(&sandbox, "train --data links.csv --base url --task phishing --epochs 1 --out model").exits(0);
    assert!(outcome.stderr.contains("the base's thresholds no longer hold"), "{outcome:?}");
    assert!(task(&sandbox, "url")["thresholds"].is_object());
    assert_eq!(
        [&task(&sandbox, "model")["thresholds"], &task(&sandbox, "model")["first_stage"]],
        [&Value::Null; 2]
    );
}

#[test]
fn a_calibrated_threshold_decides_in_url_classify_and_eval() {
    let sandbox = Sandbox::new();
    sandbox.write("train.csv", links(600, 3, 0));
    sandbox.write("traffic.csv", links(900, 9, 3));
    run(&sandbox, &format!("train --data train.csv --epochs 1 --out model {TINY}")).exits(0);
    run(&sandbox, "calibrate --model model --data traffic.csv").fails_with("a rate of 0.001 takes 2995");

    let result =
        run(&sandbox, "calibrate --model model --data traffic.csv --false-alarms 0.02").results().remove(0);
    let alarms = result["measured"].as_f64().unwrap() * 800.0;
    assert!(
        result["negatives"] == 800 && alarms > 0.0 && result["interval"][1].as_f64() <= Some(0.02),
        "{result}"
    );
    let detected = result["detection"].as_f64().unwrap() * 100.0;
    let report = run(&sandbox, "eval --model model --data traffic.csv").results().remove(0);
    assert_eq!(
        [&report["confusion"][0][1], &report["confusion"][1][1]],
        [alarms.round() as u64, detected.round() as u64]
    );
    let answers = run(&sandbox, "classify --model model --input traffic.csv").results();
    let positives = answers.iter().filter(|answer| answer["answers"][0]["label"] == "phishing").count();
    assert_eq!(positives as f64, (alarms + detected).round());

    for link in run(&sandbox, "url --model model --input traffic.csv").results() {
        let margin = link["phishing"].as_f64().unwrap() - result["threshold"].as_f64().unwrap();
        assert!(margin.abs() < 1e-3 || (link["verdict"] == "phishing") == (margin > 0.0), "{link}");
    }
    let everything = run(&sandbox, "eval --model model --data traffic.csv --threshold 0").results().remove(0);
    assert_eq!(everything["confusion"], json!([[0, 800], [0, 100]]));
}

#[test]
fn the_built_in_filter_is_calibrated_as_a_copy_on_rows_with_no_labels() {
    let sandbox = Sandbox::new();
    let texts: Vec<_> =
        (0..80).map(|row| format!("Reset the password of account {row} in the admin console\n")).collect();
    sandbox.write("ours.txt", texts.concat());
    run(&sandbox, "calibrate --model text --data ours.txt --false-alarms 0.1").fails_with("--out");
    let result =
        run(&sandbox, "calibrate --model text --data ours.txt --false-alarms 0.1 --out ours").results();
    let kept = run(&sandbox, "text --model ours --input ours.txt").results();
    let share = kept.iter().filter(|text| text["relevant"] == true).count() as f64 / 80.0;
    assert!(
        share > 0.0 && (share - result[0]["measured"].as_f64().unwrap()).abs() < 0.013,
        "{share} {result:?}"
    );
}

#[test]
fn eval_writes_every_likely_label_error() {
    let sandbox = sandbox();
    run(&sandbox, &format!("train --data news.csv --out model --epochs 4 {TINY}")).exits(0);
    let mut rows = rows(200, &[("security", "breach"), ("other", "picnic")]);
    rows[..100].iter_mut().step_by(4).for_each(|(_, label)| *label = "other".into());
    rows[100..].iter_mut().step_by(4).for_each(|(text, _)| *text = "the picnic 1".into());
    sandbox.write("noisy.csv", csv("text", &rows));
    run(&sandbox, "eval --model model --data noisy.csv --label-errors wrong.csv").exits(0);
    let written = fs::read_to_string(sandbox.path("wrong.csv")).unwrap();
    assert!(
        written.starts_with("line,label,answer,confidence,input") && written.contains("\n2,other,security,")
    );
    assert_eq!(written.lines().count(), 1 + 50);
    run(&sandbox, "eval --model model --data noisy.csv --label-errors noisy.csv").fails_with("would be lost");
}

#[test]
fn lists_of_labels_are_learnt_and_measured_one_by_one() {
    let sandbox = Sandbox::new();
    let kinds =
        [("flood", &["dos"][..]), ("bypass", &["auth"]), ("flood bypass", &["dos", "auth"]), ("picnic", &[])];
    let row = |index: usize| {
        format!(
            "{}\n",
            json!({"text": format!("{} {index}", kinds[index % 4].0), "label": kinds[index % 4].1})
        )
    };
    sandbox.write("kinds.jsonl", (0..160).map(row).collect::<String>());
    run(&sandbox, &format!("train --data kinds.jsonl --out model --epochs 8 {TINY}")).exits(0);
    let answers = sandbox.pipe(&["classify", "--model", "model"], "flood bypass 3\npicnic 4\n").results();
    let labels = |row: usize| answers[row]["answers"][0]["labels"].as_array().unwrap().len();
    assert_eq!([labels(0), labels(1)], [2, 0]);

    sandbox.write("pandas.csv", "text,label\nflood bypass 1,\"['auth', 'dos']\"\nflood 2,dos\npicnic 3,[]\n");
    let report = run(&sandbox, "eval --model model --data pandas.csv").results().remove(0);
    assert_eq!([&report["accuracy"], &report["multi_label"]], [&json!(1.0), &json!(true)]);
    run(&sandbox, "eval --data kinds.jsonl").fails_with("takes exactly one label");
}
