//! Models: their figures, retraining, and the way back.

use askama::Template;
use axum::Form;
use axum::response::Redirect;
use desk::{Method, ModelRecord, ModelStatus, Target};
use learn::{Kind, Model};
use serde::Deserialize;

use super::chart::Chart;
use super::{Notice, Page, Visit, render, show};
use crate::app::{App, Shared};
use crate::chores::{self, Activity};
use crate::error::Answer;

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
    app.blocking(|App { desk, models, chores, .. }| {
        let (activity, records) = (chores.activity(), desk.models()?);
        let card = |target, kind| -> Answer<Card> {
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

pub(super) async fn retrain(app: Shared, Form(Retrain { method }): Form<Retrain>) -> Answer<Redirect> {
    chores::retrain(app.0, method).map(|()| Redirect::to(PAGE))
}

#[derive(Deserialize)]
pub(super) struct RollBack {
    target: Target,
}

pub(super) async fn roll_back(app: Shared, Form(RollBack { target }): Form<RollBack>) -> Answer<Redirect> {
    app.blocking(move |app| {
        let model =
            app.desk.roll_back(target, None)?.map_or("The built-in model".into(), |id| format!("Model {id}"));
        app.refresh_models();
        Ok(app.notices.show_at(PAGE, Notice::new(format!("{model} is in use again."))))
    })
    .await
}
