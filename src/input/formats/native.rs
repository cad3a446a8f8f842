//! The product's own fields, in a table's row or a JSON object.

use smallvec::SmallVec;

use crate::{
    config::TimeUnit,
    input::{
        collector::{Collector, Miss, RawResponse},
        delimited::{Cells, Place},
        fast_path::Plain,
        header::{Header, has_key},
        outcomes::{self, Scale},
        reader::Reader,
        values::{self, is_missing},
    },
    types::{Tag, shown, unguard},
};

/// Begins the name of a column of a response's own tags, whatever `--levels` says.
pub(super) const TAG_PREFIX: &str = "tag:";

/// Where a row's outcome comes from.
#[derive(Clone, Copy)]
enum Marking {
    Score {
        score: usize,
        max: Option<usize>,
        scale: Scale,
    },
    /// The right answer is in a column, or else in the answer key.
    Choice {
        given: usize,
        right: Option<usize>,
    },
}

#[derive(Clone)]
pub(crate) struct Native {
    /// One learner's log has none, and is named after them.
    student: Option<usize>,
    item: usize,
    marking: Marking,
    /// Riiid counts milliseconds from each student's first event.
    pub time_unit: Option<TimeUnit>,
    order: Option<usize>,
    /// The skill, which stands in for an empty item.
    spare_item: Option<usize>,
    time: Option<usize>,
    date: Option<usize>,
    id: Option<usize>,
    attempt: Option<usize>,
    hinted: Option<usize>,
    scaffold_of: Option<usize>,
    applied_order: Option<usize>,
    ends_delivery: Option<usize>,
    tags: Vec<(String, usize)>,
    /// Only the student, the item, the outcome and perhaps a time.
    is_plain: bool,
    pub is_verbatim: bool,
}

impl Native {
    pub fn new(header: &mut Header, reader: &Reader) -> Result<Self, String> {
        let has_all = |names: [&str; 2]| names.iter().all(|name| header.has(name));
        let is_riiid =
            has_all(["content_type_id", "answered_correctly"]) || has_all(["task_container_id", "answered_correctly"]);
        let is_ednet = has_all(["user_answer", "solving_id"]) || has_all(["user_answer", "action_type"]);
        let is_of_one_learner = is_ednet || has_all(["card_id", "review_rating"]) || header.is_left_out("student");
        let student = header.field("student")?;
        if student.is_none() && !is_of_one_learner {
            return Err(header.missing("student") + "; one learner's log is named after them with --column student=");
        }
        let marking = Marking::new(header, reader, is_ednet)?;
        let item = header.field("item")?;
        let (mut tags, spare_item) = tag_columns(header, &reader.levels);
        if (is_riiid || is_ednet) && spare_item.is_none() && !header.is_mapped("skill") {
            tags.extend(header.column("tags", "skill")?.map(|column| (Tag::SKILL.to_owned(), column)));
        }
        let mut native = Self {
            student,
            item: item.or(spare_item).ok_or_else(|| header.missing("item"))?,
            marking,
            time_unit: is_riiid.then_some(TimeUnit::Milliseconds),
            order: if header.is_of_request { None } else { header.field("order")? },
            spare_item,
            time: header.field("time")?,
            date: header.field("date")?,
            id: header.field("id")?,
            attempt: header.field("attempt")?,
            hinted: header.field("hinted")?,
            scaffold_of: header.field("scaffold_of")?,
            applied_order: header.column("applied_order", "order")?,
            ends_delivery: header.column("ends_delivery", "order")?,
            tags,
            is_plain: false,
            is_verbatim: false,
        };
        let extras = [
            spare_item,
            native.date,
            native.id,
            native.attempt,
            native.hinted,
            native.scaffold_of,
            native.applied_order,
            native.order,
        ];
        native.is_plain = extras.iter().all(Option::is_none) && native.tags.is_empty();
        native.is_verbatim = native.is_export() && !header.padded;
        Ok(native)
    }

    pub fn is_export(&self) -> bool {
        self.applied_order.is_some()
    }

