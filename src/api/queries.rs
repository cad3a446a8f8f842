//! Questions about any number of students. They change nothing, and answer for new students too.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    confinement::Confinement,
    request::{Api, Request},
    scope::Scope,
};
use crate::{
    engine::Focus,
    model::{Blame, ClassGrid, Forecast, ItemPrediction, Next, NextOptions, Reviews, View},
    types::{ExamItem, Result, TaggedItem, Time, progress},
};

/// The chance of a right answer to each item.
#[derive(Serialize, Deserialize)]
pub(crate) struct Predict {
    pub scope: Scope,
    pub items: Vec<TaggedItem>,
}

impl Request for Predict {
    type Reply = Vec<Predicted>;

    fn confine(&mut self, class: Confinement) -> Result<()> {
        self.scope.who.confine(class)
    }

    fn cells(&self, api: &Api) -> Result<usize> {
        item_cells(api, &self.scope, self.items.len())
    }

    fn answer(self, api: Api) -> Result<Self::Reply> {
        let predict = |view: &View, TaggedItem { item, tags }: &TaggedItem, at| Ok(view.predict(item, tags, at));
        each_item(&api, self.scope, &self.items, predict, |student, predictions| Predicted { student, predictions })
    }
}

#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct Predicted {
    pub student: String,
    /// A prediction for each item, in the order asked.
    pub predictions: Vec<ItemPrediction>,
}

/// The skill most likely at fault for a wrong answer to each item.
#[derive(Serialize, Deserialize)]
pub(crate) struct GetBlame {
    pub scope: Scope,
    pub items: Vec<TaggedItem>,
}

impl Request for GetBlame {
    type Reply = Vec<Blamed>;

    fn confine(&mut self, class: Confinement) -> Result<()> {
        self.scope.who.confine(class)
    }

    fn cells(&self, api: &Api) -> Result<usize> {
        item_cells(api, &self.scope, self.items.len())
    }

    fn answer(self, api: Api) -> Result<Self::Reply> {
        let blame = |view: &View, TaggedItem { item, tags }: &TaggedItem, at| view.blame(item, tags, at);
        each_item(&api, self.scope, &self.items, blame, |student, items| Blamed { student, items })
    }
}

#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct Blamed {
    pub student: String,
    /// For each item in the order asked, its skills from the one most likely at fault.
    pub items: Vec<Vec<Blame>>,
}

fn item_cells(api: &Api, scope: &Scope, items: usize) -> Result<usize> {
    let students = scope.count(api)?;
    api.limits.check_list(items, "items")?;
    api.limits.check_grid(students, items, items)
}

fn each_item<T, R>(
    api: &Api,
    scope: Scope,
    items: &[TaggedItem],
    ask: impl Fn(&View, &TaggedItem, Option<Time>) -> Result<T>,
    reply: impl Fn(String, Vec<T>) -> R,
) -> Result<Vec<R>> {
    let (students, Focus { at, .. }) = scope.resolve(api)?;
    let all = |view: View| items.iter().map(|item| ask(&view, item, at)).collect();
    let each = |student: String| {
        progress::check()?;
        api.engine.state_reader().with_view(&student, at, all).map(|all| reply(student, all))
    };
    students.into_iter().map(each).collect()
}

/// What to practise next.
#[derive(Serialize, Deserialize)]
pub(crate) struct GetNext {
    pub scope: Scope,
    pub options: NextOptions,
}

impl Request for GetNext {
    type Reply = Vec<Advised>;

    fn confine(&mut self, class: Confinement) -> Result<()> {
        self.scope.who.confine(class)
    }

    fn cells(&self, api: &Api) -> Result<usize> {
        let (students, options) = (self.scope.count(api)?, &self.options);
        let given = options.candidates.as_ref().map(Vec::len);
        api.limits.check_list(options.exclude.len().max(given.unwrap_or(0)), "items")?;
        let considered = given.unwrap_or_else(|| api.engine.item_count());
        let listed = options.items.min(considered).max(api.engine.skill_count(&self.scope.focus)?);
        api.limits.check_grid(students, considered + options.exclude.len(), listed)
    }

    fn answer(self, api: Api) -> Result<Self::Reply> {
        let (engine, options, (students, focus)) = (api.engine, &self.options, self.scope.resolve(&api)?);
        students
            .into_iter()
            .map(|student| Ok(Advised { next: engine.next(&student, &focus, options)?, student }))
            .collect()
    }
}

#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct Advised {
    pub student: String,
    #[serde(flatten)]
    pub next: Next,
}

/// What is due for review.
#[derive(Serialize, Deserialize)]
pub(crate) struct GetDue {
    pub scope: Scope,
    pub limit: Option<usize>,
}

impl Request for GetDue {
    type Reply = Vec<Reviews>;

    fn confine(&mut self, class: Confinement) -> Result<()> {
        self.scope.who.confine(class)
    }

    fn cells(&self, api: &Api) -> Result<usize> {
        let (students, skills) = (self.scope.count(api)?, api.engine.skill_count(&self.scope.focus)?);
        api.limits.check_grid(students, skills, self.limit.unwrap_or(skills).min(skills).max(1))
    }

    fn answer(self, api: Api) -> Result<Self::Reply> {
        let ((students, focus), limit) = (self.scope.resolve(&api)?, self.limit.unwrap_or(usize::MAX));

        api.engine.due(&students, &focus, limit)
    }
}

/// The grid of students by skills.
#[derive(Serialize, Deserialize)]
pub(crate) struct GetClass(pub Scope);

impl Request for GetClass {
    type Reply = ClassGrid;

    fn confine(&mut self, class: Confinement) -> Result<()> {
        self.0.who.confine(class)
    }

    fn cells(&self, api: &Api) -> Result<usize> {
        let (students, skills) = (self.0.count(api)?, api.engine.skill_count(&self.0.focus)?.max(1));
        api.limits.check_grid(students, skills, skills)
    }

    fn answer(self, api: Api) -> Result<Self::Reply> {
        let (students, focus) = self.0.resolve(&api)?;

        api.engine.class(&students, &focus)
    }
}

/// Expected exam scores.
#[derive(Serialize, Deserialize)]
pub(crate) struct GetForecast {
    pub scope: Scope,
    pub exam: Vec<ExamItem>,
}

impl Request for GetForecast {
    type Reply = Vec<Forecasted>;

    fn confine(&mut self, class: Confinement) -> Result<()> {
        self.scope.who.confine(class)
    }

    fn cells(&self, api: &Api) -> Result<usize> {
        let students = self.scope.count(api)?;
        api.limits.check_list(self.exam.len(), "items")?;
        api.limits.check_grid(students, self.exam.len(), 0)
    }

    fn answer(self, api: Api) -> Result<Self::Reply> {
        let (students, focus) = self.scope.resolve(&api)?;

        let forecasts = api.engine.forecast(&students, &self.exam, focus.at)?;
        Ok(students.into_iter().zip(forecasts).map(|(student, forecast)| Forecasted { student, forecast }).collect())
    }
}

#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct Forecasted {
    pub student: String,
    #[serde(flatten)]
    pub forecast: Forecast,
}
