//! Mends the phishing data: published sets have wrong labels, and few harmless pages that look like lures.

use foldhash::HashSet;

use super::examples::{Example, LEGIT, distinct, sample};
use crate::order::random_key;
use links::catalogue::{Catalogue, Reputation};
use links::{host, words};

/// Hosts on which people put their own work. Phishing feeds are full of them, and sets of legit links are not.
const PORTFOLIO_HOSTS: [&str; 10] = [
    "vercel.app",
    "vercel.app",
    "vercel.app",
    "netlify.app",
    "netlify.app",
    "netlify.app",
    "pages.dev",
    "web.app",
    "onrender.com",
    "herokuapp.com",
];

/// Where common web frameworks and products put their account pages.
const ACCOUNT_PATHS: &str = include_str!("../../data/account-paths.txt");
const USUAL: &str = "usual-page";
const ACCOUNT_FRONTS: [&str; 16] = [
    "",
    "",
    "",
    "",
    "",
    "",
    "",
    "account.",
    "accounts.",
    "app.",
    "auth.",
    "id.",
    "login.",
    "my.",
    "secure.",
    "sso.",
];

/// Whether the label is likely wrong, or nothing in the URL could tell it.
pub(super) fn is_doubtful(example: &Example, catalogue: &Catalogue) -> bool {
    let address = &example.address;
    example.is_phishing()
        && match catalogue.reputation(address) {
            Reputation::WellKnown(_) => true,
            Reputation::Shortener(_) | Reputation::MailService | Reputation::Abused(_) => {
                !words::has_lure(&address.canonical())
            }
            // Feeds list students' copies of famous sites.
            Reputation::Tenant(_) => address.url().to_lowercase().contains("clone"),
            Reputation::Popular(_) | Reputation::SharedPage(_) | Reputation::Unlisted => false,
        }
}

/// Whether the label holds for the whole host. Much phishing sits deep inside a site that was broken into.
fn describes_host(example: &Example, catalogue: &Catalogue) -> bool {
    let (address, name) = (&example.address, example.address.name());
    !example.is_phishing()
        || match catalogue.reputation(address) {
            Reputation::Tenant(_) => true,
            Reputation::Unlisted if address.tail().contains("/wp-") => false,
            Reputation::Unlisted => {
                words::has_lure(name)
                    || name.matches(['-', '.']).count() > 3
                    || &*example.source == "jpcert" && address.segments().count() < 2
            }
            _ => false,
        }
}

/// Host-only copies of the examples with this label.
pub(super) fn hosts(examples: &[Example], label: &str, catalogue: &Catalogue, total: usize) -> Vec<Example> {
    let copied = |example: &&Example| {
        &*example.label == label && !example.address.tail().is_empty() && describes_host(example, catalogue)
    };
    sample(examples.iter().filter(copied).filter_map(Example::host_only), 20, total)
}

/// A quick test of raw text, which every account page passes.
pub(super) fn may_be_account_page(url: &str) -> bool {
    url.split(['/', '?', '.']).skip(2).any(words::is_account_page)
}

pub(super) fn is_account_page(example: &Example) -> bool {
    let first_label = example.address.name().split('.').next();
    let tail = example.address.tail();
    !tail.contains("/wp-")
        && example.address.segments().take(3).chain(first_label).any(words::is_account_page)
}

fn is_plain(site: &&str) -> bool {
    host::private_suffix(site).is_none() && host::ip(site).is_none()
}

/// One usual account page on each of at most `total` legit sites.
pub(super) fn usual_account_pages<'a>(
    legit: impl Iterator<Item = &'a Example>,
    total: usize,
) -> Vec<Example> {
    let paths: Vec<_> = ACCOUNT_PATHS.split_whitespace().collect();
    let pages = legit.map(Example::site).filter(is_plain).filter_map(|site| {
        let draw = random_key(site) as usize;
        let (front, path) = (ACCOUNT_FRONTS[draw % ACCOUNT_FRONTS.len()], paths[(draw >> 8) % paths.len()]);
        Example::new(&format!("http://{front}{site}{path}"), LEGIT, USUAL)
    });
    sample(pages, 1, total)
}

/// Legit pages made of real parts: account pages and service hosts moved to other legit sites, and
/// people's names moved to other free hosts.
pub(super) fn grafts(legit: &[Example], popular: &[Example]) -> Vec<Example> {
    let front =
        |example: &Example| example.address.name().strip_suffix(example.site()).unwrap_or("").to_owned();
    let mut sites: Vec<_> = legit.iter().chain(popular).map(Example::site).filter(is_plain).collect();
    sites.sort_by_cached_key(|site| random_key(site));
    sites.dedup();
    let mut sites = sites.into_iter().cycle();
    let mut urls = Vec::new();

    let is_short = |example: &&Example| example.address.segments().count() <= 4 && is_plain(&example.site());
    let pages = legit.iter().filter(is_short).filter(|page| is_account_page(page) && &*page.source != USUAL);
    let pages = sample(pages.filter(|page| page.address.tail().len() < 200).cloned(), 3, usize::MAX);
    for (page, site) in pages.iter().cycle().take(pages.len().saturating_mul(3)).zip(&mut sites) {
        let tail = page.address.tail().replace(page.site(), site);
        let front =
            Some(front(page)).filter(|front| front.split_terminator('.').all(words::is_service_label));
        urls.push((format!("{}{site}{tail}", front.unwrap_or_default()), "grafted-page"));
    }

    let services = sample(popular.iter().filter(|host| !front(host).is_empty()).cloned(), 30, usize::MAX);
    let fronts = services.iter().map(front).chain(words::SERVICE_LABELS.map(|label| format!("{label}.")));
    let popular_sites = popular.iter().map(Example::site).filter(is_plain).collect::<HashSet<_>>();
    let popular_sites = sites.take(legit.len() + popular.len()).filter(|site| popular_sites.contains(site));
    let hosts = fronts.cycle().zip(popular_sites).take(12_000);
    urls.extend(hosts.map(|(front, site)| (front + site, "grafted-host")));

    let people = legit.iter().filter_map(|example| example.site().strip_suffix(".github.io"));
    urls.extend(people.map(|name| {
        let platform = PORTFOLIO_HOSTS[random_key(name) as usize % PORTFOLIO_HOSTS.len()];
        (format!("{name}.{platform}"), "grafted-name")
    }));
    distinct(urls.iter().filter_map(|(url, source)| Example::new(url, LEGIT, source)))
}
