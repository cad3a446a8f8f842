//! The questions that an `Engine` answers.
#![expect(clippy::too_many_arguments, reason = "they are Python's keywords")]

use pyo3::{
    prelude::*,
    types::{IntoPyDict, PyDict},
};

use super::{
    arguments::{Moment, Name, Names, choice, focus, scope},
    engine::{PyEngine, answer, reader},
    frames::document,
    results::{Answer, Report, class, plain},
    tables,
};
use crate::{
    api::{
        GetBlame, GetChanges, GetClass, GetDue, GetForecast, GetMastery, GetNext, GetPage, GetProfile, GetResponses,
        GetSettings, GetStatus, ListClasses, ListCourses, ListStudents, Predict, Scope, Who, forecast_table,
        warn_of_unknown_items,
    },
    engine::ChangeFilter,
    model::{NextOptions, Within},
    report::PageOptions,
    types::{Result, progress},
};

#[pymethods]
impl PyEngine {
    /// Each student's chance of a right answer to each item, were it their next. A student may be new.
    #[pyo3(signature = (students, items, *, at=None))]
    fn predict<'py>(&self, py: Python<'py>, students: Names, items: Names, at: Option<Moment>) -> Answer<'py> {
        let request = Predict {
            scope: scope(Some(students), None, focus(None, at))?,
            items: items.0.iter().map(Into::into).collect(),
        };
        self.frame(py, |engine, out| tables::predictions(&answer(engine, request)?, &engine.levels(), out))
    }

    /// Each item's skills, from the one most likely at fault for a wrong answer.
    #[pyo3(signature = (students, items, *, at=None))]
    fn blame<'py>(&self, py: Python<'py>, students: Names, items: Names, at: Option<Moment>) -> Answer<'py> {
        let request = GetBlame {
            scope: scope(Some(students), None, focus(None, at))?,
            items: items.0.iter().map(Into::into).collect(),
        };
        self.frame(py, |engine, out| tables::blame(&answer(engine, request)?, &items.0, out))
    }

    /// Mastery of each skill, practised or not; or of the nodes that are `tracked` at each student's level.
    #[pyo3(signature = (students=None, *, class_name=None, within=None, at=None, tracked=false))]
    fn mastery<'py>(
        &self,
        py: Python<'py>,
        students: Option<Names>,
        class_name: Option<Name>,
        within: Option<Names>,
        at: Option<Moment>,
        tracked: bool,
    ) -> Answer<'py> {
        let Scope { who, focus } = scope(students, class_name, focus(within, at))?;
        self.frame(py, |engine, out| {
            let each = |student: String| {
                progress::check()?;
                Ok((student.clone(), answer(engine, GetMastery { student, focus: focus.clone(), tracked })?))
            };
            tables::mastery(&who.students(engine)?.into_iter().map(each).collect::<Result<Vec<_>>>()?, out)
        })
    }

    /// The practised skills on which a student compares worst with the others.
    #[pyo3(signature = (student, *, within=None, at=None, limit=5))]
    fn feedback<'py>(
        &self,
        py: Python<'py>,
        student: Name,
        within: Option<Names>,
        at: Option<Moment>,
        limit: usize,
    ) -> Answer<'py> {
        self.frame(py, |engine, out| tables::feedback(&engine.feedback(&student.0, &focus(within, at), limit)?, out))
    }

    /// What a tutor should serve now: the first of `items`, until there is none. `next` has the skills, and why.
    ///
    /// With `placement`, it finds out what the student knows in at most so many items, and `place` accepts the result.
    #[pyo3(signature = (student, *, within=None, at=None, limit=5, items=None, exclude=None, target=None, placement=None))]
    fn next<'py>(
        &self,
        py: Python<'py>,
        student: Name,
        within: Option<Names>,
        at: Option<Moment>,
        limit: usize,
        items: Option<Names>,
        exclude: Option<Names>,
        target: Option<f64>,
        placement: Option<u32>,
    ) -> Answer<'py> {
        let (candidates, exclude) =
            (items.map(|items| items.0.iter().map(Into::into).collect()), Names::or_empty(exclude));
        let options = NextOptions { skills: limit, items: limit, candidates, exclude, target, placement };
        let scope = Scope { who: Who::Students(vec![student.0]), focus: focus(within, at) };
        plain(py, &self.ask(py, GetNext { scope, options })?[0].next)
    }

    /// The skills that are due for review by `at`, or by now.
    #[pyo3(signature = (students=None, *, class_name=None, within=None, at=None, limit=None))]
    fn due<'py>(
        &self,
        py: Python<'py>,
        students: Option<Names>,
        class_name: Option<Name>,
        within: Option<Names>,
        at: Option<Moment>,
        limit: Option<usize>,
    ) -> Answer<'py> {
        let request = GetDue { scope: scope(students, class_name, focus(within, at))?, limit };
        self.frame(py, |engine, out| tables::due(&answer(engine, request)?, out))
    }

    /// Each student's expected score on an exam, with a 90% interval. The exam is a skills table, with optional `points`.
    #[pyo3(signature = (exam, students=None, *, class_name=None, at=None))]
    fn forecast<'py>(
        &self,
        exam: &Bound<'py, PyAny>,
        students: Option<Names>,
        class_name: Option<Name>,
        at: Option<Moment>,
    ) -> Answer<'py> {
        let (table, scope) = (document("exam", exam)?, scope(students, class_name, focus(None, at))?);
        self.frame(exam.py(), |engine, out| {
            let forecasts = answer(engine, GetForecast { scope, exam: reader(engine, &self.input).exam_in(&table)? })?;
            warn_of_unknown_items(&table.name(), &forecasts);
            forecast_table(&forecasts).write_to(out)
        })
    }

    /// A student's level and why, ability, tracked nodes and weakest skills. A notebook shows their page, unless `at` is given.
    #[pyo3(signature = (student, *, at=None))]
    fn student<'py>(this: &Bound<'py, Self>, student: Name, at: Option<Moment>) -> Answer<'py> {
        let (py, mut report) = (this.py(), Report::new(this.py(), None));
        if at.is_none() {
            report = report.with_page(this.getattr("page")?, &[("student", &student.0)].into_py_dict(py)?)?;
        }
        report.of("Report", &this.get().ask(py, GetProfile { student: student.0, at: Moment::time(at) })?)
    }

    /// A class: students by skills, who needs help, and what to reteach. A notebook shows its page, unless `at` is given or
    /// `within` is a list.
    #[pyo3(signature = (students=None, *, class_name=None, within=None, at=None))]
    fn class_<'py>(
        this: &Bound<'py, Self>,
        students: Option<Names>,
        class_name: Option<Name>,
        within: Option<Names>,
        at: Option<Moment>,
    ) -> Answer<'py> {
        let (py, scope) = (this.py(), scope(students, class_name, focus(within, at))?);
        let (keywords, mut report) = (PyDict::new(py), Report::new(py, None));
        match &scope.who {
            Who::Everybody => keywords.set_item("view", "class")?,
            Who::Class(name) => keywords.set_item("class_name", name)?,
            Who::Students(students) => keywords.set_item("students", students)?,
        }
        if at.is_none() && !matches!(scope.focus.within, Some(Within::Skills(_))) {
            keywords.set_item("within", plain(py, &scope.focus.within)?)?;
            report = report.with_page(this.getattr("page")?, &keywords)?;
        }
        report.of("Report", &this.get().ask_long(py, GetClass(scope))?)
    }

    /// The page of `grainwise report`, as HTML that a notebook shows.
    #[pyo3(signature = (*, student=None, students=None, class_name=None, within=None, view=None, item=None, skill=None, page=None))]
    fn page<'py>(
        &self,
        py: Python<'py>,
        student: Option<Name>,
        students: Option<Names>,
        class_name: Option<Name>,
        within: Option<Name>,
        view: Option<&str>,
        item: Option<Name>,
        skill: Option<Name>,
        page: Option<usize>,
    ) -> Answer<'py> {
        let [student, class_name, within, item, skill] =
            [student, class_name, within, item, skill].map(|name| name.map(|name| name.0));
        let (listed, view) = (students.map(|students| students.0), view.map(|view| choice("view", view)).transpose()?);
        let options = PageOptions {
            class: listed,
            class_name,
            student,
            within,
            view,
            item,
            skill,
            page,
            ..PageOptions::default()
        };
        class(py, "Page")?.call1((self.ask(py, GetPage(options))?,))
    }

    /// One of the tables of `grainwise export`: students, switches, mastery, mastery-history, responses, items, parameters or
    /// skills.
    #[pyo3(signature = (table, *, student=None, at=None))]
    fn export<'py>(&self, py: Python<'py>, table: &str, student: Option<Name>, at: Option<Moment>) -> Answer<'py> {
        let (table, student) = (choice("table", table)?, student.map(|name| name.0));
        self.frame(py, |engine, out| engine.state_reader().export(table, student.as_deref(), Moment::time(at), out))
    }

    /// The students, of a class or of all, sorted by name.
    #[pyo3(signature = (class_name=None))]
    fn students<'py>(&self, py: Python<'py>, class_name: Option<Name>) -> Answer<'py> {
        let request = ListStudents { class: class_name.map(|name| name.0), after: None, limit: usize::MAX };
        self.frame(py, |engine, out| tables::students(&answer(engine, request)?.students, out))
    }

    /// A student's responses in time order, voided ones among them.
    fn responses<'py>(&self, py: Python<'py>, student: Name) -> Answer<'py> {
        self.frame(py, |engine, out| {
            tables::responses(&answer(engine, GetResponses { student: student.0 })?.responses, out)
        })
    }

    /// How a student's ability and fit have moved.
    fn trajectory<'py>(&self, py: Python<'py>, student: Name) -> Answer<'py> {
        self.frame(py, |engine, out| tables::trajectory(&engine.trajectory(&student.0)?, &engine.levels(), out))
    }

    /// The switches and changes of mastery after a `cursor`, with the cursor to go on from.
    #[pyo3(signature = (after=None, *, student=None, class_name=None, limit=1000))]
    fn changes<'py>(
        &self,
        py: Python<'py>,
        after: Option<&str>,
        student: Option<Name>,
        class_name: Option<Name>,
        limit: usize,
    ) -> Answer<'py> {
        let filter = ChangeFilter { student: student.map(|name| name.0), class: class_name.map(|name| name.0) };
        let after = after.map(str::parse).transpose()?.unwrap_or_default();
        plain(py, &self.ask(py, GetChanges { filter, after, limit })?)
    }

    /// The state in figures.
    fn status<'py>(&self, py: Python<'py>) -> Answer<'py> {
        plain(py, &self.ask(py, GetStatus)?)
    }

    /// The settings in force.
    fn settings<'py>(&self, py: Python<'py>) -> Answer<'py> {
        plain(py, &self.ask(py, GetSettings)?)
    }

    /// The levels, coarsest first.
    fn levels(&self, py: Python) -> PyResult<Vec<String>> {
        self.quick(py, |engine| Ok(engine.levels()))
    }

    /// The stored classes, each with its students.
    fn classes<'py>(&self, py: Python<'py>) -> Answer<'py> {
        plain(py, &self.ask(py, ListClasses(None))?)
    }

    /// The state's courses, other than the default one.
    fn courses<'py>(&self, py: Python<'py>) -> Answer<'py> {
        plain(py, &self.ask_long(py, ListCourses)?)
    }
}
