//! `cross_validate`, `compare`, `fit` and `study`

use pyo3::{prelude::*, types::PyDict};

use super::{
    arguments::{Keywords, Logs, Moment, Names},
    calls,
    engine::{PyEngine, reader},
    frames::{Batches, Library, document, library_of, optional_document},
    results::{Answer, Report},
    settings::Settings,
};
use crate::{
    api::{
        Analysis, FoldChoice, RuleChoices, RunFit, RunStudy, Validate, Wanted, read_logs, replay_for_analysis,
        responses_of,
    },
    config::InputSettings,
    engine::Engine,
    input::{Document, Reader},
    report,
    study::{Fit, Study, StudyOptions, Tidy},
    types::{Log, Result},
};

/// An analysis of logs that no engine holds.
struct Subject {
    logs: Logs,
    settings: Settings,
    skip_bad_rows: bool,
}

impl Subject {
    fn new(log: &Bound<PyAny>, skills: Option<&Bound<PyAny>>, keywords: Keywords) -> PyResult<Self> {
        let skip_bad_rows = keywords.take("skip_bad_rows")?.unwrap_or(false);
        Ok(Self { logs: Logs::new(log)?, skip_bad_rows, settings: Settings::new(skills, None, keywords)? })
    }

    fn library(&self) -> Library {
        self.settings.library(self.logs.library)
    }

    /// The work is given an empty engine in memory, the logs, and their reader.
    fn analyse<T: Send>(
        self,
        py: Python,
        work: impl FnOnce(&Engine, Vec<Log>, &Reader) -> Result<T> + Send,
    ) -> PyResult<T> {
        calls::long(py, self.settings.shows_progress, || {
            let (options, reader) = self.settings.choices().options(InputSettings::default(), &[])?;
            let logs = read_logs(&reader, &self.logs.documents()?, self.skip_bad_rows)?;
            work(&Engine::in_memory(&options)?, logs, &reader)
        })
    }

    fn validate<T: Send>(
        self,
        py: Python,
        folding: Folding,
        work: impl FnOnce(Validate) -> Result<T> + Send,
    ) -> PyResult<T> {
        let (Self { logs, settings, skip_bad_rows }, Folding { folds, seed, learn_from_test }) = (self, folding);
        calls::long(py, settings.shows_progress, || {
            work(Validate {
                choices: settings.choices(),
                logs: logs.documents()?,
                skip_bad_rows,
                folds,
                seed,
                learn_from_test,
            })
        })
    }
}

struct Folding {
    folds: FoldChoice,
    seed: u64,
    learn_from_test: bool,
}

impl Folding {
    fn new(folds: Option<&Bound<PyAny>>, seed: u64, learn_from_test: bool) -> PyResult<Self> {
        let folds = match folds {
            None => FoldChoice::Count(FoldChoice::USUAL_COUNT),
            Some(count) if count.hasattr("__index__")? => FoldChoice::Count(count.extract()?),
            Some(table) => FoldChoice::Table(document("folds", table)?),
        };
        Ok(Self { folds, seed, learn_from_test })
    }
}

/// Scores predictions on students whom the model has not learned from, with 95% intervals over students.
///
/// `folds` is a number, 5 by default, or a frame of each `student`'s `fold`. With `learn_from_test`, items and skills go on
/// being learned from the held-out students. The settings are those of `Engine`.
#[pyfunction]
#[pyo3(signature = (log, skills=None, *, folds=None, seed=0, learn_from_test=false, **settings))]
pub(super) fn cross_validate<'py>(
    log: &Bound<'py, PyAny>,
    skills: Option<&Bound<'py, PyAny>>,
    folds: Option<&Bound<'py, PyAny>>,
    seed: u64,
    learn_from_test: bool,
    settings: Option<Bound<'py, PyDict>>,
) -> Answer<'py> {
    let (py, subject) = (log.py(), Subject::new(log, skills, Keywords::new(log.py(), settings))?);
    let library = subject.library();
    let (results, folds, predictions) =
        subject.validate(py, Folding::new(folds, seed, learn_from_test)?, |request| {
            let (results, design) = request.cross_validate(true)?;
            let predictions = Batches::of(
                library,
                &results.predictions_table(&design).with("status", |row| row.status.as_str()).build(),
            )?;
            let folds = Batches::of(library, &results.folds_table())?;
            Ok((results, folds, predictions))
        })?;
    let report = Report::new(py, Some(results.text())).with_tables([("folds", folds)])?;
    report.tables.set_item("predictions", predictions.beside(py, Some(log))?)?;
    report.of("CrossValidation", &results)
}

