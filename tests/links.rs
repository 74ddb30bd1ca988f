//! `threatsift url`, with the built-in model.

mod common;

use common::{Sandbox, run};
use serde_json::Value;

const LURE: &str = "http://appleid-verify-account.xk29qz.top/signin/confirm.php";

fn judge(options: &[&str], urls: &[&str]) -> Vec<Value> {
    let results = run(&[&["url"], options, urls].concat()).results();
    assert_eq!(results.iter().map(|result| result["input"].as_str().unwrap()).collect::<Vec<_>>(), urls);
    results
}

fn is_alarm(result: &Value) -> bool {
    result["verdict"] == "phishing" || result["verdict"] == "suspicious"
}

#[track_caller]
fn assert_all(results: &[Value], holds: impl Fn(&Value) -> bool) {
    let wrong: Vec<_> = results.iter().filter(|result| !holds(result)).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

/// Each URL must raise an alarm, with a reason that holds the words.
#[track_caller]
fn assert_alarms(options: &[&str], cases: &[(&str, &str)]) {
    let results = judge(options, &cases.iter().map(|(url, _)| *url).collect::<Vec<_>>());
    assert_all(&results, |result| {
        let (_, words) = cases.iter().find(|(url, _)| result["input"] == *url).unwrap();
        is_alarm(result) && result["reasons"].to_string().contains(words)
    });
}

#[test]
fn well_known_sites_and_their_login_pages_are_benign() {
    let urls = [
        "login.microsoftonline.com:443",
        "https://www.wikipedia.org",
        "wikipedia.org",
        "https://www.youtube.com",
        "https://github.com/login",
        "https://accounts.google.com/signin/v2/identifier",
        "https://www.paypal.com/signin",
        "https://www.dropbox.com/login",
        "https://gitlab.com/users/sign_in",
        "https://x.com/i/flow/login",
        "https://github.com/login/oauth/authorize",
        "https://www.facebook.com/login.php",
        "https://login.microsoftonline.com.mcas.ms/common/oauth2/authorize",
        "login.microsoftonline.com.mcas.ms:443",
        "graph.facebook.com:443",
        "https://account.docusign.com/",
        "https://www.amazon.co.jp/ap/signin",
        "https://www.amazon.com.be/ap/signin",
        "https://secure.chase.com/web/auth/dashboard",
        "fonts.googleapis.com:443",
        "www.paypal.com.edgekey.net",
        "https://www.gov.uk/sign-in-universal-credit",
        "http://ctldl.windowsupdate.com/msdownload/update/v3/static/trustedr/en/authrootstl.cab",
        "https://login.microsoftonline.com/common/oauth2/authorize?redirect_uri=https%3A%2F%2Fwww.office.com%2Flanding",
        "https://nam02.safelinks.protection.outlook.com/?url=https%3A%2F%2Fen.wikipedia.org%2Fwiki%2FOtter&data=05",
    ];
    assert_all(&judge(&[], &urls), |result| {
        result["verdict"] == "benign" && result["phishing"].as_f64() < Some(0.5)
    });
}

#[test]
fn strangers_pages_are_scored_and_never_benign() {
    let urls = [
        "https://ann.github.io/notes",
        "https://garden-diary.vercel.app",
        "https://sites.google.com/view/chess-club",
        "https://docs.google.com/forms/d/e/1FAIpQLSe/viewform",
        "https://github.com/ann/login",
        "https://storage.googleapis.com/login/index.html",
        "https://login.duckdns.org/",
        "https://otters.gitbook.io/guide",
        "https://ipfs.io/ipfs/bafybeia",
        "sites.google.com/account/paypal-verify",
        "github.com/sign-in/paypal/raw/main/verify.html",
        "linktr.ee/security.paypal.verify",
        "facebook.com/security.meta.appeal.center",
        "outlook.godaddysites.com/login",
        "otters.com.be",
        "bbc.com/r?url=https://bit.ly/3abcdE",
    ];
    assert_all(&judge(&[], &urls), |result| result["verdict"] != "benign" && result["phishing"].is_f64());
    let shortened =
        ["https://bit.ly/3xAmPle", "t.co/Zx81", "url.uk.m.mimecastprotect.com/s/AbC?domain=wikipedia.org"];
    assert_all(&judge(&[], &shortened), |result| {
        result["verdict"] == "unknown" && result["phishing"].as_f64() <= Some(0.5)
    });
}

#[test]
fn a_click_tracker_is_unknown_unless_its_host_or_its_destination_is_bad() {
    let token = "Xb7KWfEi2Oa9PiWZ4tisB2gYdxbtCv8XvFDvMHu98asWHMZtn3QtngiIfJJICVu3Olk";
    let trackers = [
        format!("https://u2518.ct.sendgrid.net/ls/click?upn={token}"),
        format!("https://url8412.riverside-choir.org/ls/click?upn={token}"),
        format!("https://click.email.riverside-choir.org/?qs={token}"),
        format!("https://act.riverside-choir.org/el/{token}/{token}"),
        "https://email.riverside-choir.org/t/i-l-pktduil-jyjtllujii-o/".into(),
        format!("https://links.nytimes.com/f/a/{token}"),
    ];
    assert_all(&judge(&[], &trackers.each_ref().map(String::as_str)), |result| {
        result["verdict"] == "unknown" && result["reasons"].to_string().contains("click tracker")
    });
    assert_alarms(
        &[],
        &[
            (&format!("https://click.paypal-verify.top/ls/click?upn={token}"), "uses the name of paypal"),
            (&format!("https://u1.ct.sendgrid.net/r?u={token}&to=https%3A%2F%2Fpaypa1.com"), "may redirect"),
        ],
    );
    let pages =
        [format!("https://www.youtube.com/c/{token}"), format!("https://otter-pond.net/signin/{token}")];
    assert_all(&judge(&[], &pages.each_ref().map(String::as_str)), |result| {
        !result["reasons"].to_string().contains("click tracker")
    });
}

#[test]
fn a_long_visited_host_is_no_alarm_unless_it_is_distrusted() {
    let sandbox = Sandbox::new();
    sandbox.write("sites.txt", "www.berceaumagique.com\n");
    let reasons = |options: &[&str]| {
        sandbox.run(&[&["url", "www.berceaumagique.com"], options].concat()).results()[0]["reasons"]
            .to_string()
    };
    assert!(
        reasons(&[]).contains("much visited")
            && !reasons(&["--distrust-list", "sites.txt"]).contains("much visited")
    );
}

#[test]
fn the_model_alone_condemns_no_bare_address_and_no_login_page() {
    let urls = [
        "203.0.113.7:443",
        "http://198.51.100.23:8080/",
        "accounts.google.com/o/oauth2/auth?redirect_uri=https://my-app-1234.firebaseapp.com/__/auth/handler",
        "accounts.google.com/o/oauth2/auth?redirect_uri=http://xk29qz.top/signin/confirm.php",
    ];
    let results = judge(&[], &urls);
    assert_all(&results, |result| result["verdict"] != "phishing");
    assert!(!is_alarm(&results[2]));
}

#[test]
fn deceit_is_named() {
    let decoys = |count| {
        format!("bbc.com/r?{}url=https://paypa1.com/&z=https://cnn.com/", "a=https://cnn.com/&".repeat(count))
    };
    assert_alarms(
        &[],
        &[
            ("https://www.pаypal.com/signin", "imitates paypal[.]com with look-alike letters"),
            ("https://www.xn--pypal-4ve.com/", "imitates paypal[.]com"),
            ("https://аррӏе.com/", "imitates apple[.]com"),
            ("https://nytіmes.com/", "imitates nytimes[.]com"),
            ("https://rnicrosoft.com/", "imitates microsoft[.]com"),
            ("https://paypa1.com/", "imitates paypal[.]com"),
            ("https://micorsoft.com/", "one letter apart"),
            ("https://www.paypal.com@account-review.example.net/login", "before the @"),
            ("https://www.paypal.com@wikipedia.org/", "before the @"),
            ("http://paypal.com.verify-billing.example.net/webscr/login.php", "paypal[.]com stands in"),
            ("https://paypal-account-verify-login.pages.dev/signin", "uses the name of paypal[.]com"),
            ("https://netflix.example.net/login", "a subdomain uses the name of netflix[.]com"),
            ("https://www.nytimes.com/out?to=https%3A%2F%2Fpaypa1.com%2Flogin", "may redirect"),
            ("https://www.nytimes.com/out?u=aHR0cHM6Ly9wYXlwYTEuY29tL2xvZ2lu", "may redirect"),
            ("https://www.nytimes.com/login?url=paypa1.com/a", "may redirect"),
            ("bbc.com/r?url=https%3A%2F%2Fcnn.com%2Fr%3Furl%3Dhttps%253A%252F%252Fpaypa1.com", "imitates"),
            ("bbc.com/r?url=https%3A%2F%2Fbbc.com%2Fr%3Furl%3Dhttps%253A%252F%252Fpaypa1.com", "imitates"),
            ("https://www.otter-pond.net/out?dest=https%3A%2F%2Fpaypa1.com%2Flogin", "may redirect"),
            (&decoys(3), "imitates"),
            (&decoys(40), "more links than can be followed"),
            ("http://paypal-verify.3.0.d.2.ip6.arpa/login", "uses the name of paypal[.]com"),
            ("https://www.google.com/url?q=https://paypa1.com/", "unwrapped from Google"),
        ],
    );
}

#[test]
fn honest_names_are_not_accused() {
    let urls = [
        "https://www.bücher.de/",
        "https://pineapple-farm.org/",
        "https://www.amazon.de/",
        "https://пример.рф/",
    ];
    assert_all(&judge(&[], &urls), |result| {
        let reasons = result["reasons"].to_string();
        !["imitates", "uses the name", "mixes"].iter().any(|words| reasons.contains(words))
    });
}

#[test]
fn look_alikes_of_own_domains_are_named() {
    let own = ["--own-domain", "northwind.example"];
    let urls = [
        "n0rthwind.example",
        "nortwind.com",
        "northwind.co",
        "northwind-hr.net",
        "northwind.example.mail.test",
    ];
    assert_alarms(&own, &urls.map(|url| (url, "your domain northwind[.]example")));
    assert_all(&judge(&own, &["https://sso.northwind.example/verify/login"]), |result| {
        result["verdict"] == "benign"
    });
}

#[test]
fn spelling_never_changes_a_score() {
    for urls in [
        ["https://www.otter-pond.net/", "otter-pond.net", "HTTP://Otter-Pond.NET:80", "otter-pond.net:443"],
        [
            "https://bücher.de/a",
            "xn--bcher-kva.de/a/",
            "hxxp://www[.]bücher[.]de/a",
            "https://BÜCHER.de:443/a",
        ],
        [
            "otter.net/login?a=1",
            "otter.net/login/?a=1",
            "www.otter.net/login/?a=1",
            "otter.net:443/login?a=1",
        ],
        ["https://www.pages.dev/a", "pages.dev/a", "http://PAGES.dev/a/", "www.pages.dev:443/a"],
    ] {
        let results = judge(&[], &urls);
        assert_all(&results, |result| {
            ["phishing", "verdict"].iter().all(|&field| result[field] == results[0][field])
        });
    }
}

#[test]
fn every_input_gets_one_result() {
    let megabyte = format!("https://example.org/{}", "a/".repeat(500_000));
    let lines = [
        "http://10.0.0.5/admin",
        "http://intranet/wiki",
        "quarterly report, final",
        "data:text/html,<b>",
        &megabyte,
    ];
    let results = Sandbox::new().pipe(&["url"], lines.join("\n")).results();
    let verdicts: Vec<_> = results.iter().map(|result| result["verdict"].as_str().unwrap()).collect();
    assert_eq!(verdicts[..4], ["internal", "internal", "invalid", "invalid"]);
    assert_eq!(
        results.iter().map(|result| result["phishing"].is_null()).collect::<Vec<_>>(),
        [true, true, true, true, false]
    );
}

#[test]
fn padding_does_not_hide_a_lure() {
    let (host, lure) = ("http://garden-tools.example.org", "paypal/signin/verify-account/login.php");
    let padding = "news/articles/gardening/".repeat(100);
    let urls = [
        format!("{host}/{lure}"),
        format!("{host}/{padding}{lure}"),
        format!("{host}/{padding}{lure}?{padding}"),
    ];
    let results = judge(&[], &urls.each_ref().map(String::as_str));
    let plain = results[0]["phishing"].as_f64().unwrap();
    assert_all(&results, |result| result["phishing"].as_f64().unwrap() >= plain);
}

#[test]
fn the_users_lists_decide_and_the_most_specific_entry_wins() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "home/allow.txt",
        "\u{feff}# ours\r\n*.xk29qz.top\r\nen.wikipedia.org/wiki/Otter\r\nwww.sharepoint.com\r\n",
    );
    sandbox.write(
        "bad.txt",
        "0.0.0.0 wikipedia.org\nhxxps://github[.]com/mallory # seen in a report\n10.0.0.9\n\
        a.example/*\nb.example#why\nc.example\t# why\n::1 localhost ip6-localhost\n0.0.0.0 d.example e.example\n",
    );
    let cases = [
        (LURE, "benign"),
        ("de.wikipedia.org/wiki/Otter", "phishing"),
        ("en.wikipedia.org/wiki/Otter?x=1", "benign"),
        ("github.com/mallory/kit", "phishing"),
        ("github.com/login", "benign"),
        ("10.0.0.9/x", "phishing"),
        ("github.com/Mallory/x", "phishing"),
        ("github.com/%6dallory/x", "phishing"),
        ("a.example/login", "phishing"),
        ("b.example", "phishing"),
        ("c.example", "phishing"),
        ("e.example", "phishing"),
        ("localhost", "internal"),
    ];
    let results = sandbox
        .run(&[&["url", "--block-list", "bad.txt"], &cases.map(|(url, _)| url)[..]].concat())
        .results();
    assert_eq!(
        results.iter().map(|result| &result["verdict"]).collect::<Vec<_>>(),
        cases.map(|(_, verdict)| verdict)
    );
    assert_all(&results, |result| {
        result["verdict"] != "phishing" || result["reasons"].to_string().contains("block list")
    });
    let near_misses = ["notwikipedia.org", "github.com/mallory2", "paypal-verify.sharepoint.com/login"];
    let near_misses =
        sandbox.run(&[&["url", "--block-list", "bad.txt"], &near_misses[..]].concat()).results();
    assert_all(&near_misses, |result| !result["reasons"].to_string().contains("on your"));

    sandbox.write("odd.txt", "example.org\nsee the ticket\n");
    sandbox.run(&["url", "--allow-list", "odd.txt", LURE]).fails_with("odd.txt, line 2");
}

