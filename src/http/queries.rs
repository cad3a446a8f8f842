//! Questions about lists of students. They change nothing, and answer for new students too.

use axum::{Json, extract::State};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    App, AppState,
    body::JsonBody,
    refusal::{Refusal, Reply},
};
use crate::{
    engine::{Engine, Focus},
    model::{Blame, ClassGrid, Forecast, ItemPrediction, Next, NextOptions, Reviews, View, Within},
    types::{ExamItem, Result, Tag, Time},
};

/// The most students times items or skills in one reply, and in the work behind one.
const MOST_CELLS: usize = 250_000;
const MOST_WORK: usize = 5_000_000;

/// A name. A whole number stands for its digits, as it does in a response.
#[derive(Deserialize, ToSchema)]
#[serde(untagged, expecting = "a name must be text or a whole number")]
pub(super) enum Name {
    Text(String),
    Number(i64),
}

impl From<Name> for String {
    fn from(name: Name) -> Self {
        match name {
            Name::Text(text) => text,
            Name::Number(number) => number.to_string(),
        }
    }
}

/// An item: its name, or an object with its tags or points.
#[derive(Deserialize, ToSchema)]
#[serde(
    untagged,
    expecting = "an item must be a name, or an object with `item` and any of `skill`, `tags` and `points`"
)]
pub(super) enum ItemBody {
    Name(Name),
    Described(DescribedItem),
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct DescribedItem {
    item: Name,
    /// Its skill, if the skills table does not list it.
    skill: Option<String>,
    /// Its nodes at any levels, if the skills table does not list it.
    #[serde(default)]
    tags: Vec<Tag>,
    /// What it is worth in an exam; 1 by default.
    points: Option<f64>,
}

impl From<ItemBody> for ExamItem {
    fn from(item: ItemBody) -> Self {
        match item {
            ItemBody::Name(item) => Self { item: item.into(), tags: Vec::new(), points: 1.0 },
            ItemBody::Described(DescribedItem { item, skill, mut tags, points }) => {
                tags.extend(skill.map(|node| Tag { level: Tag::SKILL.into(), node }));
                Self { item: item.into(), tags, points: points.unwrap_or(1.0) }
            }
        }
    }
}

/// The body of every query. Each route says which fields it uses.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct QueryBody {
    /// Whom it is about.
    students: Option<Vec<Name>>,
    /// Short for a list of one.
    student: Option<Name>,
    /// The items to predict, rank or blame, or those of the exam.
    #[serde(alias = "exam", alias = "candidates")]
    items: Option<Vec<ItemBody>>,
    /// Short for a list of one.
    item: Option<ItemBody>,
    /// A course or unit; by default, everything.
    within: Option<Within>,
    /// The moment; by default, each student's last response, or now for what is due.
    at: Option<Time>,
    /// Items never to suggest.
    #[serde(default)]
    exclude: Vec<Name>,
    /// The chance of a right answer to aim for. By default a skill's items are served evenly, and given ones by 0.7.
    target: Option<f64>,
    /// The most skills and items to list for each student. By default 5 skills, and 5 items or all those given, and
    /// every skill that is due.
    limit: Option<usize>,
}

/// A question within the limits.
struct Asked {
    students: Vec<String>,
    items: Vec<ExamItem>,
    focus: Focus,
}

impl QueryBody {
    fn check(self, app: &App, needs_items: bool) -> Result<Asked, Refusal> {
        let students = match (self.students, self.student) {
            (Some(students), None) => students.into_iter().map(Into::into).collect(),
            (None, Some(student)) => vec![student.into()],
            _ => return Err(Refusal::bad("give either `students`, a list, or `student`")),
        };
        if needs_items && self.items.is_none() && self.item.is_none() {
            return Err(Refusal::bad("give `items`, a list"));
        }
        let items: Vec<ExamItem> = self.items.into_iter().flatten().chain(self.item).map(Into::into).collect();
        Refusal::unless_within(students.len(), app.settings.max_batch, "students")?;
        Refusal::unless_within(items.len(), app.settings.max_batch, "items")?;
        Ok(Asked { students, items, focus: Focus { within: self.within, at: self.at } })
    }
}

