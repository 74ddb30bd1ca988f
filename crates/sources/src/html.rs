//! The text and links of HTML. Only the tokenizer runs: building a tree takes quadratic time on deep nesting.

mod layout;

use std::cell::RefCell;
use std::sync::LazyLock;

use html5ever::tokenizer::states::RawKind;
use html5ever::tokenizer::{BufferQueue, StartTag, Tag, Token, TokenSink, TokenSinkResult, Tokenizer};
use regex::Regex;
use url::Url;

use self::layout::Layout;
use crate::content::{Content, MAX_LINKS, one_line};
use crate::{Link, MAX_TEXT_BYTES};

const CHUNK_BYTES: usize = 8 << 10;
/// The tokenizer compares each attribute with all before it, so a tag with a flood of them is given up on.
const MAX_WORDS_IN_TAG: usize = 30_000;
/// Each relative link repeats its base, so the base and its copies are bounded.
const MAX_BASE_BYTES: usize = 2048;
const MAX_BASE_COPIES_BYTES: usize = 16 << 20;
/// Elements that need no end tag.
const LEFT_OPEN: [&str; 19] = [
    "area", "base", "br", "col", "dd", "dt", "embed", "hr", "img", "input", "li", "link", "meta", "option",
    "p", "source", "td", "tr", "wbr",
];
/// Schemes that lead to no page.
const NOT_PAGES: [&str; 6] = ["mailto", "tel", "sms", "cid", "about", "javascript"];

#[derive(Default)]
pub(crate) struct Html {
    pub title: String,
    pub content: Content,
    pub has_script: bool,
    /// The `data:` address of each picture that is embedded in the page.
    pub images: Vec<String>,
    /// About how deep its elements nest.
    pub depth: usize,
}

/// Relative links are resolved against `base`, and dropped without one.
pub(crate) fn parse(html: &str, base: Option<&Url>) -> Html {
    let reader = Reader { base: base.filter(|base| is_short(base)).cloned(), ..Reader::default() };
    let tokenizer = Tokenizer::new(Sink(RefCell::new(reader)), Default::default());
    let queue = BufferQueue::default();
    let mut rest = html;
    while !rest.is_empty() {
        let (chunk, after) = rest.split_at(rest.floor_char_boundary(CHUNK_BYTES));
        rest = after;
        queue.push_back(chunk.into());
        let _ = tokenizer.feed(&queue);
        let mut reader = tokenizer.sink.0.borrow_mut();
        reader.words_in_tag += chunk.split_ascii_whitespace().count();
        let base_bytes = reader.base.as_ref().map_or(1, |base| base.as_str().len());
        let max_links = MAX_LINKS.min(MAX_BASE_COPIES_BYTES / base_bytes);
        if reader.layout.text.len() > MAX_TEXT_BYTES {
            // The document is cut, and says so.
            break;
        }
        if reader.words_in_tag > MAX_WORDS_IN_TAG || reader.page.content.links.len() > max_links {
            reader.page.content.unread.push("the HTML after an oversized tag or too many links".into());
            break;
        }
    }
    tokenizer.end();
    tokenizer.sink.0.into_inner().finish()
}

/// Decodes `&amp;` and its kin in text that is not markup, so that a title may speak of `<script>`.
pub(crate) fn unescape(text: &str) -> String {
    if text.contains('&') { parse(&text.replace('<', "&lt;"), None).content.text } else { text.to_owned() }
}

/// `target` as written if it is absolute, and resolved if not.
pub(crate) fn absolute(target: &str, base: Option<&Url>) -> Option<String> {
    // Browsers skip these anywhere in a link.
    let target = &*target.trim().replace(['\t', '\n', '\r'], "");
    match (Url::parse(target), base.filter(|base| is_short(base))) {
        _ if target.is_empty() || target.starts_with('#') => None,
        (Ok(url), _) if NOT_PAGES.contains(&url.scheme()) => None,
        (Err(url::ParseError::RelativeUrlWithoutBase), Some(base)) => base.join(target).ok().map(Into::into),
        (Err(url::ParseError::RelativeUrlWithoutBase), None) => match target {
            _ if target.starts_with("//") => Some(format!("https:{target}")),
            _ => target.starts_with("www.").then(|| target.to_owned()),
        },
        _ => Some(target.to_owned()),
    }
}

pub(crate) fn is_short(base: &Url) -> bool {
    base.as_str().len() <= MAX_BASE_BYTES
}

struct Sink(RefCell<Reader>);

impl TokenSink for Sink {
    type Handle = ();

    fn process_token(&self, token: Token, _line: u64) -> TokenSinkResult<()> {
        let mut reader = self.0.borrow_mut();
        // Attributes that touch each other are no words, but each is a parse error.
        reader.words_in_tag = if matches!(token, Token::ParseError(_)) { reader.words_in_tag + 1 } else { 0 };
        match token {
            Token::CharacterTokens(text) => reader.characters(&text),
            Token::TagToken(tag) if tag.kind == StartTag => return reader.start(&tag),
            Token::TagToken(tag) => reader.end(&tag.name),
            Token::CommentToken(comment) => reader.comment(&comment),
            _ => {}
        }
        TokenSinkResult::Continue
    }
}

