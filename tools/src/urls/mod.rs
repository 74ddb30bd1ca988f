//! Makes the built-in model's training files, and the list of known sites, from a folder of public data.

mod examples;
mod lists;
pub mod network;
mod phishing;

use std::fs;
use std::path::Path;

use foldhash::HashSet;
use serde::Serialize;

use self::examples::{Example, LEGIT, PHISHING, distinct, sample, sites};
use self::lists::Lists;
use crate::order::random_key;
use crate::output;
use anyhow::Result;
use links::catalogue::{Catalogue, Reputation};

const LIST_CREDIT: &str = "# Written by `threatsift-tools url-data`. The names are from MISP/misp-warninglists (CC0), which\n\
    # compiles Cisco Umbrella, Majestic, Tranco, the LOTS project, Microsoft and its own contributors.\n";

/// Which file may use a site.
struct Split {
    /// Sites of the validation files.
    valid: HashSet<String>,
    /// Sites of the test files that were split by site.
    test: HashSet<String>,
    /// Sites of the other phishing tests. These share sites with the published training file by design, so
    /// that file keeps them, but nothing is added to it from them.
    reported: HashSet<String>,
}

impl Split {
    fn trains(&self, example: &Example) -> bool {
        !self.valid.contains(example.site()) && !self.test.contains(example.site())
    }

    fn validates(&self, example: &Example) -> bool {
        self.valid.contains(example.site()) && !self.test.contains(example.site())
    }

    fn may_add(&self, example: &Example) -> bool {
        self.trains(example) && !self.reported.contains(example.site())
    }
}

/// One task's published files.
struct Published {
    train: Vec<Example>,
    valid: Vec<Example>,
}

/// Everything that the files are made from.
struct Material {
    phishing: Published,
    ads: Published,
    topics: Published,
    /// An older published set, for its variety.
    older: Vec<Example>,
    /// Unlabelled account pages, whose sites will tell their label.
    account_pages: Vec<Example>,
}

/// Reads `urls/` and `lists/` under `data`, and writes the training and validation files of the tasks
/// `phishing`, `ad` and `topic`, the held-out files, and `derived.txt` to `out`.
pub fn prepare(data: &Path, out: &Path) -> Result<()> {
    let read = |name: &str| examples::read(&data.join(format!("urls/{name}.csv.zst")));
    let published = |task: &str| -> Result<_> {
        Ok(Published { train: read(&format!("{task}.train"))?, valid: read(&format!("{task}.valid"))? })
    };
    let read_sites = |names: &[&str]| -> Result<_> {
        names.iter().try_fold(HashSet::default(), |all, name| Ok(&all | &sites(&read(name)?)))
    };
    let unlabelled =
        examples::read_lines(&data.join("urls/unlabelled.sorted.txt.zst"), phishing::may_be_account_page)?;
    let unlabelled = unlabelled.iter().filter_map(|url| Example::new(url, LEGIT, "account-pages"));
    let material = Material {
        phishing: published("phishing")?,
        ads: published("ads")?,
        topics: published("topic")?,
        older: read("phishstorm.train")?,
        account_pages: unlabelled.filter(phishing::is_account_page).collect(),
    };
    let lists = Lists::read(&data.join("lists"))?;
    let catalogue = lists.catalogue(&material.phishing.train);
    let tasks = [&material.phishing, &material.ads, &material.topics];
    let mut split = Split {
        valid: sites(tasks.iter().flat_map(|task| &task.valid)),
        test: read_sites(&["phishing.test", "topic.test"])?,
        reported: read_sites(&["phishing.test-2026", "phishing.test-hard-legit", "phishstorm.test"])?,
    };
    let published_sites = sites(tasks.iter().flat_map(|task| &task.train));
    for site in lists.popular.iter().map(Example::site).filter(|&site| !published_sites.contains(site)) {
        match random_key(site) % 8 {
            0 if !split.valid.contains(site) => split.test.insert(site.to_owned()),
            1 => split.valid.insert(site.to_owned()),
            _ => false,
        };
    }

    let popular = lists.popular.iter().filter(|host| split.test.contains(host.site()));
    let other_source =
        read("ebbu2017.train")?.into_iter().filter(|example| !split.test.contains(example.site()));
    let ads = |examples: &[Example]| -> Vec<_> {
        let label = |ad: &Example| if &*ad.label == "tracker" { "ad".into() } else { ad.label.clone() };
        examples.iter().map(|ad| Example { label: label(ad), ..ad.clone() }).collect()
    };
    let training = |examples: &[Example]| distinct(examples.iter().filter(|row| split.trains(row)).cloned());
    let files = [
        ("phishing.train", phishing_train(&material, &lists.popular, &catalogue, &split)),
        ("phishing.valid", phishing_valid(&material, &lists.popular, &catalogue, &split)),
        ("phishing.valid-other-source", sample(other_source, 20, usize::MAX)),
        ("phishing.test-popular", sample(popular.cloned(), 20, usize::MAX)),
        ("ad.train", training(&ads(&material.ads.train))),
        ("ad.valid", distinct(ads(&material.ads.valid))),
        ("ad.test-2024", ads(&read("ads.test-2024")?)),
        ("topic.train", training(&material.topics.train)),
        ("topic.valid", distinct(material.topics.valid.iter().cloned())),
    ];
    for (name, examples) in &files {
        let rows = examples.iter().map(|row| Row {
            url: row.address.canonical(),
            label: &row.label,
            source: &row.source,
        });
        output::write_rows(&out.join(format!("{name}.csv")), tables::Format::Csv, rows)?;
    }
    Ok(fs::write(out.join("derived.txt"), [LIST_CREDIT, &catalogue.to_list()].concat())?)
}

