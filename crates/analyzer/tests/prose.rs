//! What the Analyzer makes of prose, with no model.

use analyzer::{Analysis, Analyzer, Asset, Inventory, Kind, Level, Mention, Source, Status};
use proptest::prelude::*;

const CASES: [&str; 5] = [
    include_str!("cases.txt"),
    include_str!("caveats.txt"),
    include_str!("setbacks.txt"),
    include_str!("layouts.txt"),
    include_str!("bulletins.txt"),
];

fn analyze(assets: Vec<Asset>, source: &Source<'_>) -> Analysis {
    Analyzer::new(Inventory::new(assets)).analyze(source)
}

/// An asset's line in a file of cases: the asset, and the answers allowed.
fn read_case(line: &str) -> (Asset, Vec<&str>) {
    let cells: Vec<&str> = line.split('|').map(str::trim).collect();
    let cell = |at: usize| cells.get(at).filter(|cell| !cell.is_empty()).map(|&cell| cell.to_owned());
    let (purl, platform) = if line.contains("pkg:") { (cell(4), None) } else { (None, cell(4)) };
    let asset = Asset { vendor: cell(0), purl, platform, ..Asset::new(cells[1], cells[2]) };
    (asset, cells[3].split(' ').collect())
}

#[test]
fn each_case_holds_alone_and_among_all_the_other_assets() {
    let mut cases = Vec::new();
    let mut text = String::new();
    for line in
        CASES.iter().flat_map(|file| file.lines()).filter(|line| !line.is_empty() && !line.starts_with('#'))
    {
        match line.strip_prefix("  ") {
            Some(asset) => cases.push((text.clone(), line, read_case(asset))),
            None => text = line.replace("\\n", "\n").replace("\\t", "\t"),
        }
    }
    let everything =
        Analyzer::new(Inventory::new(cases.iter().map(|(.., (asset, _))| asset.clone()).collect()));
    let mut failures = Vec::new();
    for (index, (text, line, (asset, allowed))) in cases.iter().enumerate() {
        let alone = analyze(vec![asset.clone()], &Source::new(text)).assets.pop();
        let among =
            everything.analyze(&Source::new(text)).assets.into_iter().find(|found| found.asset == index);
        let wrong = [("alone", alone), ("among others", among)].into_iter().find_map(|(how, found)| {
            let status = found.as_ref().map_or("none", |found| found.status.as_str());
            let with_fix = format!(
                "{status}:{}",
                found.as_ref().and_then(|found| found.fixed.as_deref()).unwrap_or("-")
            );
            let is_quoted = found
                .as_ref()
                .is_none_or(|found| !found.evidence.is_empty() && text.contains(&found.evidence));
            let is_right = is_quoted && (allowed.contains(&status) || allowed.contains(&with_fix.as_str()));
            (!is_right).then(|| {
                format!("{text}\n{line}\n  {how}: {with_fix} {:?}", found.and_then(|found| found.note))
            })
        });
        failures.extend(wrong);
    }
    assert!(failures.is_empty(), "{} cases fail:\n{}", failures.len(), failures.join("\n"));
}

#[test]
fn a_post_can_accuse_but_not_clear() {
    let source = Source { informal: true, ..Source::new("There is an RCE in Widgetron before 2.0.1.") };
    let found =
        analyze(vec![Asset::new("Widgetron", "2.0.1"), Asset::new("Widgetron", "2.0")], &source).assets;
    let answers: Vec<_> = found.iter().map(|finding| (finding.asset, finding.status)).collect();
    assert_eq!(answers, [(1, Status::Affected), (0, Status::Unknown)]);
}

