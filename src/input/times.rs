//! The usual spellings of time. Each error gives the cause and the remedy.

use jiff::{
    civil::{self, Date},
    fmt::{strtime, temporal::Pieces},
    tz::TimeZone,
};
use smallvec::SmallVec;

use super::values::{is_missing, number};
use crate::{
    config::{DateOrder, InputSettings, TimeUnit, zone_named},
    types::{Invalid, Precision, Result, Time, When, check_time, shown},
};

/// As a spreadsheet's day numbers these are the years 1982 to 2064; as seconds, hours of the first day of 1970.
const SPREADSHEET_DAYS: std::ops::Range<f64> = 30_000.0..60_000.0;
const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// Why a time has no value.
pub(super) enum Unread {
    Bad(String),
    /// It reads two ways. A later time of the same file may settle which; if none does, this is the reason to give.
    Ambiguous(fn(&str) -> String),
}

/// All that the times read so far can change in how another is read.
pub(super) type Habits = (Option<DateOrder>, bool, bool);

/// Reads the times of one file, and remembers what they have shown of its habits.
#[derive(Clone)]
pub(super) struct Times {
    pub order: Option<DateOrder>,
    /// Some time has been read that shows how the file writes them.
    pub any_read: bool,
    /// Some time named no zone, and no setting gave one.
    pub assumes_utc: bool,
    /// Some time was refused for being ahead of our clock.
    pub has_future: bool,
    zone: Option<TimeZone>,
    last_named_zone: Option<(String, TimeZone)>,
    unit: Option<TimeUnit>,
    /// A number was seen that can only count from 1970.
    counts_from_1970: bool,
    /// The time in hand is a date like 03/03/2025, which shows nothing.
    reads_both_ways: bool,
}

/// Reads times that each come by themselves, so that none shows anything of the next.
pub(crate) struct TimeReader(Times);

impl TimeReader {
    pub fn new(settings: &InputSettings) -> Result<Self> {
        Times::new(settings).map(Self)
    }

    pub fn read(&self, text: &str) -> Result<When> {
        self.0.clone().read(text.trim(), "", Time::now()).map_err(|unread| match unread {
            Unread::Bad(reason) => Invalid::Argument.error(reason),
            Unread::Ambiguous(reason) => Invalid::Argument.error(reason(text)),
        })
    }
}

impl Times {
    pub fn new(settings: &InputSettings) -> Result<Self> {
        let (order, unit, zone) = (settings.date_order, settings.time_unit, settings.zone()?);
        Ok(Self {
            order,
            any_read: false,
            assumes_utc: false,
            has_future: false,
            zone,
            last_named_zone: None,
            unit,
            counts_from_1970: false,
            reads_both_ways: false,
        })
    }

    /// Whether some time was a number whose unit was told from its size.
    pub fn has_guessed_unit(&self) -> bool {
        self.counts_from_1970
    }

    /// The unit of a format, unless the settings give one.
    pub fn assume_unit(&mut self, unit: Option<TimeUnit>) {
        self.unit = self.unit.or(unit);
    }

    /// Goes back to reading as `fresh` does.
    pub fn forget_habits(&mut self, fresh: &Self) {
        (self.order, self.counts_from_1970, self.any_read) = fresh.habits();
        (self.unit, self.reads_both_ways) = (fresh.unit, fresh.reads_both_ways);
    }

    pub fn habits(&self) -> Habits {
        (self.order, self.counts_from_1970, self.any_read)
    }

    /// Reads a time; `zone` is that of a column beside it, if any.
    #[inline]
    pub fn read(&mut self, text: &str, zone: &str, now: Time) -> Result<When, Unread> {
        if is_missing(text) {
            return Ok(When::Unknown);
        }
        let when = match text.parse().ok().and_then(|number| self.unix(number)) {
            Some(when) => when,
            None => self.spelled(text, zone)?,
        };
        self.checked(when, now)
    }

