//! Models: their figures, retraining, and the way back.

use askama::Template;
use axum::Form;
use axum::response::Redirect;
use desk::{Method, ModelRecord, ModelStatus, Target};
use learn::{Kind, Model};
use serde::Deserialize;

use super::chart::Chart;
use super::{Notice, Page, Sender, Visit, render, show};
use crate::app::{App, Shared};
use crate::background::{self, Activity};
use crate::error::HttpResult;

const PAGE: &str = "/models";

#[derive(Template)]
#[template(path = "models.html")]
struct Models {
    visit: Visit,
    cards: [Card; 2],
    records: Vec<ModelRecord>,
    activity: Activity,
    chart: Chart,
}

/// What is in use for one job.
struct Card {
    target: Target,
    active: Option<ModelRecord>,
    /// Each task of the built-in model, with its score on the rows that it was validated on.
    built_in_scores: Vec<(String, f32)>,
}

fn scores(model: &Model) -> Vec<(String, f32)> {
    let loss = |epoch: &&learn::Epoch| epoch.validation_loss.unwrap_or(f32::INFINITY);
    let kept = model.history().iter().min_by(|one, other| loss(one).total_cmp(&loss(other)));
    let named = |(task, score): &(String, f32)| match task.as_str() {
        "spans" => ("Products and versions, F1".into(), *score),
        "security" => ("Security news, accuracy".into(), *score),
        "phishing" => ("Phishing, accuracy".into(), *score),
        "ad" => ("Ads and trackers, accuracy".into(), *score),
        "topic" => ("Topics, accuracy".into(), *score),
        task => (format!("Accuracy on {task}"), *score),
    };
    kept.iter().flat_map(|epoch| &epoch.scores).map(named).collect()
}

pub(super) async fn list(app: Shared, visit: Visit) -> Page {
    app.blocking(|App { desk, models, background, .. }| {
        let (activity, records) = (background.activity(), desk.models()?);
        let card = |target, kind| -> HttpResult<Card> {
            let active =
                records.iter().find(|it| it.target == target && it.status == ModelStatus::Active).cloned();
            Ok(Card { target, active, built_in_scores: scores(models.built_in(kind)?) })
        };
        let cards = [card(Target::Filter, Kind::Text)?, card(Target::Url, Kind::Url)?];
        render(&Models { visit, cards, records, activity, chart: Chart::of(desk)? })
    })
    .await
}

#[derive(Deserialize)]
pub(super) struct Retrain {
    method: Method,
}

pub(super) async fn retrain(
    app: Shared,
    asker: Sender,
    Form(Retrain { method }): Form<Retrain>,
) -> HttpResult<Redirect> {
    background::retrain(app.0, asker.0, method).map(|()| Redirect::to(PAGE))
}

#[derive(Deserialize)]
pub(super) struct RollBack {
    target: Target,
    /// The model that the page showed in use.
    seen: i64,
}

pub(super) async fn roll_back(
    app: Shared,
    Form(RollBack { target, seen }): Form<RollBack>,
) -> HttpResult<Redirect> {
    app.blocking(move |app| {
        let outcome = app.desk.roll_back(target, Some(seen)).map(|earlier| match earlier {
            Some(id) => Notice::new(format!("Model {id} is in use again.")),
            None => Notice::new("The built-in model is in use again."),
        });
        app.refresh_models();
        app.notices.report(PAGE, outcome.map_err(Into::into))
    })
    .await
}
