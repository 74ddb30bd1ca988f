//! `threatsift sweep`.

#[path = "../common/mod.rs"]
mod common;

mod formats;
mod report;

/// Time, client, host and path of the requests that every log below holds.
const REQUESTS: [(&str, &str, &str, &str); 5] = [
    ("1700000060", "10.0.0.1", "en.wikipedia.org", "/wiki/Otter"),
    ("1700000000.25", "10.0.0.2", "de.wikipedia.org", "/"),
    ("1700000030", "10.0.0.1", "www.xn--pypal-4ve.com", "/signin"),
    ("1700000040", "10.0.0.1", "printer", "/"),
    ("1700000050", "10.0.0.1", "en.wikipedia.org", "/wiki/Otter"),
];

/// A log whose lines are `pattern` with T, C, H and P filled in.
fn log(header: &str, pattern: &str) -> String {
    let line = |(time, client, host, path)| {
        pattern.replace("$T", time).replace("$C", client).replace("$H", host).replace("$P", path) + "\n"
    };
    header.to_owned() + &REQUESTS.map(line).concat()
}

fn squid_log() -> String {
    log("", "$T     43 $C TCP_MISS/200 509 GET http://$H$P - HIER_DIRECT/192.0.2.1 text/html")
}