#[test]
fn a_distrusted_site_goes_to_the_model() {
    let sandbox = Sandbox::new();
    sandbox.write("sites.txt", "wikipedia.org\n");
    let result = &sandbox.run(&["url", "--distrust-list", "sites.txt", "en.wikipedia.org"]).results()[0];
    assert!(result["phishing"].as_f64() > Some(0.0) && !result["reasons"].to_string().contains("well known"));
}

#[test]
fn other_tasks_and_the_explanation_come_on_request() {
    let results = judge(&["--task", "phishing,ad,topic", "--explain"], &["10.0.0.1", LURE]);
    assert!(results[0].get("ad").is_none());
    assert!((0.0..=1.0).contains(&results[1]["ad"].as_f64().unwrap()) && results[1]["topic"].is_string());
    let parts = results[1]["explanation"].as_array().unwrap();
    assert_all(parts, |part| LURE.contains(part["part"].as_str().unwrap()));
    assert!(parts.iter().any(|part| part["weight"].as_f64() > Some(0.0)));
    assert!(judge(&[], &[LURE])[0].get("topic").is_none());
    assert_eq!(judge(&["--topics", "news"], &["chess-games.example"])[0]["topic"], "News");
    run(&["url", "--topics", "Otters", LURE]).fails_with("it has Arts, ");
}

