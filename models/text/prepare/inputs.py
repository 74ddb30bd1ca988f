"""What each head reads. `crates/scan/src/heads/inputs.rs` cuts the same inputs when it scores."""

import re

VERSION = re.compile(r"\bv?[0-9]+(?:\.(?:[0-9]+[a-z0-9]*|x\b|\*))+(?:[-_+][a-z]*[0-9][a-z0-9.]*\b)?", re.I)
MARKUP = re.compile(r"https?://[^\s)]+|\*\*|`")
EXPLOITATION = re.compile(
    r"exploit|in.the.wild|\b(?:zero|0).?day|weaponi[sz]|\bKEV\b|under (?:\w+ )?attack|in (?:[\w-]+ ){0,3}attacks"
    r"|(?:abus|target|leverag|attack|us)(?:ed|ing|es?|s)\b.{0,60}(?:flaw|bug\b|vulnerabilit|CVE-)"
    r"|(?:flaw|bug\b|vulnerabilit|CVE-).{0,60}(?:abused|targeted|leveraged|attacked|used (?:by|in))",
    re.I,
)
HEADING_WORDS, WORDS_BEFORE, WORDS_AFTER = 10, 18, 10
SENTENCE_CHARACTERS = 400
LEAD_CHARACTERS = 320
# After this mark, the span head tags an event's victims in place of every product.
VICTIM_PROMPT = "‡ "


def words(text: str) -> list[str]:
    """Every version reads as 0, so that the model learns words and not numbers."""
    return VERSION.sub("0", MARKUP.sub(" ", text)).split()


def role_input(heading: str, before: str, after: str) -> str:
    """The words round a version, which reads as §."""
    above = words(heading)[-HEADING_WORDS:]
    return " ".join([*above, "…", *words(before)[-WORDS_BEFORE:], "§", *words(after)[:WORDS_AFTER]])


def exploitation_input(sentence: str) -> str | None:
    """The part of a sentence round its first word of exploitation, if it has one."""
    sentence = " ".join(sentence.split())
    cue = EXPLOITATION.search(sentence)
    return sentence[max(cue.start() - SENTENCE_CHARACTERS // 2, 0) :][:SENTENCE_CHARACTERS] if cue else None


def lead(text: str) -> str:
    return text[:LEAD_CHARACTERS]