#[derive(Serialize)]
struct Row<'a> {
    url: String,
    label: &'a str,
    source: &'a str,
}

/// Reads `lists/established-hosts.txt.zst` under `data`, and writes `established.bin` to `out`.
pub fn write_established(data: &Path, out: &Path) -> Result<()> {
    let lines =
        examples::read_lines(&data.join("lists/established-hosts.txt.zst"), |line| !line.starts_with('#'))?;
    let hosts = lines.iter().filter_map(|line| line.split('\t').next());
    let names: HashSet<&str> = hosts.map(|host| host.strip_prefix("www.").unwrap_or(host)).collect();
    let names: Vec<String> = names.into_iter().map(str::to_owned).collect();
    Ok(fs::write(out.join("established.bin"), links::established::build(&names))?)
}

fn phishing_train(
    material: &Material,
    popular: &[Example],
    catalogue: &Catalogue,
    split: &Split,
) -> Vec<Example> {
    let own = material.phishing.train.iter().filter(|example| split.trains(example));
    let older = material.older.iter().filter(|example| split.may_add(example));
    let believed = own.chain(older).filter(|example| !phishing::is_doubtful(example, catalogue));
    let own = sample(believed.cloned(), 500, usize::MAX);
    let popular: Vec<_> = popular.iter().filter(|host| split.may_add(host)).cloned().collect();
    let parts =
        Parts { own: &own, ads: &material.ads.train, topics: &material.topics.train, popular: &popular };
    let mut added = parts.additions(&material.account_pages, catalogue, 1, |example| split.may_add(example));
    let legit: Vec<_> = own.iter().chain(&added).filter(|example| !example.is_phishing()).cloned().collect();
    added.extend(phishing::grafts(&legit, &popular).into_iter().filter(|graft| split.may_add(graft)));
    join(own, added)
}

fn phishing_valid(
    material: &Material,
    popular: &[Example],
    catalogue: &Catalogue,
    split: &Split,
) -> Vec<Example> {
    let own = material.phishing.valid.iter().filter(|example| !phishing::is_doubtful(example, catalogue));
    let own = sample(own.cloned(), 200, usize::MAX);
    let parts = Parts { own: &own, ads: &material.ads.valid, topics: &material.topics.valid, popular };
    let added = parts.additions(&material.account_pages, catalogue, 15, |example| split.validates(example));
    join(own, added)
}

/// A published label outranks one that was inferred.
fn join(own: Vec<Example>, mut added: Vec<Example>) -> Vec<Example> {
    let taken: HashSet<_> = own.iter().map(|example| example.address.canonical()).collect();
    added.retain(|example| !taken.contains(&example.address.canonical()));
    distinct(own.into_iter().chain(added))
}

/// The training or the validation part of each source.
struct Parts<'a> {
    own: &'a [Example],
    ads: &'a [Example],
    topics: &'a [Example],
    popular: &'a [Example],
}

impl Parts<'_> {
    /// Real URLs of the kinds that `own` lacks. The large sources give one part in `thinning` of their quota.
    fn additions(
        &self,
        account_pages: &[Example],
        catalogue: &Catalogue,
        thinning: usize,
        allowed: impl Fn(&Example) -> bool,
    ) -> Vec<Example> {
        let phishing_sites = sites(self.own.iter().filter(|example| example.is_phishing()));
        let borrow = |examples: &[Example], source| -> Vec<_> {
            let clean = examples.iter().filter(|row| allowed(row) && !phishing_sites.contains(row.site()));
            clean.map(|example| example.as_legit(source)).collect()
        };
        let (requests, directory) = (borrow(self.ads, "requests"), borrow(self.topics, "directory"));
        let legit_sites = sites(self.own.iter().chain(&directory).chain(&requests).chain(self.popular));
        let mut pages = borrow(account_pages, "account-pages");
        pages.retain(|page| {
            legit_sites.contains(page.site())
                && matches!(
                    catalogue.reputation(&page.address),
                    Reputation::WellKnown(_) | Reputation::Popular(_) | Reputation::Unlisted
                )
        });
        let copies = |label, total: usize| {
            phishing::hosts(self.own, label, catalogue, total / thinning).into_iter().filter(&allowed)
        };
        let popular = self.popular.iter().filter(|host| allowed(host)).cloned();
        let legit = self.own.iter().filter(|row| allowed(row) && !phishing_sites.contains(row.site()));
        let mut usual = phishing::usual_account_pages(legit, 14_000 / thinning);
        usual.extend(phishing::usual_account_pages(
            self.popular.iter().filter(|host| allowed(host)),
            9_000 / thinning,
        ));
        (copies(LEGIT, 55_000).chain(copies(PHISHING, 50_000)))
            .chain(phishing::hosts(&requests, LEGIT, catalogue, usize::MAX))
            .chain(sample(requests, 30, 20_000 / thinning))
            .chain(sample(directory, 3, 60_000 / thinning))
            .chain(sample(pages, 6, 20_000 / thinning))
            .chain(usual)
            .chain(sample(popular, 60, usize::MAX))
            .collect()
    }
}
