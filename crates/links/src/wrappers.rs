//! Mail gateways and redirectors that carry the real link inside their own.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use percent_encoding::percent_decode_str;
use url::{Position, Url};

use crate::host::{has_public_ending, is_within};

/// Where a wrapper keeps the link.
#[derive(Clone, Copy)]
enum Location {
    /// Percent-encoded, in one of these query parameters.
    Query(&'static [&'static str]),
    /// In a form of the wrapper's own.
    Own(fn(&Url) -> Option<String>),
}

use Location::{Own, Query};

/// Name, domain (its subdomains too), start of the path, and location.
#[rustfmt::skip]
const WRAPPERS: &[(&str, &str, &str, Location)] = &[
    ("Microsoft Safe Links", "safelinks.protection.outlook.com", "/", Query(&["url"])),
    ("Microsoft Safe Links", "safelinks.protection.office365.us", "/", Query(&["url"])),
    ("Microsoft Safe Links", "safelinks.protection.partner.outlook.cn", "/", Query(&["url"])),
    ("Microsoft Safe Links", "statics.teams.cdn.office.net", "/evergreen-assets/safelinks/", Query(&["url"])),
    ("Microsoft Safe Links", "onecdn.static.microsoft", "/evergreen-assets/safelinks/", Query(&["url"])),
    ("Proofpoint", "urldefense.com", "/v", Own(proofpoint)),
    ("Proofpoint", "urldefense.us", "/v", Own(proofpoint)),
    ("Proofpoint", "urldefense.proofpoint.com", "/v", Own(proofpoint)),
    ("Barracuda", "linkprotect.cudasvc.com", "/url", Query(&["a"])),
    ("Cisco", "secure-web.cisco.com", "/", Own(second_segment)),
    ("Check Point", "protect.checkpoint.com", "/v2/", Own(check_point)),
    ("Sophos", "protection.sophos.com", "/", Own(|url| base64_text(&parameter(url, "u")?))),
    ("Symantec", "clicktime.symantec.com", "/", Query(&["u"])),
    ("Trellix", "protect2.fireeye.com", "/", Query(&["u"])),
    ("Trend Micro", "trendmicro.com", "/wis/clicktime/", Query(&["url"])),
    ("Avanan", "url.avanan.click", "/v2/", Own(check_point)),
    ("Egress", "defend.egress.com", "/", Query(&["url"])),
    ("Trustwave", "scanmail.trustwave.com", "/", Query(&["u"])),
    ("TitanHQ", "linklock.titanhq.com", "/analyse", Query(&["url"])),
    ("Libraesva", "urlsand.esvalabs.com", "/", Query(&["u"])),
    ("AppRiver", "link.edgepilot.com", "/s/", Query(&["u"])),
    ("Mailinblack", "mailinblack.com", "/securelink", Query(&["url"])),
    ("Bitdefender", "lsems.gravityzone.bitdefender.com", "/scan/", Own(|url| base64_text(&second_segment(url)?))),
    ("Bitdefender", "linkscan.io", "/scan/ux/", Own(|url| base64_text(&decode(url.path_segments()?.nth(2)?)))),
    ("Postmark", "pstmrk.it", "/3", Own(second_segment)),
    ("Amazon SES", "awstrack.me", "/L0/", Own(second_segment)),
    ("Google", "google.com", "/url", Own(google)),
    ("Google AMP", "google.com", "/amp/", Own(amp)),
    ("Google AMP", "cdn.ampproject.org", "/", Own(amp)),
    ("Google Translate", "translate.google.com", "/", Query(&["u"])),
    ("Google Ads", "googleadservices.com", "/pagead/aclk", Query(&["adurl"])),
    ("YouTube", "youtube.com", "/redirect", Query(&["q"])),
    ("Facebook", "facebook.com", "/l.php", Query(&["u"])),
    ("Facebook", "l.messenger.com", "/l.php", Query(&["u"])),
    ("Instagram", "l.instagram.com", "/", Query(&["u"])),
    ("Threads", "l.threads.com", "/", Query(&["u"])),
    ("Threads", "l.threads.net", "/", Query(&["u"])),
    ("WhatsApp", "l.wl.co", "/l", Query(&["u"])),
    ("TikTok", "tiktok.com", "/link/", Query(&["target"])),
    ("Medium", "medium.com", "/r/", Query(&["url"])),
    ("LinkedIn", "linkedin.com", "/redir/", Query(&["url"])),
    ("LinkedIn", "linkedin.com", "/safety/go", Query(&["url"])),
    ("Slack", "slack-redir.net", "/link", Query(&["url"])),
    ("Reddit", "out.reddit.com", "/", Query(&["url"])),
    ("Steam", "steamcommunity.com", "/linkfilter", Query(&["url", "u"])),
    ("VK", "vk.com", "/away", Query(&["to"])),
    ("Tumblr", "t.umblr.com", "/redirect", Query(&["z"])),
    ("DuckDuckGo", "duckduckgo.com", "/l/", Query(&["uddg"])),
    ("Bing", "bing.com", "/ck/a", Own(|url| base64_text(parameter(url, "u")?.strip_prefix("a1")?))),
    ("Yahoo", "r.search.yahoo.com", "/", Own(yahoo)),
    ("href.li", "href.li", "/", Own(|url| url.query().map(str::to_owned))),
];

