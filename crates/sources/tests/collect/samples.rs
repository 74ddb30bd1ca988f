//! Real replies from outside the project, where `../shared` holds them.

use serde_json::{Value, json};

use crate::server::{Server, ok, status};
use crate::shared::shared;
use crate::{Desk, forums};

fn sample(name: &str) -> Option<Vec<u8>> {
    std::fs::read(shared(name)?).ok()
}

#[test]
fn each_collector_takes_its_services_real_reply() {
    for (service, name, count) in [
        ("kev", "kev/known_exploited_vulnerabilities.json", 1404),
        ("nvd", "nvd/api2-cves-2023.json", 200),
        ("hackernews", "hackernews/algolia-search.json", 2),
        ("stackexchange:security", "stackexchange/api-questions-nobody.json", 30),
        ("reddit:netsec", "reddit/listing-new.json", 100),
        ("reddit:netsec", "reddit/listing-comments.json", 100),
        ("mastodon:cve", "mastodon/public_tl.json", 8),
    ] {
        let Some(bytes) = sample(&format!("formats/{name}")) else { return };
        let mut reply: Value = serde_json::from_slice(&bytes).unwrap();
        // Each sample is one page of many; here it is the only one.
        for (field, value) in [
            ("/totalResults", json!(count)),
            ("/nbHits", json!(count)),
            ("/has_more", json!(false)),
            ("/data/after", Value::Null),
        ] {
            reply.pointer_mut(field).into_iter().for_each(|field| *field = value.clone());
        }
        let mut desk = Desk { secrets: forums::REDDIT_KEYS.into(), ..Desk::default() };
        desk.options.days = Some(20 * 365);
        let server = Server::new(&desk, reply.to_string(), move |reply, request, earlier| match service {
            _ if request.url.path().ends_with("access_token") => ok(json!({"access_token": "t"})),
            "nvd" if !earlier.is_empty() => ok(json!({"totalResults": 0})),
            _ => ok(reply),
        });
        assert_eq!(desk.collect(&format!("{service}@{}", server.url)), count, "{name}");
    }
}

#[test]
fn the_feed_cases_give_their_documents() {
    let cases: [(&[&str], &[&str]); 4] = [
        (&["edited-before", "edited-after"], &["Router flaw gives attackers root"]),
        (&["latin1"], &["Vulnérabilité dans un pare-feu"]),
        (&["stray-characters"], &["Backdoor found in a build tool", "Botnet grows"]),
        (
            &["shared-guid", "shared-guid"],
            &[
                "Phishing wave targets payroll staff",
                "Ransomware halts a shipping firm",
                "Router flaw gives attackers root",
            ],
        ),
    ];
    for (files, titles) in cases {
        let mut desk = Desk::default();
        let server = Server::new(&desk, Vec::new(), |feed, _, _| status(200).body(feed.clone()));
        for file in files {
            let Some(feed) = sample(&format!("cases/feeds/{file}.rss")) else { return };
            *server.state() = feed;
            desk.collect(&server.url);
        }
        assert_eq!(desk.titles(), titles);
    }
}
