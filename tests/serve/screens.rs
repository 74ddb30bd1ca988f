//! Every screen, wide and narrow, by day and by night: it fits, and axe finds no fault in it.
//!
//! `AXE_CORE` names the file `axe.min.js`. With `SCREENSHOTS` set to a folder, a picture of each is saved there.

use std::path::Path;
use std::{env, fs};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::browser::Browser;
use crate::common::{Sandbox, example};
use crate::served::{Served, TOKEN};

const AUDIT: &str = "return axe.run().then(({violations}) => \
                     violations.map(({id, nodes}) => `${id}: ${nodes[0].html.slice(0, 200)} ${nodes[0].failureSummary}`))";

#[test]
fn every_screen_fits_and_is_accessible() {
    let sandbox = Sandbox::new();
    let Some(browser) = Browser::start(&sandbox) else { return };
    let server = Served::start(&sandbox, &["--demo"]);
    fill(&server);
    let axe = env::var_os("AXE_CORE").map(|path| fs::read_to_string(path).unwrap());
    if axe.is_none() {
        eprintln!("set AXE_CORE to check accessibility too");
    }
    let mut faults = Vec::new();
    let mut look = |name: &str| faults.extend(faults_of(&browser, name, axe.as_deref()));

    browser.open(&server.url("/"));
    look("sign-in");
    browser.sign_in(&server, TOKEN);
    let story = format!("/stories/{}", server.get("/v1/stories").json()[0]["id"]);
    let with_ids = [&story, "/documents/1", "/assets/5", "/sources/edit?name=Example+news", "/stories/abc"];
    let tabs = [
        "/",
        "/plan",
        "/assets",
        "/documents",
        "/report",
        "/watches",
        "/sources",
        "/models",
        "/marks",
        "/people",
    ];
    for path in tabs.into_iter().chain(with_ids) {
        browser.open(&server.url(path));
        look(&path.replace(|c: char| !c.is_ascii_alphanumeric(), "-"));
    }

    browser.open(&server.url("/check"));
    browser.fill("[type=file]", &example("reported.eml"));
    browser.shows(".mail", "This mail is");
    look("check");
    browser.open(&server.url("/assets"));
    let inventory = sandbox.write("ours.csv", "product,version,owner\nnginx,1.26.0,Web team\nBIND,latest,\n");
    browser.fill("#import [type=file]", inventory.to_str().unwrap());
    browser.click("#import [type=checkbox]");
    browser.click("#import button");
    browser.shows("#apply", "removed");
    look("import");
    browser.click("#apply .primary");
    browser.shows(".notice", "Saved");
    look("notice");
    browser.click(".notice .close");
    assert_eq!(browser.run("return document.querySelector('.notice')"), Value::Null);
    assert!(faults.is_empty(), "{faults:#?}");

    browser.open(&server.url("/watches"));
    browser.press("\u{e004}");
    assert_eq!(browser.run("return document.activeElement.className"), "skip");
    let background = || browser.run("return getComputedStyle(document.body).backgroundColor");
    let by_day = background();
    browser.click("#theme");
    browser.open(&server.url("/"));
    assert_ne!(background(), by_day);
}

fn fill(server: &Served) {
    server.add_user("network-on-call", Some("Network team"));
    server.call("POST /v1/watches", json!({"name": "Ransomware", "search": "ransomware"})).json();
    server
        .call("POST /v1/assets", json!({"assets": [{"product": "org.example.payments.reconciliation.core"}]}))
        .json();
    let assigned =
        json!({"kind": "assigned", "asset": 5, "to": "network-on-call", "note": "Tonight's window"});
    server.call("POST /v1/marks", json!({"marks": [assigned]})).json();
}

fn faults_of(browser: &Browser, name: &str, axe: Option<&str>) -> Vec<String> {
    let mut faults = Vec::new();
    axe.map(|axe| browser.run(axe));
    for (width, theme) in [(360, "dark"), (360, "light"), (1280, "dark"), (1280, "light")] {
        browser.resize(width);
        browser.run(&format!("document.documentElement.dataset.theme = '{theme}'"));
        let mut found: Vec<String> =
            axe.map_or(Vec::new(), |_| serde_json::from_value(browser.run(AUDIT)).unwrap());
        let too_wide = "return [...document.querySelectorAll('html, button, .list:not([tabindex])')]
            .filter(it => it.scrollWidth > it.clientWidth && it.clientWidth > 0 && innerWidth < 720)
            .map(it => 'cut off: ' + it.outerHTML.slice(0, 100))";
        found.extend(serde_json::from_value::<Vec<String>>(browser.run(too_wide)).unwrap());
        let screen = format!(
            "{}-{width}-{theme}",
            Some(name.trim_matches('-')).filter(|name| !name.is_empty()).unwrap_or("inbox")
        );
        faults.extend(found.iter().map(|fault| format!("{screen}: {fault}")));
        if let Some(folder) = env::var_os("SCREENSHOTS") {
            let picture = BASE64_STANDARD.decode(browser.screenshot()).unwrap();
            fs::write(Path::new(&folder).join(format!("{screen}.png")), picture).unwrap();
        }
    }
    faults
}