/// Cross-validates rival models of the skills, each by itself on the same folds, with paired 95% intervals.
///
/// The rivals are the columns of `skills` and of the log's own tags, or those named in `levels`. `skills` may instead be a
/// dict of named tables, each one model with all its levels. The rest is as for `cross_validate`.
#[pyfunction]
#[pyo3(signature = (log, skills=None, *, folds=None, seed=0, learn_from_test=false, **settings))]
pub(super) fn compare<'py>(
    log: &Bound<'py, PyAny>,
    skills: Option<&Bound<'py, PyAny>>,
    folds: Option<&Bound<'py, PyAny>>,
    seed: u64,
    learn_from_test: bool,
    settings: Option<Bound<'py, PyDict>>,
) -> Answer<'py> {
    let (py, named) = (log.py(), skills.and_then(|skills| skills.cast::<PyDict>().ok()));
    let mut subject = Subject::new(log, skills.filter(|_| named.is_none()), Keywords::new(py, settings))?;
    let mut tables = Vec::new();
    for (name, table) in named.into_iter().flatten() {
        tables.push((name.to_string(), document(&format!("skills[{}]", name.repr()?), &table)?));
        subject.settings.skills_library = library_of(&table)?;
    }
    let library = subject.library();
    let results =
        subject.validate(py, Folding::new(folds, seed, learn_from_test)?, |request| request.compare(tables))?;
    let models = [("models", Batches::of(library, &results.models_table())?)];
    Report::new(py, Some(results.text())).with_tables(models)?.of("Comparison", &results)
}

/// Fits the mixed-effects model of Feng and Beck at one `level`, by default the finest, as glmer would.
///
/// The keywords are year_start, scaffold_compensation and credit_blame, and the settings of `Engine`.
#[pyfunction]
#[pyo3(signature = (log, skills=None, *, level=None, **keywords))]
pub(super) fn fit<'py>(
    log: &Bound<'py, PyAny>,
    skills: Option<&Bound<'py, PyAny>>,
    level: Option<String>,
    keywords: Option<Bound<'py, PyDict>>,
) -> Answer<'py> {
    let (py, keywords) = (log.py(), Keywords::new(log.py(), keywords));
    let request = RunFit { level, rules: rules(&keywords)?, wanted: Wanted::default() };
    let subject = Subject::new(log, skills, keywords)?;
    let library = subject.library();
    let fit =
        subject.analyse(py, |engine, logs, _| request.fit(responses_of(engine, logs)?, &engine.settings().model))?;
    fit_report(py, library, &fit)
}

/// Runs the paper's whole analysis: fits by level and group, exam errors, tests and trees. A notebook shows its page.
///
/// The keywords are students, exam, at, group_by, attributes and min_days, as the flags of `grainwise study`, and those of `fit`.
#[pyfunction]
#[pyo3(signature = (log, skills=None, **keywords))]
pub(super) fn study<'py>(
    log: &Bound<'py, PyAny>,
    skills: Option<&Bound<'py, PyAny>>,
    keywords: Option<Bound<'py, PyDict>>,
) -> Answer<'py> {
    let (py, keywords) = (log.py(), Keywords::new(log.py(), keywords));
    let (request, subject) = (StudyKeywords::new(&keywords)?, Subject::new(log, skills, keywords)?);
    let library = subject.library();
    let study = subject.analyse(py, |engine, logs, reader| {
        let request = request.read(reader)?;
        replay_for_analysis(engine, logs).and_then(|()| request.study(engine))
    })?;
    study_report(py, library, &study)
}