#[derive(Default)]
struct Reader {
    page: Html,
    base: Option<Url>,
    /// The text of the open script, style or title.
    hidden: Option<String>,
    /// The open link's target, and where its text starts.
    anchor: Option<(String, usize)>,
    layout: Layout,
    open_elements: usize,
    words_in_tag: usize,
}

impl Reader {
    fn start(&mut self, tag: &Tag) -> TokenSinkResult<()> {
        let attribute = |name: &str| {
            let found = tag.attrs.iter().find(|attribute| &*attribute.name.local == name);
            found.map_or("", |attribute| &attribute.value)
        };
        self.layout.start(&tag.name, attribute("rowspan"), attribute("colspan"));
        for code in &tag.attrs {
            let is_script = code
                .value
                .trim_start()
                .get(..11)
                .is_some_and(|scheme| scheme.eq_ignore_ascii_case("javascript:"));
            if is_script || code.name.local.starts_with("on") {
                self.script(&code.value);
            }
        }
        self.open_elements += usize::from(!tag.self_closing && !LEFT_OPEN.contains(&&*tag.name));
        self.page.depth = self.page.depth.max(self.open_elements);
        match &*tag.name {
            "script" | "style" | "title" if tag.self_closing => {}
            "script" => return self.hide(RawKind::ScriptData),
            "style" => return self.hide(RawKind::Rawtext),
            "title" => return self.hide(RawKind::Rcdata),
            "a" => {
                self.close_anchor();
                let target = absolute(attribute("href"), self.base.as_ref());
                self.anchor = target.map(|url| (url, self.layout.text.len()));
            }
            "img" | "image" => {
                let sources = ["src", "href", "xlink:href"].map(|name| attribute(name).trim());
                let embedded = sources.into_iter().filter(|source| source.starts_with("data:image/"));
                self.page.images.extend(embedded.map(str::to_owned));
            }
            "base" => {
                let named = absolute(attribute("href"), self.base.as_ref()).and_then(|url| url.parse().ok());
                self.base = named.or(self.base.take());
            }
            "area" | "v:roundrect" => self.link(attribute("href")),
            "form" => self.link(attribute("action")),
            "button" | "input" => self.link(attribute("formaction")),
            "iframe" | "frame" | "embed" => self.link(attribute("src")),
            "meta" if attribute("http-equiv").eq_ignore_ascii_case("refresh") => {
                let target = attribute("content").split_once('=').map_or("", |(_, target)| target);
                self.link(target.trim_matches(['\'', '"', ' ']));
            }
            _ => {}
        }
        TokenSinkResult::Continue
    }

    fn hide(&mut self, kind: RawKind) -> TokenSinkResult<()> {
        self.hidden = Some(String::new());
        TokenSinkResult::RawData(kind)
    }

    fn end(&mut self, name: &str) {
        self.layout.end(name);
        self.open_elements = self.open_elements.saturating_sub(usize::from(!LEFT_OPEN.contains(&name)));
        match (name, self.hidden.take()) {
            ("title", Some(title)) if self.page.title.is_empty() => self.page.title = one_line(&title),
            ("script", Some(script)) => self.script(&script),
            ("a", _) => self.close_anchor(),
            _ => {}
        }
    }

    /// Outlook shows what stands in `<!--[if mso]> … <![endif]-->`.
    fn comment(&mut self, comment: &str) {
        if let Some((_, markup)) =
            comment.trim_start().strip_prefix('[').and_then(|rest| rest.split_once('>'))
        {
            // With no comment left to open, this recurses only once.
            let Content { links, unread, .. } =
                parse(&markup.replace("<!--", " "), self.base.as_ref()).content;
            self.page.content.append(Content { links, unread, text: String::new() });
        }
    }

    /// A page that only sends its reader elsewhere is a common attachment in phishing.
    fn script(&mut self, script: &str) {
        static REDIRECT: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"location(?:\.href|\.replace|\.assign)?\s*[=(]\s*["'`]((?:https?:)?//[^"'`]+)"#)
                .expect("a valid pattern")
        });
        self.page.has_script = true;
        for found in REDIRECT.captures_iter(script) {
            self.link(&found[1]);
        }
    }

    fn characters(&mut self, characters: &str) {
        match &mut self.hidden {
            Some(hidden) => hidden.push_str(characters),
            None => self.layout.write(characters),
        }
    }

    fn link(&mut self, target: &str) {
        if let Some(url) = absolute(target, self.base.as_ref()) {
            self.page.content.link(&url);
        }
    }

    fn close_anchor(&mut self) {
        if let Some((url, start)) = self.anchor.take() {
            let text = one_line(layout::without_mark(&self.layout.text[start..]));
            self.page.content.links.push(Link { url, text });
        }
    }

    fn finish(mut self) -> Html {
        // Prose about a flaw may name a <script> that it never closes.
        if let Some(unclosed) = self.hidden.take() {
            self.characters(&unclosed);
        }
        self.close_anchor();
        self.page.content.text = self.layout.text;
        self.page
    }
}