/// Takes off one layer: the wrapper's name, and the link that it holds.
pub(crate) fn unwrap(url: &Url) -> Option<(&'static str, String)> {
    let (host, path) = (url.host_str()?, url.path());
    if let Some(inner) = host.strip_suffix(".mcas.ms").filter(|inner| has_public_ending(inner)) {
        return Some((
            "Microsoft Defender for Cloud Apps",
            [url.scheme(), "://", inner, &url[Position::BeforePath..]].concat(),
        ));
    }
    if let Some(label) = host.strip_suffix(".translate.goog") {
        return Some(("Google Translate", translated(label, url)?));
    }
    if path.len() <= 1 && url.query().is_none() {
        return None;
    }
    let host = if is_national_google(host) { "google.com" } else { host };
    WRAPPERS
        .iter()
        .filter(|(_, domain, start, _)| is_within(host, domain) && path.starts_with(start))
        .find_map(|&(name, _, _, location)| match location {
            Query(names) => Some((name, only_link(url, names)?)),
            Own(decode) => Some((name, decode(url)?)),
        })
}

/// Mimecast's links hold only a key, and the domain that they lead to.
pub(crate) fn stated_domain(url: &Url) -> Option<String> {
    let host = url.host_str()?;
    ["mimecast.com", "mimecastprotect.com"]
        .iter()
        .any(|domain| is_within(host, domain))
        .then(|| parameter(url, "domain"))?
}

/// Google also follows a path of its own, such as `amp/s/example.org`.
fn google(url: &Url) -> Option<String> {
    let link = only_link(url, &["q", "url"])?;
    let is_path = link.split_once('/').is_some_and(|(first, _)| !first.contains(['.', ':']));
    if is_path { url.join(&link).ok().map(Into::into) } else { Some(link) }
}

/// The proxy's label spells a host with `-` for a dot and `--` for a hyphen. A long host is encoded otherwise.
fn translated(label: &str, url: &Url) -> Option<String> {
    let host = label.split("--").map(|part| part.replace('-', ".")).collect::<Vec<_>>().join("-");
    let (added, own): (Vec<_>, Vec<_>) =
        url.query().unwrap_or_default().split('&').partition(|pair| pair.starts_with("_x_tr_"));
    let is_encoded = added.iter().any(|pair| pair.starts_with("_x_tr_enc") || pair.starts_with("_x_tr_hp"));
    let query = Some(own.join("&")).filter(|query| !query.is_empty()).map(|query| format!("?{query}"));
    (!is_encoded && has_public_ending(&host))
        .then(|| format!("https://{host}{}{}", url.path(), query.unwrap_or_default()))
}

/// `google.de`, `www.google.co.uk` and the like.
fn is_national_google(host: &str) -> bool {
    host.strip_prefix("www.").unwrap_or(host).strip_prefix("google.").is_some_and(|ending| {
        let country = ending.strip_prefix("co.").or(ending.strip_prefix("com.")).unwrap_or(ending);
        country.len() == 2 && psl::suffix_str(host) == Some(ending)
    })
}

