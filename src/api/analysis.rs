//! The batch fit and the study.

use serde::{Deserialize, Serialize};

use super::{
    request::{Api, Request},
    text,
};
use crate::{
    config::{ModelSettings, Preset},
    engine::{Engine, ResponseLog},
    report,
    study::{CsvFile, Fit, Rules, Study, StudyOptions, TextTable, fit_history},
    types::{Result, Time, on_one_line},
};

/// Rules to use in place of the model's settings.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct RuleChoices {
    pub year_start: Option<Time>,
    pub scaffold_compensation: Option<bool>,
    pub credit_blame: Option<bool>,
}

impl RuleChoices {
    fn over(self, settings: &ModelSettings) -> Rules {
        Rules {
            year_start: self.year_start.or(settings.year_start),
            scaffold_compensation: self.scaffold_compensation.unwrap_or(settings.compensates_scaffolds()),
            credit_blame: self.credit_blame.unwrap_or(settings.blames_weakest_skill()),
        }
    }
}

/// The parts of an [`Analysis`] that take time, and are made only if asked for.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Wanted {
    pub json: bool,
    pub files: bool,
}

/// Results. They hold the files too, since a daemon may not see the folder that those go to.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Analysis {
    pub lines: Vec<String>,
    pub tables: Vec<TextTable>,
    /// Each tree's title, caption and lines.
    pub trees: Vec<(String, String, Vec<String>)>,
    pub json: Option<String>,
    /// Names and contents.
    pub files: Vec<(String, String)>,
}

impl Analysis {
    pub fn of_fit(fit: &Fit, wanted: Wanted) -> Self {
        const STUDENTS_SHOWN: usize = 10;
        let size = format!("{} students, {} responses", fit.students.len(), fit.responses);
        let (lines, tables) = ([size].into_iter().chain(fit.notes.clone()).collect(), fit.tables(STUDENTS_SHOWN));
        Self { lines, tables, ..Self::of(fit, Fit::csv_files, wanted) }
    }

    pub fn of_study(study: &Study, wanted: Wanted) -> Result<Self> {
        let mut analysis = Self {
            lines: [study.conclusions(), study.method()].concat(),
            tables: study.tables(),
            trees: study.trees.iter().map(|tree| (tree.title(), tree.caption(), tree.tree.lines().collect())).collect(),
            ..Self::of(study, Study::csv_files, wanted)
        };
        if wanted.files {
            analysis.files.push(("report.html".into(), report::study_page(study)?));
        }
        Ok(analysis)
    }

    /// For people.
    pub fn text(&self) -> String {
        const TREE_LINES: usize = 60;
        let line = |line: &str| on_one_line(line) + "\n";
        let heading = |title, caption| format!("\n{}", line(format!("{title}. {caption}").trim_end()));
        let mut text: String = self.lines.iter().map(|text| line(text)).collect();
        for table in &self.tables {
            text += &heading(&table.title, &table.caption);
            text += &text::table(&table.columns.iter().map(String::as_str).collect::<Vec<_>>(), &table.rows);
        }
        for (title, caption, tree) in &self.trees {
            text += &(heading(title, caption) + "\n");
            text.extend(tree.iter().take(TREE_LINES).map(|branch| format!("  {}", line(branch))));
            if let more @ 1.. = tree.len().saturating_sub(TREE_LINES) {
                text += &format!("  and {more} more lines; tree_nodes.csv has them all\n");
            }
        }
        text
    }

    fn of<T: Serialize>(results: &T, files: fn(&T) -> Vec<CsvFile>, wanted: Wanted) -> Self {
        let json = wanted.json.then(|| serde_json::to_string_pretty(results).expect("results are plain data"));
        let text = |file: CsvFile| (file.name.into(), String::from_utf8(file.bytes).expect("the cells were text"));
        let files = if wanted.files { files(results) } else { Vec::new() };
        Self { json, files: files.into_iter().map(text).collect(), ..Self::default() }
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct RunFit {
    pub level: Option<String>,
    pub rules: RuleChoices,
    pub wanted: Wanted,
}

impl Request for RunFit {
    type Reply = Analysis;

    fn answer(self, api: Api) -> Result<Self::Reply> {
        let fit = self.fit(api.engine.state_reader().response_log()?, &api.engine.settings().model)?;
        Ok(Analysis::of_fit(&fit, self.wanted))
    }
}

impl RunFit {
    pub fn fit(&self, responses: ResponseLog, settings: &ModelSettings) -> Result<Fit> {
        fit_history(responses, self.level.as_deref(), self.rules.over(settings))
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct RunStudy {
    pub options: Box<StudyOptions>,
    pub rules: RuleChoices,
    pub wanted: Wanted,
}

impl Request for RunStudy {
    type Reply = Analysis;

    fn answer(self, api: Api) -> Result<Self::Reply> {
        let wanted = self.wanted;
        Analysis::of_study(&self.study(api.engine)?, wanted)
    }
}

impl RunStudy {
    pub fn study(self, engine: &Engine) -> Result<Study> {
        let rules = self.rules.over(&ModelSettings { preset: Preset::Paper, ..engine.settings().model });
        Study::run(engine, &StudyOptions { rules, ..*self.options })
    }
}
