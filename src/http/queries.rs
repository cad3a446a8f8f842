//! Questions about lists of students. They change nothing, and answer for new students too.

use std::sync::Arc;

use axum::{extract::FromRequest, response::Response};
use serde::{Deserialize, Serialize, de::IgnoredAny};
use utoipa::ToSchema;

use super::{app::App, body::Body, caller::Caller, refusal::Refusal, tokens::Access};
use crate::{
    api::{
        Advised, Blamed, Forecasted, GetBlame, GetClass, GetDue, GetForecast, GetNext, Predict, Predicted, Scope, Who,
    },
    engine::Focus,
    model::{ClassGrid, NextOptions, PLACEMENT_ITEMS, Reviews, Within},
    types::{ExamItem, Result, Tag, TaggedItem, Time},
};

const WHO: &str = "give either `students`, a list, or `student`, or `class`";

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
#[schema(as = Item)]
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
#[schema(as = Question)]
pub(super) struct QueryBody {
    /// Whom it is about.
    students: Option<Vec<Name>>,
    /// Short for a list of one.
    student: Option<Name>,
    /// Or else a class. A class's token means its own.
    class: Option<String>,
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
    /// For `next`: find out what the student knows, instead of teaching.
    #[serde(default)]
    placement: bool,
    /// The most items that placement may ask; 30 by default.
    placement_items: Option<u32>,
}

/// A query's lists, counted without keeping anything of them.
#[derive(Deserialize)]
struct ListLengths {
    students: Option<Vec<IgnoredAny>>,
    #[serde(alias = "exam", alias = "candidates")]
    items: Option<Vec<IgnoredAny>>,
    exclude: Option<Vec<IgnoredAny>>,
}

impl FromRequest<Arc<App>> for QueryBody {
    type Rejection = Refusal;

    async fn from_request(request: axum::extract::Request, app: &Arc<App>) -> Result<Self, Refusal> {
        let body = Body::from_request(request, app).await?;
        if body.bytes.len() > app.settings.max_batch
            && let Ok(ListLengths { students, items, exclude }) = body.json()
        {
            for (list, what) in [(students, "students"), (items, "items"), (exclude, "items")] {
                app.limits.check_list(list.map_or(0, |list| list.len()), what)?;
            }
        }
        body.json()
    }
}

impl QueryBody {
    /// Nobody in particular is everybody that the caller may see.
    fn open_scope(&mut self) -> Result<Scope, Refusal> {
        let who = match (self.students.take(), self.student.take(), self.class.take()) {
            (Some(students), None, None) => Who::Students(students.into_iter().map(Into::into).collect()),
            (None, Some(student), None) => Who::Students(vec![student.into()]),
            (None, None, class) => class.map_or(Who::Everybody, Who::Class),
            _ => return Err(Refusal::bad(WHO)),
        };
        Ok(Scope { who, focus: Focus { within: self.within.take(), at: self.at } })
    }

    fn scope(&mut self, caller: &Caller) -> Result<Scope, Refusal> {
        let is_class = matches!(caller.access, Access::Class(_));
        Some(self.open_scope()?)
            .filter(|scope| is_class || !matches!(scope.who, Who::Everybody))
            .ok_or_else(|| Refusal::bad(WHO))
    }

    fn exam(&mut self) -> Result<Vec<ExamItem>, Refusal> {
        if self.items.is_none() && self.item.is_none() {
            return Err(Refusal::bad("give `items`, a list"));
        }
        Ok(self.items.take().into_iter().flatten().chain(self.item.take()).map(Into::into).collect())
    }

    fn items(&mut self) -> Result<Vec<TaggedItem>, Refusal> {
        Ok(self.exam()?.into_iter().map(|ExamItem { item, tags, .. }| TaggedItem { item, tags }).collect())
    }
}

#[derive(Serialize, ToSchema)]
pub(super) struct Answers<T> {
    /// An answer for each student, in the order asked.
    students: Vec<T>,
}

/// The chance of a right answer to each item
///
/// Uses `students`, `items` and `at`.
#[utoipa::path(post, path = "/v1/predict", tag = "queries", request_body = QueryBody,
    responses((status = 200, body = Answers<Predicted>)))]
pub(super) async fn predict(caller: Caller, mut body: QueryBody) -> Result<Response, Refusal> {
    Ok(caller
        .ask_json(Predict { scope: body.scope(&caller)?, items: body.items()? }, |students| Answers { students })
        .await?)
}

/// What to practise next
///
/// Uses `students`, `within`, `at`, `limit`, `exclude` and `target`. Serve the first item, until `next` is empty. It
/// ranks `items` if they are given, and otherwise draws from the items of the listed skills. With `placement`, it lists
/// the most informative items until `placement.done`.
#[utoipa::path(post, path = "/v1/next", tag = "queries", request_body = QueryBody,
    responses((status = 200, body = Answers<Advised>)))]
pub(super) async fn next(caller: Caller, mut body: QueryBody) -> Result<Response, Refusal> {
    let (scope, candidates, usual) = (body.scope(&caller)?, body.items().ok(), NextOptions::default());
    let options = NextOptions {
        skills: body.limit.unwrap_or(usual.skills),
        items: body.limit.unwrap_or(candidates.as_ref().map_or(usual.items, Vec::len)),
        candidates,
        exclude: body.exclude.into_iter().map(Into::into).collect(),
        target: body.target,
        placement: body.placement_items.or(body.placement.then_some(PLACEMENT_ITEMS)),
    };
    Ok(caller.ask_json(GetNext { scope, options }, |students| Answers { students }).await?)
}

/// What is due for review
///
/// Uses `students`, `within`, `at` and `limit`. Without `students`, it is about everybody.
#[utoipa::path(post, path = "/v1/due", tag = "queries", request_body = QueryBody,
    responses((status = 200, body = Answers<Reviews>)))]
pub(super) async fn due(caller: Caller, mut body: QueryBody) -> Result<Response, Refusal> {
    let scope = body.open_scope()?;
    Ok(caller.ask_json(GetDue { scope, limit: body.limit }, |students| Answers { students }).await?)
}

/// The grid of students by skills
///
/// With who needs help and what to reteach. Uses `students`, `within` and `at`.
#[utoipa::path(post, path = "/v1/mastery", tag = "queries", request_body = QueryBody,
    responses((status = 200, body = ClassGrid)))]
pub(super) async fn mastery(caller: Caller, mut body: QueryBody) -> Result<Response, Refusal> {
    Ok(caller.ask_json(GetClass(body.scope(&caller)?), |grid| grid).await?)
}

/// The skill most likely at fault for a wrong answer
///
/// Uses `students`, `items` and `at`.
#[utoipa::path(post, path = "/v1/blame", tag = "queries", request_body = QueryBody,
    responses((status = 200, body = Answers<Blamed>)))]
pub(super) async fn blame(caller: Caller, mut body: QueryBody) -> Result<Response, Refusal> {
    Ok(caller
        .ask_json(GetBlame { scope: body.scope(&caller)?, items: body.items()? }, |students| Answers { students })
        .await?)
}

/// Expected exam scores, with 90% intervals
///
/// Uses `students`, `items` and `at`, the exam's date.
#[utoipa::path(post, path = "/v1/forecast", tag = "queries", request_body = QueryBody,
    responses((status = 200, body = Answers<Forecasted>)))]
pub(super) async fn forecast(caller: Caller, mut body: QueryBody) -> Result<Response, Refusal> {
    Ok(caller
        .ask_json(GetForecast { scope: body.scope(&caller)?, exam: body.exam()? }, |students| Answers { students })
        .await?)
}