/// Unlike a form's decoder, this leaves `+` alone: it is part of the inner link.
pub(crate) fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

fn parameters<'a>(url: &'a Url, names: &'a [&str]) -> impl Iterator<Item = &'a str> {
    let pairs = url.query().unwrap_or_default().split('&').filter_map(|pair| pair.split_once('='));
    // `amp;` is what is left of `&amp;` in a link that was copied from HTML.
    let is_wanted = |name: &str| {
        let name = decode(name.trim_start_matches("amp;"));
        names.iter().any(|wanted| wanted.eq_ignore_ascii_case(&name))
    };
    pairs.filter(move |(name, _)| is_wanted(name)).map(|(_, value)| value)
}

fn parameter(url: &Url, name: &str) -> Option<String> {
    only(parameters(url, &[name]).map(decode))
}

/// Google's `q` may hold search words beside the link in `url`.
fn only_link(url: &Url, names: &[&str]) -> Option<String> {
    let values = || parameters(url, names).map(decode).filter(|value| !value.is_empty());
    only(values()).or_else(|| only(values().filter(|value| value.contains("://"))))
}

/// With two different links, a harmless one could hide the one that the wrapper follows.
fn only(mut values: impl Iterator<Item = String>) -> Option<String> {
    let first = values.next()?;
    values.all(|other| other == first).then_some(first)
}

pub(crate) fn base64_text(encoded: &str) -> Option<String> {
    let encoded = encoded.trim_end_matches('=').replace('+', "-").replace('/', "_");
    String::from_utf8(URL_SAFE_NO_PAD.decode(encoded).ok()?).ok()
}

fn second_segment(url: &Url) -> Option<String> {
    url.path_segments()?.nth(1).map(decode)
}

fn yahoo(url: &Url) -> Option<String> {
    url.path_segments()?.find_map(|segment| segment.strip_prefix("RU=")).map(decode)
}

fn check_point(url: &Url) -> Option<String> {
    let (_, rest) = url[Position::BeforePath..].split_once("___")?;
    Some(rest.rsplit_once("___.")?.0.to_owned())
}

/// `/amp/s/example.org/a`, where `s/` stands for HTTPS.
fn amp(url: &Url) -> Option<String> {
    let (_, rest) = url[Position::BeforePath..][1..].split_once('/')?;
    let (scheme, rest) = rest.strip_prefix("s/").map_or(("http", rest), |rest| ("https", rest));
    let (host, tail) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    host.contains(['.', '%']).then(|| format!("{scheme}://{}{tail}", decode(host)))
}

fn proofpoint(url: &Url) -> Option<String> {
    match url.path_segments()?.next()? {
        "v1" => parameter(url, "u"),
        "v2" => Some(decode(&parameter(url, "u")?.replace('-', "%").replace('_', "/"))),
        "v3" => proofpoint_v3(url[Position::BeforePath..].strip_prefix("/v3/__")?),
        _ => None,
    }
}

/// `LINK__;BASE64!…`: each `*` in the link stands for the next character of the Base64 text, and `**X`
/// for a run whose length in bytes is the Base64 digit X plus two.
fn proofpoint_v3(body: &str) -> Option<String> {
    const DIGITS: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
    let (mut rest, trailer) = body.rsplit_once("__;").or_else(|| body.rsplit_once("__%3B"))?;
    let removed = base64_text(trailer.split(['!', '%']).next()?).unwrap_or_default();
    let mut removed = removed.chars();
    let mut link = String::new();
    while let Some((plain, after)) = rest.split_once('*') {
        link.push_str(plain);
        let run = after.strip_prefix('*').and_then(|run| Some((DIGITS.find(run.get(..1)?)? + 2, &run[1..])));
        let (bytes, after) = run.unwrap_or((1, after));
        let end = link.len() + bytes;
        while link.len() < end {
            link.push(removed.next().unwrap_or('*'));
        }
        rest = after;
    }
    Some(link + rest)
}
