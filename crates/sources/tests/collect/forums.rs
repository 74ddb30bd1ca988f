use serde_json::{Value, json};

use crate::server::{Server, exceeds, ok, status};
use crate::{DAY, Desk, START, date};

pub const REDDIT_KEYS: [(&str, &str); 3] =
    [("THREATSIFT_REDDIT_ID", "id"), ("THREATSIFT_REDDIT_SECRET", "hush"), ("THREATSIFT_REDDIT_USER", "me")];

#[test]
fn hacker_news_gives_every_hit_whatever_it_says_of_their_number() {
    let mut desk = Desk::default();
    let times: Vec<i64> = (1..=2100).map(|at| START - at * 7).collect();
    let server = Server::new(&desk, times, |times, request, earlier| {
        assert_eq!((request.url.path(), &*request.query("tags")), ("/search_by_date", "(story,comment)"));
        let filters = request.query("numericFilters").replace("created_at_i", "");
        let (start, end) = filters.strip_prefix(">=").unwrap().split_once(",<").unwrap();
        let window = start.parse().unwrap()..end.parse().unwrap();
        let mut found: Vec<&i64> = times.iter().filter(|time| window.contains(*time)).collect();
        found.sort_by(|a, b| b.cmp(a));
        let estimate = [3, 1000, 50_000][earlier.len() % 3];
        let hit = |time: &&i64| json!({"objectID": time.to_string(), "created_at_i": time, "comment_text": "It&#x27;s"});
        ok(json!({"nbHits": estimate, "hits": found.iter().take(1000).map(hit).collect::<Vec<_>>()}))
    });
    let address = format!("hackernews@{}", server.url);
    assert_eq!(desk.collect_despite_stops(&address), 2100);
    assert!(desk.documents.values().all(|comment| comment.text == "It's"));
    // This one reached the index late.
    server.state().push(START - 1);
    desk.wait(600);
    assert_eq!(desk.collect(&address), 2101);
    assert!(desk.given < 300);
}

#[test]
fn a_hacker_news_refusal_is_not_taken_for_the_end() {
    let mut desk = Desk::default();
    let server =
        Server::new(&desk, (), |(), _, _| ok(json!({"nbHits": 0, "hits": [], "message": "only 1000 hits"})));
    desk.fails_with(&format!("hackernews:stories@{}", server.url), "only 1000 hits");
}

#[test]
fn stack_exchange_gives_every_post_within_its_page_limit_and_its_backoff() {
    const PAGE: usize = 4;
    let mut desk = Desk::default();
    let server = Server::new(&desk, 0.0, |not_before, request, earlier| {
        assert!(request.second >= *not_before && !exceeds(request, earlier, 30, 1.0));
        assert!(
            earlier.iter().all(|other| other.url != request.url || request.second - other.second >= 60.0)
        );
        assert_eq!(
            ["site", "filter", "order"].map(|name| request.query(name)),
            ["security", "withbody", "asc"]
        );
        let (since, page) = (request.number("min").unwrap(), request.number("page").unwrap() as usize);
        assert!(page <= 25);
        let (id, ids) = match request.url.path() {
            "/questions" => ("question_id", 0..120),
            "/answers" => ("answer_id", 120..130),
            _ => ("comment_id", 0..10),
        };
        // Six posts share each second, which is more than a page.
        let posts = ids.map(|at| (at, START - DAY + at / 6)).filter(|(_, time)| *time >= since);
        let post = |(at, time)| json!({id: at, "creation_date": time, "last_activity_date": time, "body": "<p>a</p>"});
        let rest: Vec<Value> = posts.skip((page - 1) * PAGE).map(post).collect();
        let mut reply = json!({"items": rest[..rest.len().min(PAGE)], "has_more": rest.len() > PAGE, "quota_remaining": 9});
        if earlier.len() == 2 {
            (reply["backoff"], *not_before) = (10.into(), request.second + 10.0);
        }
        ok(reply).gzipped()
    });
    let address = format!("stackexchange:security@{}", server.url);
    assert_eq!((desk.collect(&address), desk.collect(&address)), (140, 140));
    assert_eq!(
        ["post/120", "comment/1"].map(|id| desk.documents[id].url.as_deref().unwrap()),
        ["https://security.stackexchange.com/a/120", "https://security.stackexchange.com/posts/comments/1"]
    );
}

#[test]
fn a_throttled_stack_exchange_is_left_alone() {
    let mut desk = Desk { secrets: vec![("THREATSIFT_STACKEXCHANGE_KEY", "hush")], ..Desk::default() };
    let server = Server::new(&desk, (), |(), _, _| {
        let message = "too many requests with hush, more requests available in 5000 seconds";
        status(400).body(json!({"error_id": 502, "error_message": message}).to_string())
    });
    let address = format!("stackexchange:security@{}", server.url);
    assert!(!desk.fails_with(&address, "too many requests").contains("hush"));
    desk.fails_with(&address, &format!("before {}", date(START + 5000)));
    assert_eq!(server.requests().iter().map(|request| request.query("key")).collect::<Vec<_>>(), ["hush"]);
}

