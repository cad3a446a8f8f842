//! The product's own fields, in a table's row or a JSON object.

use smallvec::SmallVec;

use crate::{
    input::{
        collector::{Collector, Miss, RawResponse},
        delimited::{Cells, Place},
        fast_path::Plain,
        header::Header,
        reader::Reader,
        values::{self, is_missing},
    },
    types::{Tag, unguard},
};

/// Begins the name of a column of a response's own tags, whatever `--levels` says.
pub(super) const TAG_PREFIX: &str = "tag:";

#[derive(Clone)]
pub(crate) struct Native {
    student: usize,
    item: usize,
    correct: usize,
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
        let (student, correct) = (header.required("student")?, header.required("correct")?);
        let item = header.field("item")?;
        let (tags, spare_item) = tag_columns(header, &reader.levels);
        let mut native = Self {
            student,
            item: item.or(spare_item).ok_or_else(|| header.missing("item"))?,
            correct,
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
        self.is_plain.then_some(Plain {
            student: self.student,
            item: self.item,
            correct: self.correct,
            time: self.time,
        })
    }

    pub fn read(&self, cells: Cells, place: Place, out: &mut Collector) -> Result<(), Miss> {
        let settings = &out.reader.settings;
        let attempt = cells.optional(self.attempt);
        if !is_missing(attempt) && values::count("attempt", attempt)? > 1 && !settings.later_attempts {
            return Err(Miss::Skip("later attempt"));
        }
        let name = |column: usize| {
            let cell = if self.is_verbatim { cells.exact(column) } else { cells.get(column) };
            if self.is_export() { unguard(cell) } else { cell }
        };
        let hinted = values::hinted(cells.optional(self.hinted))?;
        let right = values::outcome(cells.get(self.correct), settings.pass_mark.filter(|_| !self.is_export()))?;
        let (date, clock, joined) = (cells.optional(self.date), cells.optional(self.time), &mut String::new());
        let mut tags = SmallVec::<[_; 8]>::new();
        self.tags.iter().for_each(|(level, column)| tags.push((level.as_str(), name(*column))));
        let order = self.applied_order.map(|column| values::count("applied_order", cells.get(column))).transpose()?;
        let raw = RawResponse {
            student: name(self.student),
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
            key: order.map(|order| order << 1 | u64::from(cells.optional(self.ends_delivery) == "1")),
        };
        out.add(&raw, place)
    }

    pub fn student<'a>(&self, cells: Cells<'a>) -> &'a str {
        if self.is_verbatim { unguard(cells.exact(self.student)) } else { cells.get(self.student) }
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
