//! The answers of a classification task: one class for each row, or any number of them.

use super::classes::{class_of, classes_of};
use crate::metrics::likeliest;

const MAX_CLASSES: usize = 1000;

/// Each row's share of each class.
#[derive(Clone)]
pub struct Labels {
    /// The classes. Of two that exclude each other, the second is the positive one.
    pub classes: Vec<String>,
    /// Rows × classes.
    pub targets: Vec<f32>,
    /// Whether a row may have any number of the classes, each a yes-or-no question of its own.
    pub is_multi_label: bool,
}

impl Labels {
    /// Labels of classes that exclude each other.
    pub fn new(classes: Vec<String>, targets: Vec<f32>) -> Self {
        Self { classes, targets, is_multi_label: false }
    }

    /// From each row's labels. They exclude each other if every row has exactly one.
    pub(super) fn from_rows(rows: &[Vec<String>]) -> Result<Self, String> {
        let classes = classes_of(rows.iter().flatten());
        if !(1..=MAX_CLASSES).contains(&classes.len()) {
            let count = classes.len();
            return Err(format!(
                "it has {count} different labels, not 1 to {MAX_CLASSES}; is `label` the right column?"
            ));
        }
        let mut known = foldhash::HashMap::default();
        let mut targets = vec![0.0; rows.len() * classes.len()];
        for (labels, target) in rows.iter().zip(targets.chunks_exact_mut(classes.len())) {
            for label in labels {
                let find = || class_of(label, &classes).expect("the classes are the labels");
                target[*known.entry(label).or_insert_with(find)] = 1.0;
            }
        }
        Ok(Self { classes, targets, is_multi_label: rows.iter().any(|labels| labels.len() != 1) })
    }

    pub(crate) fn target(&self, row: usize) -> &[f32] {
        &self.targets[row * self.classes.len()..][..self.classes.len()]
    }

    /// Each row's likeliest class.
    pub fn hard(&self) -> Vec<usize> {
        self.targets.chunks_exact(self.classes.len()).map(likeliest).collect()
    }

    /// The classes that a row has.
    pub fn of_row(&self, row: usize) -> Vec<usize> {
        let target = self.target(row);
        match self.is_multi_label {
            true => (0..target.len()).filter(|&class| target[class] >= 0.5).collect(),
            false => vec![likeliest(target)],
        }
    }

    /// The number of options in each choice that a row makes: one among all classes, or a no or yes for each.
    pub(crate) fn options(&self) -> usize {
        if self.is_multi_label { 2 } else { self.classes.len() }
    }

    /// Some rows' targets as shares of those options.
    pub(crate) fn choices(&self, targets: &[f32]) -> Vec<f32> {
        match self.is_multi_label {
            true => targets.iter().flat_map(|&yes| [1.0 - yes, yes]).collect(),
            false => targets.to_vec(),
        }
    }

    /// A weight for each of a row's [`Self::choices`], under which every option counts the same in these rows.
    pub(crate) fn balancing_weights(&self) -> Vec<f32> {
        let (choices, rows) = (self.choices(&self.targets), self.targets.len() / self.classes.len());
        let width = choices.len() / rows;
        let weight = |option: usize| {
            let total: f64 = choices[option..].iter().step_by(width).copied().map(f64::from).sum();
            (rows as f64 / self.options() as f64 / total.max(1.0)) as f32
        };
        (0..width).map(weight).collect()
    }

    /// The same rows over other classes; `places` says where each of the present ones goes.
    pub(super) fn moved(&self, classes: &[String], places: &[Option<usize>]) -> Self {
        let mut targets = vec![0.0; self.targets.len() / self.classes.len() * classes.len()];
        let rows = self.targets.chunks_exact(self.classes.len()).zip(targets.chunks_exact_mut(classes.len()));
        for (old, new) in rows {
            for (share, place) in old.iter().zip(places) {
                place.iter().for_each(|&place| new[place] += share);
            }
        }
        Self { classes: classes.to_vec(), targets, is_multi_label: self.is_multi_label }
    }
}

/// The labels in a cell: one, or a list as JSON, pandas or NumPy writes it.
pub(super) fn labels_in(cell: &str) -> Vec<String> {
    let Some(items) = cell.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) else {
        return vec![cell.to_owned()];
    };
    if let Ok(labels) = serde_json::from_str(cell) {
        return labels;
    }
    let items = items.split([',', '\'', '"']).map(str::trim);
    items.filter(|item| !item.is_empty()).map(str::to_owned).collect()
}