    pub fn is_tag(&self, column: usize) -> bool {
        self.spare_item == Some(column) || self.tags.iter().any(|(_, known)| *known == column)
    }

    #[inline]
    pub fn plain(&self) -> Option<Plain> {
        let (Some(student), Marking::Score { score, max: None, scale }) = (self.student, self.marking) else {
            return None;
        };
        self.is_plain.then_some(Plain { student, item: self.item, correct: score, time: self.time, scale })
    }

    pub fn read(&self, cells: Cells, place: Place, out: &mut Collector) -> Result<(), Miss> {
        let attempt = Some(cells.optional(self.attempt)).filter(|cell| !is_missing(cell));
        let attempt = attempt.map(|cell| values::count("attempt", cell)).transpose();
        let attempt = attempt.map_err(|reason| reason + ", or leave the column out with --column attempt=")?;
        let settings = &out.reader.settings;
        if let Some(first) = settings.first_attempt.or((!out.is_file).then_some(1)) {
            return out.check_attempt(attempt, first).and_then(|()| self.add(cells, None, place, out));
        }
        let attempt = attempt.filter(|_| !settings.later_attempts);
        // A fault in what is most likely a retry matters to nobody.
        self.add(cells, attempt, place, out).or_else(|miss| out.check_attempt(attempt, 1).and(Err(miss)))
    }

    fn add(&self, cells: Cells, attempt: Option<u64>, place: Place, out: &mut Collector) -> Result<(), Miss> {
        (out.has_free_tags, out.log.items_are_skills) = (!self.is_export(), self.spare_item == Some(self.item));
        let name = |column: usize| {
            let cell = if self.is_verbatim { cells.exact(column) } else { cells.get(column) };
            if self.is_export() { unguard(cell) } else { cell }
        };
        let hinted = values::hinted(cells.optional(self.hinted))?;
        let right = self.marking.outcome(cells, name(self.item), out.reader)?;
        let (date, clock, joined) = (cells.optional(self.date), cells.optional(self.time), &mut String::new());
        if self.time.is_some() && is_missing(clock) && has_key(cells.get(0), "total") {
            return Err(Miss::Bad("this row looks like the sum of the others; remove it".into()));
        }
        let mut tags = SmallVec::<_, 8>::new();
        self.tags.iter().for_each(|(level, column)| tags.push((level.as_str(), name(*column))));
        let order = self.applied_order.map(|column| values::count("applied_order", cells.get(column))).transpose()?;
        let raw = RawResponse {
            student: self.student.map_or(if out.is_file { out.stem } else { "" }, name),
            item: match name(self.item) {
                "" => self.spare_item.map_or("", name),
                item => item,
            },
            correct: right && !hinted,
            time: whole_time(date, clock, joined),
            zone: "",
            id: self.id.map_or("", name),
            scaffold_of: self.scaffold_of.map_or("", name),
            tags: &tags,
            key: order
                .map(|order| order << 1 | u64::from(cells.optional(self.ends_delivery) == "1"))
                .or_else(|| values::count("order", cells.get(self.order?)).ok()),
            attempt,
        };
        out.add(&raw, place)
    }

    pub fn student<'a>(&self, cells: Cells<'a>) -> &'a str {
        let name = |column| if self.is_verbatim { unguard(cells.exact(column)) } else { cells.get(column) };
        self.student.map_or("", name)
    }
}