#[test]
fn a_table_is_defanged_and_fail_on_sets_the_exit_code() {
    let shown =
        run(&["url", "--format", "table", "--fail-on", "suspicious", LURE, "a\x1b[2Jb"]).exits(1).stdout;
    assert!(shown.contains("hxxp://appleid-verify-account[.]xk29qz[.]top/"), "{shown}");
    assert!(!shown.contains("http://") && !shown.contains('\x1b'));
    run(&["url", "--fail-on", "suspicious", "wikipedia.org"]).exits(0);
}

#[test]
fn a_users_model_gives_its_own_scores() {
    let sandbox = Sandbox::new();
    let rows = (0..200)
        .map(|row| format!("http://site{row}.example/{}\n", ["otter,legit", "heron,phishing"][row % 2]));
    sandbox.write("data.csv", "url,label\n".to_owned() + &rows.collect::<String>());
    sandbox
        .run(&["train", "--data", "data.csv", "--out", "mine", "--base", "none", "--size", "tiny"])
        .exits(0);
    let results =
        sandbox.run(&["url", "--model", "mine", "new.example/otter", "new.example/heron"]).results();
    assert!(
        results[0]["phishing"].as_f64() < Some(0.5) && results[1]["phishing"].as_f64() > Some(0.5),
        "{results:#?}"
    );
    sandbox.run(&["url", "--model", "nowhere", LURE]).fails_with("no such model folder");
}

