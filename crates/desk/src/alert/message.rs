//! The body of an alert, for each kind of webhook. A stranger's words only ever stand where they are not markup.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

use crate::export::shared::SharedStory;
use crate::text::{defuse, excerpt, first_few};
use crate::webhook::{Destination, WebhookKind};
use crate::{Story, Tier};

// Teams takes about 28 KB, and Slack 3,000 characters in a section.
/// More stories than this come as a digest.
const CHAT_STORIES: usize = 8;
const DIGEST_LINES_IN_A_TIER: usize = 10;
const DIGEST_OWNERS: usize = 10;
const ASSET_LINES: usize = 3;
const LINE_CHARS: usize = 160;
const URL_BYTES: usize = 400;

/// A story that waits, as its destination may see it.
pub(super) struct Alert {
    /// The same if the alert is sent again.
    pub number: i64,
    pub story: Story,
}

/// How much a message says of each story.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Detail {
    Full,
    /// For a receiver that found even one story too large.
    Least,
}

#[derive(Serialize)]
struct GenericAlert<'a> {
    alert: i64,
    #[serde(flatten)]
    story: SharedStory<'a>,
    watches: &'a [String],
}

/// With no alerts, a test message.
pub(super) fn compose(destination: &Destination, alerts: &[Alert], detail: Detail) -> Value {
    let heading = match alerts.len() {
        0 => "threatsift: this is a test".to_owned(),
        1 => "threatsift: 1 story needs a look".to_owned(),
        many => format!("threatsift: {many} stories need a look"),
    };
    let stories: Vec<Story> = alerts.iter().map(|alert| trimmed(&alert.story, destination, detail)).collect();
    let notes = || {
        if stories.len() > CHAT_STORIES { digest(&stories) } else { stories.iter().map(Note::new).collect() }
    };
    match destination.kind {
        WebhookKind::Slack => slack(&heading, notes()),
        WebhookKind::Teams => teams(&heading, notes()),
        WebhookKind::Generic => {
            let each = alerts.iter().zip(&stories).map(|(alert, story)| GenericAlert {
                alert: alert.number,
                story: SharedStory::new(story, destination.name_assets),
                watches: &story.watches,
            });
            // Through text, because `to_value` would widen a score of 9.8 to 9.800000190734863.
            let alerts = serde_json::to_string(&Vec::from_iter(each))
                .and_then(|text| serde_json::from_str::<Value>(&text));
            json!({"version": 1, "text": heading, "alerts": alerts.unwrap_or_default()})
        }
    }
}

fn trimmed(story: &Story, destination: &Destination, detail: Detail) -> Story {
    let mut story = story.clone();
    if !destination.name_assets || detail == Detail::Least {
        story.assets.clear();
        story.returned.retain(|fact| fact.asset().is_none());
    }
    if detail == Detail::Least {
        story.summary.clear();
        story.returned.truncate(1);
        story.cves.truncate(1);
        story.url.take_if(|url| url.len() > URL_BYTES);
    }
    story
}

/// A part of a chat message: a line in bold, further lines, and a link.
struct Note {
    lines: Vec<String>,
    url: Option<String>,
}

impl Note {
    fn new(story: &Story) -> Self {
        let watches = story.watches.iter().map(|watch| format!("watch: {watch}"));
        let start = [story.tier.to_string(), format!("story {}", story.id)];
        let byline: Vec<String> = start.into_iter().chain(watches).chain(story.tags()).collect();
        let lines =
            [story.title.clone(), byline.join(" · ")].into_iter().chain(story.exposure_lines(ASSET_LINES));
        Self { url: story.url.clone().filter(|url| url.len() <= URL_BYTES), ..Self::of_lines(lines) }
    }

    fn of_lines(lines: impl IntoIterator<Item = String>) -> Self {
        Self { lines: lines.into_iter().map(|line| excerpt(&defuse(&line), LINE_CHARS)).collect(), url: None }
    }
}

/// A line for each of the first stories in each tier, and a count for each owner. `stories` are sorted by tier.
fn digest(stories: &[Story]) -> Vec<Note> {
    let tier = |stories: &[Story]| {
        let name =
            if stories[0].tier == Tier::Other { "Watched".into() } else { stories[0].tier.to_string() };
        let titles: Vec<String> =
            stories.iter().map(|story| format!("{}  {}", story.id, story.title)).collect();
        let titles = first_few(&titles, DIGEST_LINES_IN_A_TIER, "in the brief");
        Note::of_lines([format!("{name} ({})", stories.len())].into_iter().chain(titles))
    };
    let mut notes: Vec<Note> = stories.chunk_by(|a, b| a.tier == b.tier).map(tier).collect();
    let mut by_owner: BTreeMap<&str, usize> = BTreeMap::new();
    for story in stories {
        story.owners().into_iter().for_each(|owner| *by_owner.entry(owner).or_default() += 1);
    }
    if !by_owner.is_empty() {
        let counts: Vec<String> =
            by_owner.iter().map(|(owner, stories)| format!("{owner}: {stories}")).collect();
        notes.push(Note::of_lines(["By owner".into()].into_iter().chain(first_few(
            &counts,
            DIGEST_OWNERS,
            "owners",
        ))));
    }
    notes
}

fn slack(heading: &str, notes: Vec<Note>) -> Value {
    let escape = |text: &str| text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let plain = |text: &str| json!({"type": "plain_text", "text": text, "emoji": false});
    let mut blocks = vec![json!({"type": "header", "text": plain(heading)})];
    for Note { lines, url } in notes {
        let text: String = escape(&lines.join("\n")).chars().take(3000).collect();
        blocks.push(json!({"type": "section", "text": plain(&text)}));
        blocks.extend(url.map(|url| {
            let link = format!("<{}|Read the report>", escape(&url).replace('|', "%7C"));
            json!({"type": "context", "elements": [{"type": "mrkdwn", "text": link, "verbatim": true}]})
        }));
    }
    json!({"text": heading, "blocks": blocks, "unfurl_links": false, "unfurl_media": false})
}

fn teams(heading: &str, notes: Vec<Note>) -> Value {
    let mut body = vec![
        json!({"type": "TextBlock", "text": heading, "size": "Medium", "weight": "Bolder", "wrap": true}),
    ];
    for Note { lines, url } in notes {
        // Unlike a TextBlock, a TextRun is not read as Markdown.
        let run = |text| json!({"type": "RichTextBlock", "spacing": "None", "inlines": [{"type": "TextRun", "text": text}]});
        let mut items: Vec<Value> = lines.into_iter().map(run).collect();
        items[0]["inlines"][0]["weight"] = "Bolder".into();
        items.extend(url.map(|url| {
            json!({"type": "ActionSet", "actions": [{"type": "Action.OpenUrl", "title": "Read the report", "url": url}]})
        }));
        body.push(json!({"type": "Container", "separator": true, "items": items}));
    }
    let card = json!({"type": "AdaptiveCard", "version": "1.4", "body": body});
    json!({"type": "message", "attachments": [{"contentType": "application/vnd.microsoft.card.adaptive", "content": card}]})
}
