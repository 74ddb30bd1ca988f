//! The body of an alert, for each kind of webhook. A stranger's words only ever stand where they are not markup.

use serde::Serialize;
use serde_json::{Value, json};

use super::{Destination, WebhookKind};
use crate::Story;
use crate::documents::excerpt;
use crate::outward::{Outward, defuse};

// Teams takes about 28 KB, and Slack 3,000 characters in a section.
const CHAT_STORIES: usize = 8;
const ASSET_LINES: usize = 3;
const LINE_CHARS: usize = 160;
const URL_BYTES: usize = 400;

#[derive(Serialize)]
struct Alert<'a> {
    /// The same if the alert is sent again.
    alert: i64,
    #[serde(flatten)]
    story: Outward<'a>,
}

/// With no alerts, a test message.
pub(super) fn compose(destination: &Destination, alerts: &[(i64, Story)]) -> Value {
    let heading = match alerts.len() {
        0 => "threatsift: this is a test".to_owned(),
        1 => "threatsift: 1 story needs a look".to_owned(),
        many @ ..=CHAT_STORIES => format!("threatsift: {many} stories need a look"),
        many => format!("threatsift: {many} stories need a look; the brief has them all"),
    };
    let notes = alerts.iter().take(CHAT_STORIES).map(|(_, story)| Note::new(story, destination.name_assets));
    match destination.kind {
        WebhookKind::Slack => slack(&heading, notes),
        WebhookKind::Teams => teams(&heading, notes),
        WebhookKind::Generic => {
            let outward = |story| Outward::new(story, destination.name_assets);
            let alerts: Vec<_> =
                alerts.iter().map(|(alert, story)| Alert { alert: *alert, story: outward(story) }).collect();
            // Through text, because `to_value` would widen a score of 9.8 to 9.800000190734863.
            let alerts = serde_json::to_string(&alerts).and_then(|text| serde_json::from_str::<Value>(&text));
            json!({"version": 1, "text": heading, "alerts": alerts.unwrap_or_default()})
        }
    }
}

/// One story in a chat.
struct Note<'a> {
    lines: Vec<String>,
    url: Option<&'a str>,
}

impl<'a> Note<'a> {
    fn new(story: &'a Story, name_assets: bool) -> Self {
        let outward = Outward::new(story, name_assets);
        let byline = [vec![story.tier.to_string(), format!("story {}", story.id)], outward.tags()]
            .concat()
            .join(" · ");
        let lines = [story.title.clone(), byline].into_iter().chain(outward.exposure_lines(ASSET_LINES));
        let lines = lines.map(|line| excerpt(&defuse(&line), LINE_CHARS)).collect();
        Self { lines, url: outward.url.filter(|url| url.len() <= URL_BYTES) }
    }
}

fn slack<'a>(heading: &str, notes: impl Iterator<Item = Note<'a>>) -> Value {
    let escape = |text: &str| text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let plain = |text: &str| json!({"type": "plain_text", "text": text, "emoji": false});
    let mut blocks = vec![json!({"type": "header", "text": plain(heading)})];
    for Note { lines, url } in notes {
        let text: String = escape(&lines.join("\n")).chars().take(3000).collect();
        blocks.push(json!({"type": "section", "text": plain(&text)}));
        blocks.extend(url.map(|url| {
            let link = format!("<{}|Read the report>", escape(url).replace('|', "%7C"));
            json!({"type": "context", "elements": [{"type": "mrkdwn", "text": link, "verbatim": true}]})
        }));
    }
    json!({"text": heading, "blocks": blocks, "unfurl_links": false, "unfurl_media": false})
}

fn teams<'a>(heading: &str, notes: impl Iterator<Item = Note<'a>>) -> Value {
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