/// Serves the posts and comments in its state, newest first.
fn reddit(desk: &mut Desk, posts: i64) -> (Server<Vec<Value>>, String) {
    desk.secrets = REDDIT_KEYS.into();
    let comment =
        json!({"kind": "t1", "data": {"id": "c", "name": "t1_c", "body": "Reply", "created_utc": START - 5}});
    let items = (0..posts).map(|at| post(at, START - 1 - at * 100)).chain([comment]).collect();
    let server = Server::new(desk, items, |items: &mut Vec<Value>, request, earlier| {
        assert!(
            request.header("user-agent").ends_with("(by /u/me)") && !exceeds(request, earlier, 100, 60.0)
        );
        if request.url.path() == "/api/v1/access_token" {
            assert_eq!(
                (request.header("authorization"), &*request.body),
                ("Basic aWQ6aHVzaA==", "grant_type=client_credentials")
            );
            return ok(json!({"access_token": request.second.to_string(), "expires_in": 150}));
        }
        let issued: f64 = request.header("authorization").strip_prefix("bearer ").unwrap().parse().unwrap();
        assert!(request.second - issued < 150.0);
        let name = |item: &Value| item["data"]["name"].as_str().unwrap().to_owned();
        let (ids, after) = (request.query("id"), request.query("after"));
        let wanted = |item: &&Value| match request.url.path() {
            "/r/netsec/new" => item["kind"] == "t3",
            "/r/netsec/comments" => item["kind"] == "t1",
            _ => ids.split(',').any(|id| item["data"]["name"] == id),
        };
        let listed: Vec<&Value> = items.iter().filter(wanted).take(1000).collect();
        let rest = &listed[listed.iter().position(|item| name(item) == after).map_or(0, |at| at + 1)..];
        let data = json!({"children": rest[..rest.len().min(100)], "after": (rest.len() > 100).then(|| name(rest[99]))});
        let remaining = if earlier.len() == 2 { "0.0" } else { "90.0" };
        assert!(earlier.len() < 3 || request.second - earlier[2].second >= 80.0);
        ok(json!({"kind": "Listing", "data": data}))
            .header("X-Ratelimit-Remaining", remaining)
            .header("X-Ratelimit-Reset", 80)
    });
    let address = format!("reddit:netsec@{}", server.url);
    (server, address)
}

fn post(id: i64, second: i64) -> Value {
    json!({"kind": "t3", "data": {"id": id.to_string(), "name": format!("t3_{id}"), "title": "Post", "created_utc": second}})
}

#[test]
fn what_is_deleted_on_reddit_is_deleted_here() {
    let mut desk = Desk::default();
    let (server, address) = reddit(&mut desk, 250);
    Desk { secrets: vec![("THREATSIFT_REDDIT_ID", "")], ..Desk::default() }
        .fails_with(&address, "set THREATSIFT_REDDIT_ID");
    assert_eq!(desk.collect(&address), 251);
    server.state()[200]["data"]["selftext"] = "[deleted]".into();
    server.state().remove(100);
    assert_eq!(desk.collect(&address), 249);
    assert!(!desk.documents.contains_key("t3_200") && !desk.cursor.unwrap().contains("hush"));
}

#[test]
fn a_gap_in_a_reddit_listing_is_reported() {
    let mut desk = Desk::default();
    let (server, address) = reddit(&mut desk, 1);
    desk.collect(&address);
    desk.wait(DAY);
    server.state().splice(..0, (1..=1100).map(|at| post(at, START + DAY - at)));
    assert_eq!(desk.collect(&address), 1002);
    assert_eq!(desk.problems, ["r/netsec/new had more than Reddit lists; collect more often"]);
}

#[test]
fn mastodon_is_walked_forward_through_a_backlog() {
    let mut desk = Desk { secrets: vec![("THREATSIFT_MASTODON_TOKEN_127_0_0_1", "hush")], ..Desk::default() };
    let server = Server::new(&desk, 100, |count, request, earlier| {
        assert!(request.header("authorization") == "Bearer hush" && !exceeds(request, earlier, 300, 300.0));
        assert_eq!((request.url.path(), &*request.query("limit")), ("/api/v1/timelines/tag/cve", "40"));
        let ids = match request.number("min_id") {
            Some(min) => min + 1..(min + 41).min(*count),
            None => request.number("max_id").map_or(*count - 40..*count, |max| (max - 40).max(0)..max),
        };
        let content = r#"<p><a href="https://x.example/long"><span>x.example/</span><span>lo</span></a>
            <a href="https://m.example/tags/cve">#<span>cve</span></a></p>"#;
        let toot = |id: i64| {
            let time = date(if id < 10 { START - 30 * DAY } else { START - 1000 + id });
            json!({"id": id.to_string(), "uri": format!("https://m.example/{id}"), "created_at": time, "content": content})
        };
        ok(Value::from_iter(ids.rev().map(toot)))
    });
    let address = format!("mastodon:#cve@{}", server.url);
    assert_eq!(desk.collect(&address), 90);
    *server.state() = 300;
    assert_eq!(desk.collect_despite_stops(&address), 290);
    let links = &desk.documents["https://m.example/299"].links;
    assert_eq!(links.iter().map(|link| &link.url).collect::<Vec<_>>(), ["https://x.example/long"]);
}

#[test]
fn a_closed_mastodon_timeline_is_not_taken_for_an_empty_one() {
    let mut desk = Desk::default();
    let server = Server::new(&desk, "public", |access, request, _| match request.url.path() {
        "/api/v2/instance" => ok(
            json!({"configuration": {"timelines_access": {"hashtag_feeds": {"local": access, "remote": access}}}}),
        ),
        _ => ok("[]"),
    });
    let address = format!("{}/api/v1/timelines/tag/cve", server.url);
    assert_eq!(desk.collect(&address), 0);
    *server.state() = "disabled";
    desk.fails_with(&address, "not public");
}

#[test]
fn reddits_refusal_says_that_its_api_is_closing() {
    let mut desk = Desk::default();
    let server = Server::new(&desk, (), |(), _, _| status(403));
    let address = format!("reddit:netsec@{}", server.url);
    desk.fails_with(&address, "Reddit is closing its API");
    desk.secrets = REDDIT_KEYS.into();
    assert!(desk.fails_with(&address, "Reddit is closing its API").contains("403"));
}
