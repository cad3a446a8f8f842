//! Results as tables of text, which the terminal and the page both show.

use super::{
    analysis::{Group, Study},
    bottom_up::LevelTree,
    exam::ExamError,
    fit::Fit,
    mixed::Effects,
    sample::Clock,
    significance::SIGNIFICANT,
};

/// A table for people to read.
#[derive(serde::Serialize, serde::Deserialize)]
pub(crate) struct TextTable {
    pub title: String,
    /// How to read it; may be empty.
    pub caption: String,
    pub columns: Vec<String>,
    pub rows: Vec<Vec<String>>,
    /// The rows and columns of the cells that end in a star.
    pub marked: Vec<[usize; 2]>,
}

impl TextTable {
    pub fn new<C: ToString>(
        title: &str,
        columns: impl IntoIterator<Item = C>,
        rows: impl Iterator<Item = Vec<String>>,
    ) -> Self {
        let columns = columns.into_iter().map(|column| column.to_string()).collect();
        Self { title: title.into(), caption: String::new(), columns, rows: rows.collect(), marked: Vec::new() }
    }

    /// Puts a star on the cells of a row and column for which this holds.
    fn starred(mut self, is_marked: impl Fn(usize, usize) -> bool) -> Self {
        for (row, cells) in self.rows.iter_mut().enumerate() {
            for (column, cell) in cells.iter_mut().enumerate().filter(|&(column, _)| is_marked(row, column)) {
                cell.push_str(" *");
                self.marked.push([row, column]);
            }
        }
        self
    }

    pub fn captioned(self, caption: impl Into<String>) -> Self {
        Self { caption: caption.into(), ..self }
    }
}

/// A unit variant's name as in JSON, or nothing for `None`.
fn word(variant: impl serde::Serialize) -> String {
    serde_json::to_value(variant).ok().and_then(|value| value.as_str().map(Into::into)).unwrap_or_default()
}

fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

impl Clock {
    fn describe(self) -> String {
        match self {
            Self::Months { since } => format!("per month of 30 days, from {}", since.date()),
            Self::HundredResponses => "per 100 of a student's responses".into(),
        }
    }
}

impl Fit {
    /// The model in figures, its skills, and its first `students`.
    pub(crate) fn tables(&self, students: usize) -> Vec<TextTable> {
        let columns = |first| [first, "points", "right", "intercept", "se", "slope", "se", "flag"];
        let skills = self.skills.iter().map(|skill| effects_row(&skill.skill, &skill.effects));
        let shown = self.students.iter().take(students).map(|student| effects_row(&student.student, &student.effects));
        let mut students = TextTable::new("Students", columns("student"), shown);
        if students.rows.len() < self.students.len() {
            students.caption =
                format!("The first {} of {}; --json and --out have all.", students.rows.len(), self.students.len());
        }
        let skills = TextTable::new("Fixed effects", columns("skill"), skills);
        vec![
            fits_table("Fit", [self].into_iter()),
            skills.captioned(format!("In logits; slopes are {}.", self.clock.describe())),
            students,
        ]
    }

    /// How the search ended, in a few words.
    fn outcome(&self) -> String {
        let singular = if self.singular { ", singular" } else { "" };
        let runaway = if self.runaway { ", runaway sd" } else { "" };
        format!("{} in {} steps{singular}{runaway}", word(self.ending.stop), self.ending.steps)
    }
}

fn effects_row(name: &str, effects: &Effects) -> Vec<String> {
    let figures =
        [effects.intercept, effects.intercept_se, effects.slope, effects.slope_se].map(|value| format!("{value:.4}"));
    let counts = [name.into(), effects.points.to_string(), effects.right.to_string()];
    counts.into_iter().chain(figures).chain([word(effects.flag)]).collect()
}

fn fits_table<'a>(title: &str, fits: impl Iterator<Item = &'a Fit>) -> TextTable {
    let columns = [
        "level",
        "skills",
        "flagged",
        "points",
        "log likelihood",
        "AIC",
        "BIC",
        "sd intercept",
        "sd slope",
        "corr.",
        "ended",
    ];
    let row = |fit: &Fit| {
        let counts = [fit.skills.len(), fit.flagged_skills(), fit.points].map(|count| count.to_string());
        let criteria = [format!("{:.3}", fit.log_likelihood), format!("{:.1}", fit.aic), format!("{:.1}", fit.bic)];
        let covariance = [fit.sd_intercept, fit.sd_slope, fit.correlation].map(|value| format!("{value:.4}"));
        [fit.level.clone()].into_iter().chain(counts).chain(criteria).chain(covariance).chain([fit.outcome()]).collect()
    };
    TextTable::new(title, columns, fits.map(row))
}

impl Study {
    /// What was studied, how, and with what cautions.
    pub(crate) fn method(&self) -> Vec<String> {
        [vec![self.headline(), self.settings()], self.cautions()].concat()
    }

    /// What was studied, in a sentence or two.
    fn headline(&self) -> String {
        let (students, overall) = (self.students.len(), &self.groups[0].fits[0]);
        let (responses, points, slopes) = (overall.responses, overall.points, self.clock.describe());
        let date = self.exam_date.map(|date| format!(", forecast for {}", date.date())).unwrap_or_default();
        let exam = self.exam_points.map(|points| format!(" The exam has {points} points{date}.")).unwrap_or_default();
        format!(
            "{students} students, {responses} responses, {points} data points after preprocessing. \
             Slopes are {slopes}.{exam}"
        )
    }

    /// The study's own notes, and one for each fit that did not converge.
    fn cautions(&self) -> Vec<String> {
        let unfinished = self.groups.iter().flat_map(|group| {
            let fits = group.fits.iter().filter(|fit| !fit.converged);
            fits.map(move |fit| format!("The fit at {} for {} did not converge.", fit.level, group.title()))
        });
        self.notes.iter().cloned().chain(unfinished).collect()
    }

