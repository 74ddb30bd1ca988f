//! The words in which prose gives ranges.

use crate::read::text::Words;

/// Longer wordings come before the shorter ones that they start with.
pub(super) const UP_TO: &[&str] = &[
    "up to , and including ,",
    "up to , and including",
    "up to and including",
    "up to ( and including )",
    "up to ( including )",
    "up to including",
    "up to and include",
    "up until and including",
    "prior to and including",
    "prior to , and including ,",
    "prior to or equal to",
    "before and including",
    "before or equal to",
    "less than or equal to",
    "lower than or equal to",
    "equal to or less than",
    "equal to or prior to",
    "no later than",
    "not later than",
    "no newer than",
    "on or before",
    "at or before",
    "at or below",
    "at or prior to",
    "through and including",
    "up through",
    "through to",
    "through",
    "thru",
    "up to",
    "upto",
    "up until",
    "until",
    "till",
    "< =",
    "= <",
    "≤",
    "& lt ; =",
];
pub(super) const BEFORE: &[&str] = &[
    "up to , but not including ,",
    "up to but not including",
    "up to ( but not including )",
    "up to ( excluding )",
    "up to but excluding",
    "up to , but excluding ,",
    "up to and excluding",
    "up to excluding",
    "before",
    "prior to",
    "prior than",
    "prior",
    "earlier than",
    "older than",
    "lower than",
    "less than",
    "previous to",
    "preceding",
    "pre -",
    "below",
    "under",
    "& lt ;",
    "<",
];
pub(super) const FROM: &[&str] = &[
    "starting from",
    "starting with",
    "starting in",
    "starting at",
    "starting",
    "beginning with",
    "beginning in",
    "introduced in",
    "introduced with",
    "no earlier than",
    "not earlier than",
    "no older than",
    "as of",
    "from",
    "since",
    "between",
    "greater than or equal to",
    "> =",
    "= >",
    "≥",
];
pub(super) const AFTER: &[&str] =
    &["after", "later than", "newer than", "greater than", "higher than", "above", ">"];
pub(super) const EXCLUDED: &[&str] =
    &["( excluding )", "( exclusive )", "( excluded )", "( not included )", "exclusive"];
pub(super) const INCLUDED: &[&str] =
    &["( including )", "( inclusive )", "( included )", "inclusive", "included"];

pub(super) static TO: Words = Words::new("to - – — ~ − ‐ ‑");
pub(super) static EARLIER: Words =
    Words::new("earlier prior before below older lower previous under less preceding");
pub(super) static LATER: Words =
    Words::new("later above newer higher up on after greater onward onwards beyond subsequent");
pub(super) static LEADS_TO_SIDE: Words =
    Words::new(", ( and or & / all any possibly probably likely its the version versions");
/// Words that say that a number is a version.
pub(crate) static LABELS: Words =
    Words::new("version versions v ver release releases build builds firmware revision rev branch branches");
pub(super) static FILLERS: Words = Words::new(
    "version versions v ver release releases build builds firmware revision rev the : ` \" ' = software",
);
pub(super) static CHANNELS: Words =
    Words::new("lts elts ga cd esr stable final series branch branches ` \" ' *");
pub(super) static WITHIN_RANGE: Words =
    Words::new(", ( : version versions release releases all but and are is that");
pub(super) static SEPARATORS: Words = Words::new(", ; and or nor & / | ( ) * - • as well also plus all in");
/// Words that extend a version when a number follows: "7.3 update 34".
pub(super) static STAGES: Words =
    Words::new("update patch sp q build hotfix hf beta alpha rc u p r cu fp sr mr pl rev preview");
pub(super) static UNITS: Words = Words::new(
    "% percent million billion thousand bytes byte bits bit kb mb gb tb ghz mhz seconds minutes hours days weeks \
     months years times users characters chars vulnerabilities flaws bugs cves devices people customers out",
);
pub(super) const NOT_YET: &[&str] =
    &["not", "never", "hasn ' t", "hasn ’ t", "haven ' t", "haven ’ t", "aren ' t", "aren ’ t"];
pub(super) static STILL: Words = Words::new("yet been already");
pub(super) static MOVED: Words = Words::new("updated upgraded patched migrated");
pub(super) const TO_LATEST: &[&str] = &["up to the latest", "through the latest", "up to the current"];
