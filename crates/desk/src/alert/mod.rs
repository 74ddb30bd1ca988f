//! Alerts to webhooks. A story enters the outbox in the transaction that changes it, and a destination's place
//! in the outbox moves only after the destination has answered, so a crash can repeat an alert but not lose one.

mod message;

use std::collections::BTreeMap;

use message::{Alert, Detail};
use serde::Serialize;
use sources::Client;

use crate::continuity::take_continued;
use crate::export::shared;
use crate::home::Job;
use crate::store::alerts::{self, Delivery};
use crate::store::{DAY, Db, now};
use crate::webhook::{Destination, Failure, WebhookKind};
use crate::{Desk, Result};

/// Stories in one request to a generic webhook. A chat gets one digest, however many wait.
const GENERIC_BATCH: usize = 100;

/// A destination and its part of the outbox.
#[derive(Clone, Debug, Serialize)]
pub struct DestinationStatus {
    /// Its name in the settings.
    pub name: String,
    /// The form of its messages.
    pub kind: WebhookKind,
    /// Stories that it has not been sent.
    pub waiting: usize,
    /// Why the last attempt failed.
    pub problem: Option<String>,
}

impl Desk {
    /// Every destination in the settings.
    pub fn destinations(&self) -> Result<Vec<DestinationStatus>> {
        self.store.read(|db| {
            let status = |(destination, delivery): (&Destination, Delivery)| {
                let waiting = waiting(db, destination, &delivery)?.len();
                Ok(DestinationStatus {
                    name: delivery.destination,
                    kind: destination.kind,
                    waiting,
                    problem: delivery.problem,
                })
            };
            self.settings.destinations.iter().zip(self.deliveries(db)?).map(status).collect()
        })
    }

    /// Sends what is waiting, and returns how each destination then stands. What fails stays for the next call.
    pub fn send_alerts(&self) -> Result<Vec<DestinationStatus>> {
        if !self.settings.destinations.is_empty() {
            let _lock = self.home.lock(Job::Alerts, || ())?;
            self.register_destinations()?;
            let client = Client::new(&self.settings.network)?;
            for (destination, delivery) in
                self.settings.destinations.iter().zip(self.store.read(|db| self.deliveries(db))?)
            {
                // No pause is longer than a day, unless the clock was wrong.
                if !(1..=DAY).contains(&(delivery.not_before - now())) {
                    self.send_waiting(&client, destination, &delivery)?;
                }
            }
        }
        self.destinations()
    }

    /// Sends each destination a message with no story in it.
    pub fn test_alerts(&self) -> Result<Vec<DestinationStatus>> {
        self.register_destinations()?;
        let client = Client::new(&self.settings.network)?;
        for destination in &self.settings.destinations {
            let test = message::compose(destination, &[], Detail::Full);
            self.record(destination, &destination.post(&client, &test), 0)?;
        }
        self.destinations()
    }

    /// Fixes each destination's place in the outbox, before more enters it.
    pub(crate) fn register_destinations(&self) -> Result<()> {
        self.store.write(|db| {
            let (stored, present) = (alerts::deliveries(db)?, self.deliveries(db)?);
            let is_stored = stored.len() == present.len() && present.iter().all(|it| stored.contains(it));
            if is_stored { Ok(()) } else { alerts::replace_deliveries(db, &present) }
        })
    }

    /// The place of each destination in the settings, then those of removed ones. A destination keeps its place
    /// if its name or address is the same, or if it takes the place of one that has just gone. A new one starts at
    /// the end of the outbox.
    fn deliveries(&self, db: Db) -> Result<Vec<Delivery>> {
        let by_strength: [fn(&Delivery, &Destination) -> bool; 4] = [
            |it, wanted| it.destination == wanted.name && it.address == wanted.address_hash(),
            |it, wanted| it.destination == wanted.name,
            |it, wanted| it.address == wanted.address_hash(),
            |it, _| !it.removed,
        ];
        let (destinations, mut unclaimed) = (&self.settings.destinations, alerts::deliveries(db)?);
        let claimed = take_continued(&mut unclaimed, destinations, &by_strength);
        let new = Delivery { sent: alerts::last_number(db)?, ..Delivery::default() };
        let present = claimed.into_iter().zip(destinations).map(|(delivery, destination)| Delivery {
            destination: destination.name.clone(),
            address: destination.address_hash(),
            removed: false,
            ..delivery.unwrap_or_else(|| new.clone())
        });
        Ok(present.chain(unclaimed.into_iter().map(|it| Delivery { removed: true, ..it })).collect())
    }

    /// A message that is too large is sent again in halves, and a single story without its details.
    fn send_waiting(&self, client: &Client, destination: &Destination, delivery: &Delivery) -> Result<()> {
        let waiting = self.store.read(|db| waiting(db, destination, delivery))?;
        let mut most = if destination.kind == WebhookKind::Generic { GENERIC_BATCH } else { waiting.len() };
        let (mut rest, mut detail) = (&waiting[..], Detail::Full);
        while !rest.is_empty() {
            let (batch, later) = rest.split_at(most.min(rest.len()));
            let alerts = self.store.read(|db| read_alerts(db, destination, batch))?;
            let outcome = match alerts.is_empty() {
                true => Ok(()),
                false => destination.post(client, &message::compose(destination, &alerts, detail)),
            };
            match &outcome {
                Err(failure) if failure.is_too_large && batch.len() > 1 => most = batch.len() / 2,
                Err(failure) if failure.is_too_large && detail == Detail::Full => detail = Detail::Least,
                _ => {
                    self.record(destination, &outcome, batch[batch.len() - 1].0)?;
                    (rest, detail) = (if outcome.is_ok() { later } else { &[] }, Detail::Full);
                }
            }
        }
        Ok(())
    }

    fn record(
        &self,
        destination: &Destination,
        outcome: &std::result::Result<(), Failure>,
        sent: i64,
    ) -> Result<()> {
        self.store.write(|db| match outcome {
            Ok(()) => alerts::record_success(db, &destination.name, sent),
            Err(Failure { why, wait, .. }) => {
                alerts::record_failure(db, &destination.name, why, now() + wait)
            }
        })
    }
}

/// The open stories that a destination follows and has not been sent, each after its last number in the outbox.
fn waiting(db: Db, destination: &Destination, delivery: &Delivery) -> Result<Vec<(i64, i64)>> {
    let followed =
        alerts::entries_after(db, delivery.sent)?.into_iter().filter(|entry| destination.follows(entry));
    let last_numbers: BTreeMap<i64, i64> = followed.map(|entry| (entry.story, entry.number)).collect();
    let mut waiting: Vec<_> = last_numbers.into_iter().map(|(story, number)| (number, story)).collect();
    waiting.sort_unstable();
    Ok(waiting)
}

/// The most urgent first.
fn read_alerts(db: Db, destination: &Destination, waiting: &[(i64, i64)]) -> Result<Vec<Alert>> {
    let mut alerts = Vec::new();
    for &(number, story) in waiting {
        let Some(mut story) = shared::for_alert(db, story)? else { continue };
        let all = story.assets.len();
        story.assets.retain(|answer| destination.covers(answer.finding.owner.as_deref()));
        if story.assets.len() < all {
            let names: Vec<String> = story.assets.iter().map(|answer| answer.asset_name()).collect();
            story.returned.retain(|fact| fact.asset().is_none_or(|asset| names.contains(asset)));
        }
        alerts.push(Alert { number, story });
    }
    alerts.sort_by_key(|Alert { story, .. }| {
        std::cmp::Reverse((story.tier, story.priority.score, story.updated))
    });
    Ok(alerts)
}