#[test]
fn a_copy_of_the_built_in_model_gives_the_same_verdicts() {
    let sandbox = Sandbox::new();
    sandbox.run(&["model", "export", "url", "--compact", "--out", "copy"]).exits(0);
    let tracker =
        "https://act.riverside-choir.org/el/Xb7KWfEi2Oa9PiWZ4tisB2gYdxbtCv8XvFDvMHu98asWHMZtn3Qtngi";
    let urls =
        [LURE, tracker, "secure-login.example.com", "bbc.com/r?url=https://paypa1.com/", "wikipedia.org"];
    let copied = sandbox.run(&[&["url", "--model", "copy"], &urls[..]].concat()).results();
    for (copied, built_in) in copied.iter().zip(judge(&[], &urls)) {
        assert_eq!([&copied["verdict"], &copied["reasons"]], [&built_in["verdict"], &built_in["reasons"]]);
    }
}

#[test]
fn link_text_that_names_another_site_is_suspicious() {
    let link =
        |text: &str| links::Link { target: "https://otter-pond.net/a".into(), text: Some(text.into()) };
    let texts = [
        "https://www.mybank.com/login",
        "mybank.com",
        "www.otter-pond.net",
        "README.md",
        "our long review of mybank.com",
        "ASP.NET",
        "notes.info",
        "PayPal.COM",
        "mybank.it",
        "www.pay\u{200b}pal.com",
    ];
    let results = links::Judge::built_in().unwrap().judge(&texts.map(link));
    let named = results.iter().map(|result| result.reasons.iter().any(|reason| reason.contains("link text")));
    assert_eq!(named.collect::<Vec<_>>(), [true, true, false, false, false, false, false, true, true, true]);
    assert!(results[0].verdict >= links::Verdict::Suspicious);

    let gateway = |text: &str| links::Link {
        target: "https://protect-eu.mimecast.com/s/AbC?domain=wikipedia.org".into(),
        text: Some(text.into()),
    };
    let results = links::Judge::built_in()
        .unwrap()
        .judge(&["https://en.wikipedia.org/wiki/Otter", "mybank.com"].map(gateway));
    assert!(
        results[0].verdict == links::Verdict::Unknown && results[1].verdict >= links::Verdict::Suspicious
    );
}