#[test]
fn priority_follows_exposure_exploitation_and_severity() {
    let priority = |version, rest: &str| {
        let text = format!("A flaw in Widgetron before 2.0 (CVSS 3.1 base score: 9.8). {rest}");
        analyze(vec![Asset::new("Widgetron", version)], &Source::new(&text)).priority
    };
    let urgent = priority("1.0", "It is exploited in the wild.");
    assert_eq!(urgent.reasons, ["affects 1 asset", "known to be exploited", "CVSS 9.8"]);
    let ranks = [
        urgent,
        priority("1.0", "We are not aware of exploitation in the wild."),
        priority("", "It is exploited in the wild."),
        priority("2.0", "It is exploited in the wild."),
    ];
    assert_eq!(
        ranks.each_ref().map(|rank| rank.level),
        [Level::Urgent, Level::High, Level::Medium, Level::Low]
    );
    assert!(ranks.is_sorted_by(|left, right| left.score > right.score));
}

#[test]
fn the_span_heads_products_keep_versions_from_the_wrong_owner() {
    let text = "Widgetron has a flaw, since it uses the frobber component, in versions before 2.0.";
    let start = text.find("frobber").unwrap();
    let mentions = Mention::from_spans(text, [(Kind::Product, start..start + "frobber component".len())]);
    let found =
        analyze(vec![Asset::new("Widgetron", "5.0")], &Source { mentions: &mentions, ..Source::new(text) });
    assert_eq!(found.assets[0].status, Status::Unknown);
}

#[test]
fn mentions_count_code_points_and_pair_versions_with_products() {
    let text = "🚨 Zoë found XSS in Widgetron before 2.11.4 (cve‑2030‑12345).";
    let found = analyze(vec![Asset::new("Widgetron", "1")], &Source::new(text));
    let words = |mention: &Mention| text.chars().take(mention.end).skip(mention.start).collect::<String>();
    assert_eq!(found.mentions.iter().map(words).collect::<Vec<_>>(), ["Widgetron", "before 2.11.4"]);
    assert_eq!(found.mentions[1].product, Some(0));
    assert_eq!(found.cves, ["CVE-2030-12345"]);
}

const PIECES: &str = "Widgetron Teams Microsoft windows for on in of the and , . : ( ) - / \n é 漢 before through from to up \
    fixed not affected flaw version all versions 1 1.2 2.x v3.0-rc1 1:2.0-1+deb12u1 15.2(7)E3 < = update plugin is a ® \
    https://a.example earlier later only | \t Affected Fixed Version neither nor yet updated no patch ?";

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(6), cases: 1500, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_jumble_gives_mentions_that_lie_apart_within_the_text(
        pieces in prop::collection::vec((prop::sample::select(PIECES.split(' ').collect::<Vec<_>>()), 0..5), 0..30),
        (start, end) in (0..90usize, 0..90usize),
    ) {
        let text: String = pieces.iter().flat_map(|&(piece, gap)| [piece, if gap == 0 { "" } else { " " }]).collect();
        let assets = vec![Asset::new("Widgetron", "1.2"), Asset::new("Microsoft Teams", "2"), Asset::new("Windows", "")];
        let mentions = [Mention { kind: Kind::Product, start, end, product: None }];
        let found = analyze(assets, &Source { mentions: &mentions, ..Source::new(&text) }).mentions;
        prop_assert!(found.iter().all(|mention| mention.start < mention.end && mention.end <= text.chars().count()));
        prop_assert!(found.is_sorted_by(|left, right| left.end <= right.start));
    }

    #[test]
    fn a_version_inside_a_stated_range_is_affected(
        mut versions in prop::array::uniform3((0..12u8, 0..12u8, 0..12u8)),
        wording in prop::sample::select(vec!["A through B", "from A to B", "A - B", "between A and B", ">= A, <= B", "B and earlier", "up to B"]),
    ) {
        versions.sort_unstable();
        let [low, ours, high] = versions.map(|(major, minor, patch)| format!("{major}.{minor}.{patch}"));
        let text = format!("A flaw affects Widgetron {}.", wording.replace('A', &low).replace('B', &high));
        prop_assert_eq!(analyze(vec![Asset::new("Widgetron", &ours)], &Source::new(&text)).assets[0].status, Status::Affected);
    }
}
