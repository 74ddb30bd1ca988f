//! Squid's protocol for external ACL helpers.

use std::io::{self, BufRead, BufReader, Read, Write};

use crate::wrappers::decode;
use crate::{Judge, Judgement, Link, Verdict};

/// What Squid escapes and browsers do not.
const ESCAPES: [(&str, &str); 6] =
    [("%7E", "~"), ("%5B", "["), ("%5D", "]"), ("%7C", "|"), ("%5E", "^"), ("%27", "'")];

/// A link that is `suspicious` or worse, or that was blocked.
pub struct Flagged<'a> {
    /// The link's result.
    pub judgement: &'a Judgement,
    /// The field after the URL, where Squid is set to send the client's address.
    pub client: Option<&'a str>,
    /// Whether Squid was told that the ACL matched.
    pub is_blocked: bool,
}

/// One line from Squid: `[channel] URL [client] …`.
struct Query<'a> {
    channel: Option<&'a str>,
    url: &'a str,
    client: Option<&'a str>,
}

impl<'a> Query<'a> {
    fn read(line: &'a str) -> Self {
        let mut fields = line.split_ascii_whitespace().peekable();
        let channel = fields.next_if(|field| field.bytes().all(|byte| byte.is_ascii_digit()));
        Self {
            channel,
            url: fields.next().unwrap_or_default(),
            client: fields.next().filter(|&field| field != "-"),
        }
    }

    /// Old versions of Squid escape the whole URL. New ones escape a few characters, and leave its own escapes.
    fn link(&self) -> Link {
        if self.url.split('/').next().is_some_and(|start| start.contains('%')) {
            return decode(self.url).into();
        }
        ESCAPES.iter().fold(self.url.to_owned(), |url, (escape, plain)| url.replace(escape, plain)).into()
    }
}

/// Answers Squid until it closes `queries`. The ACL matches, with `OK`, for verdicts from `block` up; without
/// `block` it never does. Queries that arrive together are judged together.
pub fn serve(
    judge: &Judge,
    block: Option<Verdict>,
    queries: impl Read,
    mut replies: impl Write,
    mut log: impl FnMut(Flagged),
) -> io::Result<()> {
    let (mut queries, mut lines) = (BufReader::with_capacity(64 << 10, queries), Vec::new());
    while queries.read_until(b'\n', &mut lines)? > 0 {
        if queries.buffer().contains(&b'\n') {
            continue;
        }
        let text = String::from_utf8_lossy(&lines);
        let batch: Vec<_> = text.lines().map(Query::read).collect();
        let mut answers = String::new();
        for (query, judgement) in
            batch.iter().zip(&judge.judge(&batch.iter().map(Query::link).collect::<Vec<_>>()))
        {
            let verdict = judgement.verdict;
            let is_blocked = block.is_some_and(|least| verdict >= least);
            if is_blocked || verdict >= Verdict::Suspicious {
                log(Flagged { judgement, client: query.client, is_blocked });
            }
            answers.extend(query.channel.into_iter().flat_map(|channel| [channel, " "]));
            answers +=
                &format!("{} message={verdict} log={verdict}\n", if is_blocked { "OK" } else { "ERR" });
        }
        replies.write_all(answers.as_bytes())?;
        replies.flush()?;
        lines.clear();
    }
    Ok(())
}