    /// A whole number that is plainly Unix seconds or milliseconds.
    #[inline]
    pub fn unix(&mut self, number: i64) -> Option<When> {
        let when = match (self.unit, number) {
            (None, 100_000_000..100_000_000_000) => When::Given(Time(number * 1000), Precision::Second),
            (None | Some(TimeUnit::Milliseconds), 100_000_000_000..10_000_000_000_000) => {
                When::Given(Time(number), Precision::Millisecond)
            }
            _ => return None,
        };
        self.counts_from_1970 |= self.unit.is_none();
        Some(when)
    }

    /// A moment that came as one, unless it needs a zone's rules.
    #[inline]
    pub fn moment(&mut self, milliseconds: i64, is_utc: bool) -> Option<When> {
        self.assumes_utc |= !is_utc && self.zone.is_none();
        let precision = if milliseconds % 1000 == 0 { Precision::Second } else { Precision::Millisecond };
        (is_utc || self.zone.is_none()).then_some(When::Given(Time(milliseconds), precision))
    }

    #[inline]
    pub fn checked(&mut self, when: When, now: Time) -> Result<When, Unread> {
        if let Some(Err(reason)) = when.time().map(|time| check_time(time, now)) {
            self.has_future |= when.time() > Some(now);
            return Err(Unread::Bad(reason));
        }
        self.any_read |= !std::mem::take(&mut self.reads_both_ways);
        Ok(when)
    }

    fn spelled(&mut self, text: &str, zone: &str) -> Result<When, Unread> {
        let is_number = text.bytes().skip(1).all(|byte| byte.is_ascii_digit() || b".,eE+".contains(&byte));
        if is_number && let Some(number) = number(text) {
            return self.numbered(text, number, zone);
        }
        if let Ok(pieces) = Pieces::parse(text) {
            let named = pieces.time_zone_annotation().and_then(|_| text.split(['[', ']']).nth(1));
            return match (pieces.to_numeric_offset(), pieces.time()) {
                (Some(offset), Some(clock)) => moment(text, pieces.date(), Some(clock), &TimeZone::fixed(offset)),
                (_, clock) => self.local(text, pieces.date(), clock, named.unwrap_or(zone)),
            };
        }
        let (date, clock, own_zone) = split(text).ok_or_else(|| unreadable(text))?;
        let date = self.date(date).unwrap_or_else(|| Err(unreadable(text)))?;
        self.local(text, date, clock, if own_zone.is_empty() { zone } else { own_zone })
    }

    fn numbered(&mut self, text: &str, number: f64, zone: &str) -> Result<When, Unread> {
        if text.split_once('E').is_some_and(|(digits, _)| digits.len() <= 7) && number > 1e8 {
            let cause = "which a spreadsheet has rounded; format the column as whole numbers and save it again";
            return Err(Unread::Bad(format!("`time` is {}, {cause}", shown(text))));
        }
        let milliseconds = match self.unit {
            Some(TimeUnit::Seconds) => number * 1e3,
            // The point of 15.071 is more likely between thousands.
            Some(TimeUnit::Milliseconds)
                if number < 1e3 && text.split_once('.').is_some_and(|(_, rest)| rest.len() == 3) =>
            {
                return Err(Unread::Bad(format!(
                    "`time` is {}; write whole milliseconds, with no separators",
                    shown(text)
                )));
            }
            Some(TimeUnit::Milliseconds) => number,
            Some(TimeUnit::SpreadsheetDays) => {
                let seconds = jiff::SignedDuration::from_secs((number * 86_400.0).round() as i64);
                let at = civil::date(1899, 12, 30).at(0, 0, 0, 0).checked_add(seconds).map_err(|_| unreadable(text))?;
                return self.local(text, at.date(), (number.fract() != 0.0).then(|| at.time()), zone);
            }
            None if !self.counts_from_1970 && SPREADSHEET_DAYS.contains(&number) => {
                return Err(Unread::Ambiguous(|text| {
                    let remedy = "say which with --time-unit spreadsheet-days or --time-unit seconds";
                    format!(
                        "`time` is {}, which may be a spreadsheet's date or a count of seconds; {remedy}",
                        shown(text)
                    )
                }));
            }
            None => {
                if let Some((date, clock)) = compact(text).filter(|_| !self.counts_from_1970) {
                    return self.local(text, date, clock, zone);
                }
                self.counts_from_1970 = true;
                // Seconds, milliseconds, microseconds or nanoseconds: only one of them gives a year from 1973 to 5138.
                match number.abs() {
                    ..1e11 => number * 1e3,
                    ..1e14 => number,
                    ..1e17 => (number / 1e3).floor(),
                    _ => text.parse::<i64>().map_or(number / 1e6, |nanoseconds| (nanoseconds / 1_000_000) as f64),
                }
            }
        };
        // Finer parts are cut off, as they are from a written time, but not the error of a binary fraction.
        let whole = (milliseconds + 5e-4).floor();
        let is_in_seconds = milliseconds != number && number.abs() < 1e11 && !text.contains(['.', ',']);
        let precision = if is_in_seconds { Precision::Second } else { Precision::Millisecond };
        if whole.abs() < 2e14 { Ok(When::Given(Time(whole as i64), precision)) } else { Err(unreadable(text)) }
    }