impl Asked {
    /// Refuses a question whose students times `each` are over `limit`.
    fn within(self, each: usize, limit: usize) -> Result<Self, Refusal> {
        Refusal::unless_within(
            self.students.len().saturating_mul(each),
            limit,
            "pairs of a student and an item or skill",
        )?;
        Ok(self)
    }

    async fn skill_count(&self, app: &App) -> Result<usize, Refusal> {
        let focus = self.focus.clone();
        app.run(move |engine| engine.skill_count(&focus)).await
    }

    async fn within_skills(self, app: &App) -> Result<Self, Refusal> {
        let skills = self.skill_count(app).await?;
        self.within(skills, MOST_CELLS)
    }

    async fn answer<T: Send + 'static>(
        self,
        app: &App,
        each: impl Fn(&Engine, &Self, String) -> Result<T> + Send + 'static,
    ) -> Reply<Answers<T>> {
        let all =
            move |engine: &Engine| self.students.iter().map(|student| each(engine, &self, student.clone())).collect();
        app.run(all).await.map(|students| Json(Answers { students }))
    }
}

#[derive(Serialize, ToSchema)]
pub(super) struct Answers<T> {
    /// An answer for each student, in the order asked.
    students: Vec<T>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Predicted {
    student: String,
    /// A prediction for each item, in the order asked.
    predictions: Vec<ItemPrediction>,
}

/// The chance of a right answer to each item
///
/// Uses `students`, `items` and `at`.
#[utoipa::path(post, path = "/v1/predict", request_body = QueryBody, responses((status = 200, body = Answers<Predicted>)))]
pub(super) async fn predict(
    State(app): AppState,
    JsonBody(question): JsonBody<QueryBody>,
) -> Reply<Answers<Predicted>> {
    let asked = question.check(&app, true)?;
    let each = |engine: &Engine, asked: &Asked, student: String| {
        let at = asked.focus.at;
        let predict =
            |view: View| Ok(asked.items.iter().map(|item| view.predict(&item.item, &item.tags, at)).collect());
        Ok(Predicted { predictions: engine.state_reader().with_view(&student, at, predict)?, student })
    };
    let items = asked.items.len();
    asked.within(items, MOST_CELLS)?.answer(&app, each).await
}

#[derive(Serialize, ToSchema)]
pub(super) struct Advised {
    student: String,
    #[serde(flatten)]
    next: Next,
}

/// What to practise next
///
/// Uses `students`, `within`, `at`, `limit`, `exclude` and `target`. Serve the first item, until `next` is empty. It
/// ranks `items` if they are given, and otherwise draws from the items of the listed skills.
#[utoipa::path(post, path = "/v1/next", request_body = QueryBody, responses((status = 200, body = Answers<Advised>)))]
pub(super) async fn next(State(app): AppState, JsonBody(mut question): JsonBody<QueryBody>) -> Reply<Answers<Advised>> {
    let (target, limit, has_candidates) =
        (question.target, question.limit, question.items.is_some() || question.item.is_some());
    let exclude: Vec<String> = question.exclude.drain(..).map(Into::into).collect();
    Refusal::unless_within(exclude.len(), app.settings.max_batch, "items")?;
    let asked = question.check(&app, false)?.within_skills(&app).await?;
    let candidates = has_candidates.then(|| asked.items.iter().map(|item| item.item.clone()).collect());
    let considered = if has_candidates { asked.items.len() } else { app.run(|engine| Ok(engine.item_count())).await? };
    let usual = NextOptions::default();
    let items = limit.unwrap_or(if has_candidates { considered } else { usual.items });
    let asked = asked.within(considered + exclude.len(), MOST_WORK)?.within(items.min(considered), MOST_CELLS)?;
    let options = NextOptions { skills: limit.unwrap_or(usual.skills), items, candidates, exclude, target };
    let each = move |engine: &Engine, asked: &Asked, student: String| {
        Ok(Advised { next: engine.next(&student, &asked.focus, &options)?, student })
    };
    asked.answer(&app, each).await
}

/// What is due for review
///
/// Uses `students`, `within`, `at` and `limit`. Without `students`, it is about everybody.
#[utoipa::path(post, path = "/v1/due", request_body = QueryBody, responses((status = 200, body = Answers<Reviews>)))]
pub(super) async fn due(State(app): AppState, JsonBody(mut question): JsonBody<QueryBody>) -> Reply<Answers<Reviews>> {
    if question.students.is_none() && question.student.is_none() {
        question.students = Some(app.run(|engine| Ok(engine.students().into_iter().map(Name::Text).collect())).await?);
    }
    let limit = question.limit.unwrap_or(usize::MAX);
    let asked = question.check(&app, false)?;
    let skills = asked.skill_count(&app).await?;
    let Asked { students, focus, .. } = asked.within(skills, MOST_WORK)?.within(skills.min(limit), MOST_CELLS)?;
    app.run(move |engine| engine.due(&students, &focus, limit)).await.map(|students| Json(Answers { students }))
}

/// The grid of students by skills
///
/// With who needs help and what to reteach. Uses `students`, `within` and `at`.
#[utoipa::path(post, path = "/v1/mastery", request_body = QueryBody, responses((status = 200, body = ClassGrid)))]
pub(super) async fn mastery(State(app): AppState, JsonBody(question): JsonBody<QueryBody>) -> Reply<ClassGrid> {
    let asked = question.check(&app, false)?.within_skills(&app).await?;
    app.run(move |engine| engine.class(&asked.students, &asked.focus)).await.map(Json)
}

#[derive(Serialize, ToSchema)]
pub(super) struct Blamed {
    student: String,
    /// For each item in the order asked, its skills from the one most likely at fault.
    items: Vec<Vec<Blame>>,
}

/// The skill most likely at fault for a wrong answer
///
/// Uses `students`, `items` and `at`.
#[utoipa::path(post, path = "/v1/blame", request_body = QueryBody, responses((status = 200, body = Answers<Blamed>)))]
pub(super) async fn blame(State(app): AppState, JsonBody(question): JsonBody<QueryBody>) -> Reply<Answers<Blamed>> {
    let asked = question.check(&app, true)?;
    let each = |engine: &Engine, asked: &Asked, student: String| {
        let at = asked.focus.at;
        let blame = |view: View| asked.items.iter().map(|item| view.blame(&item.item, &item.tags, at)).collect();
        Ok(Blamed { items: engine.state_reader().with_view(&student, at, blame)?, student })
    };
    let items = asked.items.len();
    asked.within(items, MOST_CELLS)?.answer(&app, each).await
}

#[derive(Serialize, ToSchema)]
pub(super) struct Forecasted {
    student: String,
    #[serde(flatten)]
    forecast: Forecast,
}

/// Expected exam scores, with 90% intervals
///
/// Uses `students`, `items` and `at`, the exam's date.
#[utoipa::path(post, path = "/v1/forecast", request_body = QueryBody, responses((status = 200, body = Answers<Forecasted>)))]
pub(super) async fn forecast(
    State(app): AppState,
    JsonBody(question): JsonBody<QueryBody>,
) -> Reply<Answers<Forecasted>> {
    let asked = question.check(&app, true)?;
    let items = asked.items.len();
    let Asked { students, items, focus } = asked.within(items, MOST_WORK)?;
    let all = move |engine: &Engine| {
        let forecasts = engine.forecast(&students, &items, focus.at)?;
        Ok(students.into_iter().zip(forecasts).map(|(student, forecast)| Forecasted { student, forecast }).collect())
    };
    app.run(all).await.map(|students| Json(Answers { students }))
}
