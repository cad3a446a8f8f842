//! xAPI 1.0.3 statements, as Moodle, Open edX and H5P send them.

use std::borrow::Cow;

use serde::Deserialize;

use crate::{
    input::{
        collector::{Collector, Miss, RawResponse},
        delimited::Place,
        json::{self, Text},
        values::check_text,
    },
    types::MAX_ID_BYTES,
};

const ANSWERS: [&str; 2] = ["/expapi/verbs/answered", "/acrossx/verbs/evaluated"];
const VOIDED: &str = "/expapi/verbs/voided";

#[derive(Deserialize)]
#[serde(expecting = "an xAPI statement")]
pub(crate) struct Statement<'a> {
    #[serde(borrow)]
    id: Option<Text<'a>>,
    actor: Actor<'a>,
    verb: Verb<'a>,
    object: Object<'a>,
    result: Option<StatementResult>,
    timestamp: Option<Text<'a>>,
    stored: Option<Text<'a>>,
}

#[derive(Deserialize)]
#[serde(expecting = "an actor")]
struct Actor<'a> {
    #[serde(borrow, rename = "objectType")]
    kind: Option<Text<'a>>,
    mbox: Option<Text<'a>>,
    mbox_sha1sum: Option<Text<'a>>,
    openid: Option<Text<'a>>,
    account: Option<Account<'a>>,
}

#[derive(Deserialize)]
#[serde(expecting = "an account")]
struct Account<'a> {
    #[serde(borrow, rename = "homePage")]
    home_page: Text<'a>,
    name: Text<'a>,
}

#[derive(Deserialize)]
#[serde(expecting = "a verb with an id")]
struct Verb<'a> {
    #[serde(borrow)]
    id: Text<'a>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with an id")]
struct Object<'a> {
    #[serde(borrow, rename = "objectType")]
    kind: Option<Text<'a>>,
    id: Option<Text<'a>>,
    definition: Option<Definition>,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a definition")]
struct Definition {
    extensions: Option<Extensions>,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "extensions")]
struct Extensions {
    /// Open edX numbers attempts here. Others may put any id.
    #[serde(rename = "http://id.tincanapi.com/extension/attempt-id")]
    attempt: serde_json::Value,
}

/// PHP writes an empty object as `[]`, which the defaults let pass.
#[derive(Default, Deserialize)]
#[serde(default, expecting = "a result")]
struct StatementResult {
    success: Option<bool>,
    score: Option<Score>,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a score")]
struct Score {
    scaled: Option<f64>,
    raw: Option<f64>,
    min: Option<f64>,
    max: Option<f64>,
}

fn text<'a>(field: &'a Option<Text>) -> &'a str {
    field.as_ref().map_or("", |text| &text.0)
}

impl<'a> Statement<'a> {
    pub fn parse(place: Place<'a>, out: &Collector) -> Result<Self, String> {
        json::parse(place.text, &out.reader.settings)
    }

    pub fn id(&self) -> Option<&str> {
        Some(text(&self.id)).filter(|id| !id.is_empty())
    }

    /// Adds the statement's response, or the id that it voids.
    pub fn read(&self, place: Place, out: &mut Collector) -> Result<(), Miss> {
        let student = || self.actor.identifier().ok().flatten().unwrap_or_default();
        self.add(place, out).inspect_err(|miss| out.attribute(miss, &student()))
    }

    fn add(&self, place: Place, out: &mut Collector) -> Result<(), Miss> {
        let (verb, object, student) = (&self.verb.id.0, text(&self.object.id), self.actor.identifier()?);
        if verb.ends_with(VOIDED) {
            if text(&self.object.kind) != "StatementRef" {
                return Err(Miss::Bad(
                    "a `voided` statement's object is no StatementRef; refer to the statement to void".into(),
                ));
            }
            check_text("object.id", object, MAX_ID_BYTES, out.damaged)?;
            out.log.voids.push(object.to_owned());
            return Ok(());
        }
        if !ANSWERS.iter().any(|answer| verb.ends_with(answer)) {
            return Err(Miss::Skip("not an answer"));
        }
        match text(&self.object.kind) {
            "" | "Activity" if object.is_empty() => {
                return Err(Miss::Bad("`object.id` is missing; name the question".into()));
            }
            "" | "Activity" => {}
            "GroupActivity" => return Err(Miss::Skip("problem whose parts have their own statements")),
            _ => return Err(Miss::Skip("not an answer")),
        }
        let student = student.ok_or(Miss::Skip("anonymous group"))?;
        let extensions = self.object.definition.as_ref().and_then(|definition| definition.extensions.as_ref());
        out.check_attempt(extensions.and_then(|extensions| extensions.attempt.as_u64()), 1)?;
        let correct = self.result.as_ref().and_then(|result| result.is_right(out.reader.settings.pass_mark));
        let correct = correct.ok_or(Miss::Skip("no outcome"))?;
        let time = text(if self.timestamp.is_some() { &self.timestamp } else { &self.stored });
        out.add(
            &RawResponse {
                student: &student,
                item: object,
                correct,
                time,
                id: text(&self.id),
                ..RawResponse::default()
            },
            place,
        )
    }
}

impl Actor<'_> {
    /// The actor's one identifier, which only a group may lack.
    fn identifier(&self) -> Result<Option<Cow<'_, str>>, String> {
        let account = self.account.as_ref().map(|account| format!("{}|{}", account.home_page.0, account.name.0).into());
        let plain =
            [&self.mbox, &self.mbox_sha1sum, &self.openid].into_iter().flatten().map(|name| Cow::from(&*name.0));
        let mut given = plain.chain(account);
        match (given.next(), given.next()) {
            (one @ Some(_), None) => Ok(one),
            (None, _) if text(&self.kind) == "Group" => Ok(None),
            _ => Err("`actor` needs exactly one identifier; give `account`, `mbox`, `mbox_sha1sum` or `openid`".into()),
        }
    }
}

impl StatementResult {
    /// `success`, or else whether the score reaches full marks or the pass mark's share of them.
    fn is_right(&self, pass_mark: Option<f64>) -> Option<bool> {
        self.success.or_else(|| {
            let Score { scaled, raw, min, max } = *self.score.as_ref()?;
            let least = min.unwrap_or(0.0);
            let share = scaled.or_else(|| Some((raw? - least) / (max.filter(|&max| max > least)? - least)))?;
            Some(share >= pass_mark.filter(|&mark| mark <= 1.0).unwrap_or(1.0))
        })
    }
}