    /// Reads a date in figures or with a month's name.
    fn date(&mut self, text: &str) -> Option<Result<Date, Unread>> {
        let parts = text.split(|letter: char| !letter.is_alphanumeric()).filter(|part| !part.is_empty());
        let (mut figures, mut named_month) = (SmallVec::<&str, 4>::new(), None);
        for part in parts {
            if part.starts_with(|letter: char| letter.is_ascii_digit()) {
                figures.push(["st", "nd", "rd", "th"].iter().find_map(|end| part.strip_suffix(end)).unwrap_or(part));
                continue;
            }
            let word = part.to_lowercase();
            match MONTHS.iter().position(|month| word.len() >= 3 && month.starts_with(&word)) {
                Some(month) => named_month = Some(month as i8 + 1),
                None if ["mon", "tue", "wed", "thu", "fri", "sat", "sun", "at"]
                    .iter()
                    .any(|day| word.starts_with(day)) => {}
                None => return None,
            }
        }
        let date = |year: &str, month: i8, day: &str| Date::new(full_year(year)?, month, day.parse().ok()?).ok();
        match (named_month, &figures[..]) {
            (Some(month), &[year, day]) if year.len() == 4 => date(year, month, day).map(Ok),
            (Some(month), &[day, year]) => date(year, month, day).map(Ok),
            (None, &[year, month, day]) if year.len() == 4 => date(year, month.parse().ok()?, day).map(Ok),
            (None, &[first, second, year]) => {
                let day_first = date(year, second.parse().ok()?, first);
                let month_first = date(year, first.parse().ok()?, second);
                self.choose(text, day_first, month_first)
            }
            _ => None,
        }
    }

    fn choose(
        &mut self,
        text: &str,
        day_first: Option<Date>,
        month_first: Option<Date>,
    ) -> Option<Result<Date, Unread>> {
        let shown_order = match (day_first, month_first) {
            (None, None) => return None,
            (Some(_), None) => DateOrder::DayFirst,
            (None, Some(_)) => DateOrder::MonthFirst,
            _ if day_first == month_first => {
                self.reads_both_ways = self.order.is_none();
                return day_first.map(Ok);
            }
            // Dots are only ever written with the day first.
            _ if text.contains('.') => DateOrder::DayFirst,
            _ => match self.order {
                Some(order) => order,
                None => return Some(Err(Unread::Ambiguous(ambiguous_order))),
            },
        };
        let (date, leading) = match self.order.get_or_insert(shown_order) {
            DateOrder::DayFirst => (day_first, "day"),
            DateOrder::MonthFirst => (month_first, "month"),
        };
        let remedy = "write all dates one way, best as 2025-04-03, or set --date-order";
        Some(date.ok_or_else(|| {
            Unread::Bad(format!("`time` is {}, but dates here have the {leading} first; {remedy}", shown(text)))
        }))
    }