impl Marking {
    fn new(header: &mut Header, reader: &Reader, is_ednet: bool) -> Result<Self, String> {
        let has_max = header.clone().field("max_score")?.is_some();
        let score = match header.field("correct")? {
            None if has_max && !header.is_mapped("correct") => header.field("marks")?,
            score => score,
        };
        if let Some(score) = score {
            let is_verdict =
                header.is_among(score, &["correct", "is_correct", "answered_correctly", "correctness", "success"]);
            let max = if is_verdict && !header.is_mapped("max_score") { None } else { header.field("max_score")? };
            // In a review log, 1 is "again" and 2 to 4 are degrees of recall.
            let own_mark = header.is_among(score, &["review_rating"]).then_some(2.0);
            let is_rating = header.is_among(score, &["review_rating", "rating", "ease"]);
            let is_export = header.has("applied_order");
            let scale = if is_export { Scale::default() } else { Scale::new(&reader.settings, own_mark, is_rating) };
            return Ok(Self::Score { score, max, scale });
        }
        if is_ednet && header.has("action_type") {
            return Err(
                "this is EdNet's log of actions, in which an answer can still change; read its KT1 files".into()
            );
        }
        match (header.field("answer")?, header.field("correct_answer")?) {
            (Some(given), right) if right.is_some() || reader.answer_key()?.is_some() => {
                Ok(Self::Choice { given, right })
            }
            (Some(_), _) => {
                Err(header.missing("correct")
                    + "; or name a table of each item's `correct_answer` with --answer-key FILE")
            }
            _ => Err(header.missing("correct")),
        }
    }

    fn outcome(self, cells: Cells, item: &str, reader: &Reader) -> Result<bool, Miss> {
        match self {
            Self::Score { score, max, scale } => {
                let max = Some(cells.optional(max)).filter(|cell| !is_missing(cell));
                let unreadable = |cell| {
                    format!(
                        "`max_score` is {}; write a number, or leave the column out with --column max_score=",
                        shown(cell)
                    )
                };
                let max = max.map(|cell| values::number(cell).ok_or_else(|| unreadable(cell))).transpose()?;
                scale.outcome(cells.get(score), max, &reader.settings)
            }
            Self::Choice { given, right: Some(right) } => outcomes::by_key(cells.get(given), cells.get(right)),
            Self::Choice { given, right: None } => match reader.answer_key()?.and_then(|key| key.get(item)) {
                Some(right) => outcomes::by_key(cells.get(given), right),
                None => Err(format!("the answer key has no item {}; add it there", shown(item)).into()),
            },
        }
    }
}

/// The columns of a response's own tags, each with its level, and the column that can stand in for an item.
fn tag_columns(header: &mut Header, levels: &[String]) -> (Vec<(String, usize)>, Option<usize>) {
    let mut tags = Vec::new();
    for column in header.unused() {
        let parts = header.names[column].split_at_checked(TAG_PREFIX.len());
        if let Some((_, level)) = parts.filter(|(prefix, _)| prefix.eq_ignore_ascii_case(TAG_PREFIX)) {
            let level = if level.trim().eq_ignore_ascii_case(Tag::SKILL) { Tag::SKILL } else { level.trim() };
            tags.push((level.to_owned(), column));
            header.mark(column, "tag");
        }
    }
    let mut finest = Vec::new();
    for level in levels {
        let is_skill = level.eq_ignore_ascii_case(Tag::SKILL);
        finest = if is_skill { header.field_columns("skill") } else { header.all(level, "level") };
        tags.extend(finest.iter().map(|&column| (level.clone(), column)));
    }
    // `skill` stands for the finest level, unless that has a column of its own.
    let skills = header.field_columns("skill");
    if finest.is_empty() {
        let untaken: Vec<usize> =
            skills.iter().copied().filter(|column| tags.iter().all(|(_, other)| other != column)).collect();
        tags.extend(untaken.into_iter().map(|column| (Tag::SKILL.to_owned(), column)));
    }
    (tags, skills.first().or(finest.first()).copied())
}

/// A row's time, where a `date` column may hold it or its first half.
fn whole_time<'a>(date: &'a str, time: &'a str, joined: &'a mut String) -> &'a str {
    if is_missing(date) {
        time
    } else if is_missing(time) || date.contains(':') {
        if time.len() < "2025-01-31".len() { date } else { time }
    } else if time.find(':').is_some_and(|hour_digits| hour_digits <= 2) {
        joined.extend([date, " ", time]);
        joined
    } else if values::number(time).is_some_and(|number| number < 1e8) {
        // Beside a date, a small number is how long the answer took.
        date
    } else {
        time
    }
}
