//! The batch fit and the study.

use serde::{Deserialize, Serialize};

use super::request::{Api, Request};
use crate::{
    config::{ModelSettings, Preset},
    engine::ResponseLog,
    report,
    study::{CsvFile, Fit, Rules, Study, StudyOptions, TextTable, fit_history},
    types::{Result, Time},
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
#[derive(Clone, Copy, Serialize, Deserialize)]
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
        self.over(api.engine.state_reader().response_log()?, &api.engine.settings().model)
    }
}

impl RunFit {
    pub fn over(self, responses: ResponseLog, settings: &ModelSettings) -> Result<Analysis> {
        const STUDENTS_SHOWN: usize = 10;
        let fit = fit_history(responses, self.level.as_deref(), self.rules.over(settings))?;
        let size = format!("{} students, {} responses", fit.students.len(), fit.responses);
        let (lines, tables) = ([size].into_iter().chain(fit.notes.clone()).collect(), fit.tables(STUDENTS_SHOWN));
        Ok(Analysis { lines, tables, ..Analysis::of(&fit, Fit::csv_files, self.wanted) })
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
        let rules = self.rules.over(&ModelSettings { preset: Preset::Paper, ..api.engine.settings().model });
        let study = Study::run(api.engine, &StudyOptions { rules, ..*self.options })?;
        let mut analysis = Analysis {
            lines: [study.conclusions(), study.method()].concat(),
            tables: study.tables(),
            trees: study.trees.iter().map(|tree| (tree.title(), tree.caption(), tree.tree.lines().collect())).collect(),
            ..Analysis::of(&study, Study::csv_files, self.wanted)
        };
        if self.wanted.files {
            analysis.files.push(("report.html".into(), report::study_page(&study)?));
        }
        Ok(analysis)
    }
}
