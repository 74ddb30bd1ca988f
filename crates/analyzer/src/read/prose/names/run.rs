//! What a run of name words stands for: which of its words are the name, and whose product that is.

use std::ops::Range;

use foldhash::HashMap;

use super::{Known, extent};
use crate::Ordinary;
use crate::identify::names::catalogue::is_everyday;
use crate::identify::names::spelling::key;
use crate::read::prose::text::Text;
use crate::read::prose::text::class::*;

pub(super) struct Run<'a> {
    pub text: &'a Text<'a>,
    pub tokens: Range<usize>,
    /// Without the words at its end that say what it is: the name in "Foo WordPress plugin" is Foo.
    pub own: Range<usize>,
    /// The known product that fits it best.
    product: Option<&'a Known>,
    /// The known vendor that it starts with.
    maker: Option<&'a Known>,
}

impl<'a> Run<'a> {
    /// `known` are the names of the index that start within the run.
    pub fn new(text: &'a Text<'a>, tokens: Range<usize>, known: &'a [Known]) -> Self {
        let start = tokens.start;
        let is_kind = |at: usize| {
            extent::is_hosted_add_on(text, at) || text.is(at, KIND | ADD_ON) && !text.has_capital(at)
        };
        let last = tokens.end - 1;
        let before_kinds = if is_kind(last) { text.skip_back(last, is_kind) } else { tokens.end };
        let known_ends = known.iter().filter(|name| !is_kind(name.tokens.start)).map(|name| name.tokens.end);
        let end = known_ends.fold(before_kinds, usize::max).clamp(start + 1, tokens.end);

        let products = known.iter().filter(|name| name.entry.is_product && name.tokens.start < end);
        let product =
            products.max_by_key(|name| (name.tokens.end == end && name.entry.well_known, name.tokens.len()));
        let maker = known
            .iter()
            .find(|name| name.entry.is_vendor && name.tokens.start == start && name.tokens.end < end);
        Self { text, tokens, own: start..end, product, maker }
    }

    /// Its product, unless that is just an entry of the catalogue that is spelt like everyday words.
    fn known(&self) -> Option<&Known> {
        let has_digit =
            |name: &Known| name.tokens.len() == 1 && self.text.slice(&name.tokens).contains(char::is_numeric);
        self.product
            .filter(|name| name.entry.well_known || name.entry.ordinary == Ordinary::Rare || has_digit(name))
    }

    /// Whether it is a known product, and not a part of one, as "Solr ReplicationHandler" is.
    pub fn is_known_whole(&self) -> bool {
        let end = self.own.end;
        let has_short_suffix = |own_end: usize| own_end + 1 == end && self.text.word(own_end).len() < 8;
        self.known().is_some_and(|name| name.tokens.end >= end || has_short_suffix(name.tokens.end))
    }

    pub fn is_well_known(&self) -> bool {
        self.product.is_some_and(|name| name.entry.well_known)
    }

    pub fn is_distinct(&self) -> bool {
        self.maker.is_some() || self.known().is_some_and(|name| name.entry.ordinary != Ordinary::Word)
    }

    pub fn is_plain(&self) -> bool {
        self.product.is_none() && self.text.slice(&self.own).to_lowercase().split([' ', '-']).all(is_everyday)
    }

    /// Whether it only says what something is, as "Server Software" does.
    pub fn is_only_kind(&self) -> bool {
        self.product.is_none() && self.own.clone().all(|at| self.text.is(at, KIND | ADD_ON | NAMING))
    }

    /// "The Git plugin" is not Git.
    pub fn is_namesake_plugin(&self) -> bool {
        self.own.len() == 1
            && self.known().is_some_and(|name| name.entry.vendors.len() > 1)
            && self.text.word(self.own.end).starts_with("plug")
    }

    /// Whether nothing shows that a vendor's name stands for its product here.
    pub fn may_be_vendor(&self) -> bool {
        self.text.word(self.own.end) != "is" && !self.is_well_known()
    }

    /// The known name that other words stand before, if it can stand alone.
    fn inner(&self) -> Option<&Known> {
        self.known().filter(|name| name.tokens.start > self.own.start && self.is_distinct())
    }

    /// The "Tomcat" of "Apache Tomcat", by which another sentence may call it.
    pub fn short_name(&self) -> Option<&str> {
        // "Authy Android" is an app, and not the system.
        let is_platform = |name: &Known| {
            let maker = self.maker.map(|maker| key(self.text.slice(&maker.tokens))).unwrap_or_default();
            self.text.is(name.tokens.start, SYSTEM) && !name.entry.vendors.contains(&maker.as_str())
        };
        let inner = self.inner().filter(|name| !is_platform(name));
        inner.map(|name| self.text.slice(&(name.tokens.start..self.own.end)))
    }

    /// The add-on in a headline's "WordPress Frob Plugin".
    pub fn add_on_name(&self) -> Option<&str> {
        let Range { start, end } = self.tokens;
        let is_framed = end - start > 2 && self.text.is(start, HOST) && self.text.is(end - 1, ADD_ON);
        is_framed.then(|| self.text.slice(&(start + 1..end - 1)))
    }

    /// Its vendor. `named` are the vendors that the text names anywhere, by key.
    pub fn vendor(&self, spelling: &str, named: &HashMap<String, String>) -> Option<String> {
        if let Some(maker) = self.maker {
            let written = self.text.slice(&maker.tokens);
            // "Portable OpenSSH" is not by Portable.
            let makes = |name: &Known| {
                !is_everyday(&key(written)) || name.entry.vendors.contains(&key(written).as_str())
            };
            let is_maker =
                self.inner().is_some_and(|name| name.tokens.start == maker.tokens.end && makes(name));
            return is_maker.then(|| written.to_owned());
        }
        // Only the vendor tells Cisco's IOS from Apple's iOS.
        let is_ambiguous =
            |name: &&Known| name.entry.ordinary == Ordinary::Word || name.entry.vendors.len() > 1;
        let ambiguous = self.product.filter(|name| self.inner().is_none() && is_ambiguous(name));
        let makers = ambiguous.into_iter().flat_map(|name| &name.entry.vendors);
        let mut elsewhere =
            makers.filter(|&&vendor| vendor != key(spelling)).filter_map(|&vendor| named.get(vendor));
        // Where the text names two of its makers, it could be either's.
        let only = elsewhere.next().filter(|&first| elsewhere.all(|other| other == first));
        only.cloned().or_else(|| self.template_vendor())
    }

    /// The vendor in the first sentence of the CVE program's template: "A vulnerability in Acme Foo allows…".
    fn template_vendor(&self) -> Option<String> {
        let text = self.text;
        extent::template_end(text, self.tokens.start)?;
        let before = text.source.get(..text.bytes(&self.tokens).start.min(1000))?;
        let (_, rest) = before.split_once("ulnerability in ")?;
        let (vendor, _) = rest.rsplit_once(text.slice(&self.tokens))?;
        Some(vendor.trim().to_owned()).filter(|vendor| (1..60).contains(&vendor.len()))
    }
}