#[test]
fn links_that_only_a_mail_client_shows_are_found() {
    let sandbox = Sandbox::new();
    let body = r#"<!--[if mso]><a href="https://a.example/">Go</a><![endif]--><a href="ht&#10;tps://b.example/">Go</a>"#;
    sandbox.write("mail.html", format!("<html><body>{body}{}", "<!--[if mso]>".repeat(20_000)));
    let results = sandbox.run(&["scan", "mail.html"]).results();
    let hosts: Vec<_> = results[0]["links"].as_array().unwrap().iter().map(|link| &link["host"]).collect();
    assert_eq!(hosts, ["a.example", "b.example"]);
}

#[test]
fn the_shared_cases_hold() {
    let Some(file) = common::shared("cases/links.jsonl") else { return };
    let text = std::fs::read_to_string(file).unwrap();
    let cases: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let results = judge(&[], &cases.iter().map(|case| case["input"].as_str().unwrap()).collect::<Vec<_>>());
    assert_all(&results, |result| {
        let case = cases.iter().find(|case| case["input"] == result["input"]).unwrap();
        ["url", "host"].iter().all(|&field| case.get(field).is_none_or(|right| *right == result[field]))
            && case["verdict_in"].as_array().is_none_or(|verdicts| verdicts.contains(&result["verdict"]))
    });
}