    fn local(&mut self, text: &str, date: Date, clock: Option<civil::Time>, zone: &str) -> Result<When, Unread> {
        if is_missing(zone) {
            self.assumes_utc = self.zone.is_none();
            return moment(text, date, clock, self.zone.as_ref().unwrap_or(&TimeZone::UTC));
        }
        let rules = match self.last_named_zone.take().filter(|(name, _)| name == zone) {
            Some(known) => known,
            None => {
                let remedy = "write an offset such as +01:00, or say which zone is meant with --time-zone";
                let unknown = || Unread::Bad(format!("`time` is in the unknown zone {}; {remedy}", shown(zone)));
                (zone.to_owned(), zone_named(zone).or_else(|| self.zone.clone()).ok_or_else(unknown)?)
            }
        };
        moment(text, date, clock, &self.last_named_zone.insert(rules).1)
    }
}

fn ambiguous_order(text: &str) -> String {
    let remedy = "say which with --date-order day-first or --date-order month-first";
    format!("`time` is {}, and no date here shows whether the day or the month comes first; {remedy}", shown(text))
}

fn unreadable(text: &str) -> Unread {
    Unread::Bad(format!(
        "`time` is {}, not a time; write it as 2025-05-20T09:30:00Z or as Unix seconds, or if it is a duration, leave it out with --column time=",
        shown(text)
    ))
}

fn moment(text: &str, date: Date, clock: Option<civil::Time>, zone: &TimeZone) -> Result<When, Unread> {
    let stamp = zone.to_timestamp(date.to_datetime(clock.unwrap_or_default())).map_err(|_| unreadable(text))?;
    Ok(When::Given(Time(stamp.as_millisecond()), clock.map_or(Precision::Day, |clock| written_precision(text, clock))))
}

fn written_precision(text: &str, clock: civil::Time) -> Precision {
    match text.find(':').and_then(|colon| text.as_bytes().get(colon + 3..)) {
        _ if clock.millisecond() != 0 => Precision::Millisecond,
        Some([b':', _, _, b'.' | b',' | b':', ..]) => Precision::Millisecond,
        Some(rest) if !rest.starts_with(b":") && clock.second() == 0 => Precision::Minute,
        _ => Precision::Second,
    }
}

fn full_year(text: &str) -> Option<i16> {
    match (text.len(), text.parse().ok()?) {
        (4, year) => Some(year),
        (2, year @ 69..) => Some(1900 + year),
        (2, year) => Some(2000 + year),
        _ => None,
    }
}

/// `20250131` or `20250131093000`.
fn compact(text: &str) -> Option<(Date, Option<civil::Time>)> {
    let (date, clock) = text.split_at_checked(8).filter(|(date, _)| ("19900101".."21000101").contains(date))?;
    match clock.len() {
        0 => Some((date.parse().ok()?, None)),
        6 => Some((date.parse().ok()?, Some(civil::Time::strptime("%H%M%S", clock).ok()?))),
        _ => None,
    }
}

/// Parts a time into its date, its time of day and its zone.
fn split(text: &str) -> Option<(&str, Option<civil::Time>, &str)> {
    let Some(colon) = text.find(':') else { return Some((text, None, "")) };
    let date = text[..colon].trim_end_matches(|letter: char| letter.is_ascii_digit());
    let rest = &text[date.len()..];
    let (clock, rest) =
        rest.split_at(rest.find(|letter: char| !matches!(letter, '0'..='9' | ':' | '.')).unwrap_or(rest.len()));
    let pattern = match clock.matches(':').count() {
        1 => "%H:%M",
        2 => "%H:%M:%S%.f",
        // DataShop puts a colon before the milliseconds.
        _ => "%H:%M:%S:%3f",
    };
    let mut clock = strtime::parse(pattern, clock).ok()?.to_time().ok()?;
    let mut zone = rest.trim_start();
    if let Some((half, after)) = zone.split_at_checked(2).filter(|(_, after)| !after.starts_with(char::is_alphabetic)) {
        let hours = [("am", 0), ("pm", 12)].into_iter().find(|(name, _)| name.eq_ignore_ascii_case(half));
        if let Some((_, added)) = hours {
            (clock, zone) = (clock.with().hour(clock.hour() % 12 + added).build().ok()?, after.trim_start());
        }
    }
    // JavaScript adds the zone's long name in brackets, and Go its abbreviation.
    Some((date.trim_end_matches(['T', ' ']), Some(clock), zone.split(' ').next().unwrap_or_default()))
}
