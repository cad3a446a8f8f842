//! What a study found and how it was run, in sentences. A lead that chance could give is called a tie.

use super::{
    analysis::{Group, Study},
    significance::{PairedTest, SIGNIFICANT},
};

/// Two counts differ clearly from this many standard errors, by a sign test.
const CLEAR: f64 = 1.96;

impl Group {
    /// A model's absolute errors less those of the group's best level.
    pub(super) fn against_best(&self, model: &str) -> Option<(f64, &PairedTest)> {
        let best = self.best_by_exam_error.as_deref()?;
        self.comparisons.iter().find_map(|pair| match [pair.first.as_str(), &pair.second] {
            names if names == [model, best] => Some((pair.test.difference, &pair.test)),
            names if names == [best, model] => Some((-pair.test.difference, &pair.test)),
            _ => None,
        })
    }

    /// The levels that do not forecast clearly worse than the best one. Empty without scores.
    pub(super) fn leaders_by_exam_error(&self) -> Vec<&str> {
        let levels = self.errors.iter().take(self.fits.len()).map(|error| error.model.as_str());
        levels.filter(|level| self.against_best(level).is_none_or(|(_, test)| test.p >= SIGNIFICANT)).collect()
    }

    /// The levels that are not best for clearly fewer students than the commonest.
    pub(super) fn leaders_by_predictive_fit(&self) -> Vec<&str> {
        let most = self.students_by_predictive_fit.iter().copied().max().unwrap_or_default();
        let is_near = |count: usize| (most - count) as f64 <= CLEAR * ((most + count) as f64).sqrt();
        let levels = self.fits.iter().zip(&self.students_by_predictive_fit);
        levels.filter(|&(_, &count)| is_near(count)).map(|(fit, _)| fit.level.as_str()).collect()
    }
}

impl Study {
    pub(crate) fn conclusions(&self) -> Vec<String> {
        if self.levels.len() < 2 {
            return vec!["There is only one level, so there is no grain to choose. Give a skills table.".into()];
        }
        let everyone = &self.groups[0];
        [by_exam_error(everyone), Some(by_predictive_fit(everyone)), self.between_groups()]
            .into_iter()
            .flatten()
            .collect()
    }

    fn between_groups(&self) -> Option<String> {
        let (everyone, groups) = self.groups.split_first().filter(|(_, groups)| !groups.is_empty())?;
        let leaders =
            if everyone.errors.is_empty() { Group::leaders_by_predictive_fit } else { Group::leaders_by_exam_error };
        let shared = leaders(everyone);
        let apart = |group: &Group| {
            let own = leaders(group);
            (!own.is_empty() && own.iter().all(|level| !shared.contains(level)))
                .then(|| format!("{} ({})", group.title(), own.join(" or ")))
        };
        let apart: Vec<String> = groups.iter().filter_map(apart).collect();
        Some(match apart[..] {
            [] => "No group clearly needs another level than everyone does.".into(),
            _ => format!("These groups do better at another level: {}.", apart.join("; ")),
        })
    }

    pub(crate) fn settings(&self) -> String {
        let [scaffolds, blame] =
            [self.rules.scaffold_compensation, self.rules.credit_blame].map(|is_on| if is_on { "on" } else { "off" });
        let kept =
            self.min_days.map_or("Every student is kept".into(), |days| format!("Students need {days} days of use"));
        format!(
            "Scaffolding compensation is {scaffolds}, and credit-blame is {blame}; either can change which level is best. \
             {kept}. The levels are {}.",
            self.levels.join(", ")
        )
    }
}

fn by_exam_error(group: &Group) -> Option<String> {
    let best = group.best_by_exam_error.as_ref()?;
    let (lowest, live) = (group.errors.iter().find(|error| error.model == *best)?.mad, group.errors.last()?.mad);
    let finding = match &group.leaders_by_exam_error()[..] {
        [only] => format!("The level “{only}” forecasts the exam best, missing by {lowest:.2} points on average"),
        tied => format!(
            "No level forecasts the exam clearly best: it is a tie between {}, which miss by {lowest:.2} points or a little more",
            tied.join(", ")
        ),
    };
    Some(format!("{finding}. The live engine misses by {live:.2}."))
}

fn by_predictive_fit(group: &Group) -> String {
    let most = group.students_by_predictive_fit.iter().max().unwrap_or(&0);
    match &group.leaders_by_predictive_fit()[..] {
        [only] => {
            format!("The level “{only}” predicts responses best for the most students, {most} of {}.", group.students)
        }
        tied => format!(
            "No level predicts responses best for clearly more students: it is a tie between {}.",
            tied.join(", ")
        ),
    }
}