    /// Every table that has rows.
    pub(crate) fn tables(&self) -> Vec<TextTable> {
        let fits = &self.groups[0].fits;
        let mut all = fits_table("Fits to everyone", fits.iter());
        if fits.iter().any(|fit| fit.points != fits[0].points) {
            all.caption =
                "Items with several skills give finer levels more points, so AIC and BIC cannot rank the levels."
                    .into();
        }
        let mad = self.error_table("MAD", |error| format!("{:.2} ({:.1}%)", error.mad, error.percent_error));
        let md = self.error_table("MD", |error| format!("{:.2}", error.md));
        let is_lowest = |row: usize, column: usize| {
            let group = self.scored_groups().nth(row).expect("each row is a group's");
            let shown = |error: &ExamError| format!("{:.2}", error.mad);
            let levels = &group.errors[..self.levels.len()];
            let lowest = levels.iter().min_by(|one, other| one.mad.total_cmp(&other.mad)).map(shown);
            column.checked_sub(2).and_then(|level| levels.get(level)).is_some_and(|error| Some(shown(error)) == lowest)
        };
        let tables = [
            self.grain_table(),
            mad.starred(is_lowest).captioned("Mean absolute difference between score and forecast, in points and as percent error. A star marks the lowest of the levels."),
            self.tests_table(),
            md.captioned("Mean of score less forecast: negative is an overestimate."),
        ];
        tables.into_iter().chain(self.agreement_table()).chain([all]).filter(|table| !table.rows.is_empty()).collect()
    }

    fn scored_groups(&self) -> impl Iterator<Item = &Group> {
        self.groups.iter().filter(|group| !group.errors.is_empty())
    }

    fn error_table(&self, title: &str, cell: fn(&ExamError) -> String) -> TextTable {
        let row = |group: &Group| {
            let start = [group.title(), group.errors[0].students.to_string()];
            start.into_iter().chain(group.errors.iter().map(cell)).collect()
        };
        TextTable::new(
            title,
            ["group".into(), "students".into()].into_iter().chain(self.models()),
            self.scored_groups().map(row),
        )
    }

    fn tests_table(&self) -> TextTable {
        let models = self.models();
        let row = |group: &Group| {
            let cell = |model: &String| match group.against_best(model) {
                Some((worse_by, test)) if test.p < 0.001 => format!("{worse_by:+.2} (p<0.001)"),
                Some((worse_by, test)) => format!("{worse_by:+.2} (p={:.3})", test.p),
                None if group.best_by_exam_error.as_ref() == Some(model) => "lowest MAD".into(),
                None => String::new(),
            };
            [group.title()].into_iter().chain(models.iter().map(cell)).collect()
        };
        let is_significant = |row: usize, column: usize| {
            let test = self
                .scored_groups()
                .nth(row)
                .zip(column.checked_sub(1))
                .and_then(|(group, model)| group.against_best(&models[model]));
            test.is_some_and(|(_, test)| test.p < SIGNIFICANT)
        };
        TextTable::new("Paired t-tests", ["group".into()].into_iter().chain(models.clone()), self.scored_groups().map(row))
            .starred(is_significant)
            .captioned("Each model's MAD less the lowest of the group's levels. A star marks p under 0.05. No p is corrected for the number of tests.")
    }

    fn grain_table(&self) -> TextTable {
        let columns = ["group", "students", "by exam error", "by predictive fit"]
            .into_iter()
            .chain(self.levels.iter().map(String::as_str));
        let row = |group: &Group| {
            let [by_exam, by_fit] = [group.leaders_by_exam_error(), group.leaders_by_predictive_fit()]
                .map(|levels| if levels.len() > 1 { format!("tie: {}", levels.join(", ")) } else { levels.concat() });
            let start = [group.title(), group.students.to_string(), by_exam, by_fit];
            start.into_iter().chain(group.students_by_predictive_fit.iter().map(usize::to_string)).collect()
        };
        TextTable::new("Each group's best grain", columns, self.groups.iter().map(row))
            .captioned("The counts are of students whose responses the live engine predicts best at that level. A tie is a lead that chance could give.")
    }

    fn agreement_table(&self) -> Option<TextTable> {
        let agreement = self.agreement.as_ref()?;
        let columns = ["exam error \\ predictive fit"].into_iter().chain(self.levels.iter().map(String::as_str));
        let row = |(level, counts): (&String, &Vec<usize>)| {
            [level.clone()].into_iter().chain(counts.iter().map(usize::to_string)).collect()
        };
        let kappa = agreement.kappa.map(|kappa| format!(" (kappa {kappa:.2})")).unwrap_or_default();
        let caption = format!(
            "The criteria agree on {} of students, and would on {} by chance{kappa}. Exam error also rewards luck and \
             shrinkage: a high scorer favours whichever level forecasts highest.",
            percent(agreement.observed),
            percent(agreement.by_chance),
        );
        Some(
            TextTable::new("Each student's best level", columns, self.levels.iter().zip(&agreement.counts).map(row))
                .captioned(caption),
        )
    }
}

impl LevelTree {
    pub(crate) fn title(&self) -> String {
        format!("Tree for the best level by {}", self.criterion)
    }

    pub(crate) fn caption(&self) -> String {
        let accuracy = self.tree.accuracy.map_or_else(
            || "Too few students to cross-validate".into(),
            |accuracy| format!("{} right in stratified 10-fold cross-validation", percent(accuracy)),
        );
        format!("{accuracy}; always naming the commonest level gives {}.", percent(self.tree.majority_rate))
    }
}