#[pymethods]
impl PyEngine {
    /// As `grainwise.fit`, on all the responses that the engine holds.
    #[pyo3(signature = (level=None, **keywords))]
    fn fit<'py>(&self, py: Python<'py>, level: Option<String>, keywords: Option<Bound<'py, PyDict>>) -> Answer<'py> {
        let keywords = Keywords::new(py, keywords);
        let request = RunFit { level, rules: rules(&keywords)?, wanted: Wanted::default() };
        keywords.refuse_rest()?;
        let fit =
            self.long(py, |engine| request.fit(engine.state_reader().response_log()?, &engine.settings().model))?;
        fit_report(py, self.library(), &fit)
    }

    /// As `grainwise.study`, on all the responses that the engine holds.
    #[pyo3(signature = (**keywords))]
    fn study<'py>(&self, py: Python<'py>, keywords: Option<Bound<'py, PyDict>>) -> Answer<'py> {
        let keywords = Keywords::new(py, keywords);
        let request = StudyKeywords::new(&keywords)?;
        keywords.refuse_rest()?;
        study_report(
            py,
            self.library(),
            &self.long(py, |engine| request.read(&reader(engine, &self.input))?.study(engine))?,
        )
    }
}

fn rules(keywords: &Keywords) -> PyResult<RuleChoices> {
    Ok(RuleChoices {
        year_start: Moment::time(keywords.take("year_start")?),
        scaffold_compensation: keywords.take("scaffold_compensation")?,
        credit_blame: keywords.take("credit_blame")?,
    })
}

/// A study whose tables are yet to be read.
struct StudyKeywords {
    students: Option<Document>,
    exam: Option<Document>,
    options: StudyOptions,
    rules: RuleChoices,
}

impl StudyKeywords {
    fn new(keywords: &Keywords) -> PyResult<Self> {
        let table = |name| optional_document(name, keywords.take::<Bound<PyAny>>(name)?.as_ref());
        let options = StudyOptions {
            at: Moment::time(keywords.take("at")?),
            min_days: keywords.take("min_days")?,
            group_by: Names::or_empty(keywords.take("group_by")?),
            attributes: Names::or_empty(keywords.take("attributes")?),
            ..StudyOptions::default()
        };
        Ok(Self { students: table("students")?, exam: table("exam")?, options, rules: rules(keywords)? })
    }

    fn read(self, reader: &Reader) -> Result<RunStudy> {
        let options = StudyOptions {
            students: self.students.map(|table| reader.students_in(&table)).transpose()?,
            exam: self.exam.map(|table| reader.exam_in(&table)).transpose()?,
            ..self.options
        };
        Ok(RunStudy { options: Box::new(options), rules: self.rules, wanted: Wanted::default() })
    }
}

/// By the names of their files.
fn tables(library: Library, tidy: &[Tidy]) -> Result<Vec<(&'static str, Batches)>> {
    tidy.iter().map(|one| Ok((one.file.trim_end_matches(".csv"), Batches::of(library, &one.table())?))).collect()
}

fn fit_report<'py>(py: Python<'py>, library: Library, fit: &Fit) -> Answer<'py> {
    let (text, tables) =
        calls::quick(py, || Ok((Analysis::of_fit(fit, Wanted::default()).text(), tables(library, &fit.tidy())?)))?;
    Report::new(py, Some(text)).with_tables(tables)?.of("Fit", fit)
}

fn study_report<'py>(py: Python<'py>, library: Library, study: &Study) -> Answer<'py> {
    let (text, tables, page) = calls::quick(py, || {
        Ok((
            Analysis::of_study(study, Wanted::default())?.text(),
            tables(library, &study.tidy())?,
            report::study_page(study)?,
        ))
    })?;
    Report::new(py, Some(text)).with_tables(tables)?.with_drawn_page(&page).of("Study", study)
}
