//! Spellings of time.

use grainwise::{DateOrder, TimeUnit};

use super::*;

fn timed(times: &[&str]) -> String {
    times.iter().fold("student;item;correct;time\n".into(), |text, time| format!("{text}a;q;1;{time}\n"))
}

#[track_caller]
fn read(reader: &Reader, times: &[&str]) -> Vec<Time> {
    clean(&reader.parse_log("log", timed(times).as_bytes()).unwrap())
        .iter()
        .map(|response| response.time.unwrap())
        .collect()
}

#[test]
fn usual_spellings_give_the_same_moment() {
    for spelling in [
        "2025-01-31T21:05:00Z",
        "2025-01-31 21:05",
        "2025-01-31 21:05:00.000000",
        "2025-02-01T02:35:00+05:30",
        "2025-01-31T22:05:00+0100",
        "2025-01-31 22:05:00+01",
        "2025-01-31 21:05:00 UTC",
        "2025-01-31 16:05:00 -0500",
        "2025-01-31 13:05:00 PST",
        "2025/01/31 21:05:00",
        "31/01/2025 21:05",
        "1/31/2025 9:05:00 PM",
        "1/31/25 9:05pm",
        "31.01.2025 21:05:00",
        "31 Jan 2025 21:05:00",
        "31-Jan-25 21:05",
        "January 31st, 2025 at 9:05 PM",
        "Fri, 31 Jan 2025 21:05:00 GMT",
        "Fri Jan 31 2025 22:05:00 GMT+0100 (Central European Standard Time)",
        "20250131210500",
        "20250131T210500Z",
        "1738357500",
        "1738357500.0",
        "1738357500,0",
        "1.7383575e9",
        "1738357500000",
        "1738357500000000",
        "1738357500000000000",
    ] {
        assert_eq!(read(&reader(), &[spelling]), [at("2025-01-31T21:05:00Z")], "{spelling}");
    }
    assert_eq!(read(&reader(), &["1738357500.123"]), read(&reader(), &["2025-01-31T21:05:00.123Z"]));
    assert_eq!(read(&reader(), &["1/31/2025 12:05 AM"]), [at("2025-01-31T00:05:00Z")]);
}

#[test]
fn a_date_column_and_a_time_column_make_one_moment() {
    let log = log("student,item,correct,date,time\na,q,1,2025-01-31,9:05\na,q,1,2025-01-31,\n");
    assert_eq!(lines(&log), ["a; q; 1; 2025-01-31T09:05:00Z", "a; q; 1; 2025-01-31T00:00:00Z"]);
}

#[test]
fn a_later_date_settles_the_order_of_earlier_ones() {
    assert_eq!(read(&reader(), &["03/04/2025", "13/04/2025"]), [at("2025-04-03"), at("2025-04-13")]);
    assert_eq!(read(&reader(), &["03/04/2025", "04/13/2025"]), [at("2025-03-04"), at("2025-04-13")]);
    let mixed = log(timed(&["13/04/2025", "04/13/2025"]));
    assert!(bad_rows(&mixed)[0].starts_with("log:3: `time` is \"04/13/2025\", but dates here have the day first"));
}

#[test]
fn a_date_that_nothing_settles_asks_for_the_setting() {
    assert_eq!(
        refusal(&reader(), timed(&["03/04/2025"])),
        "log:2: `time` is \"03/04/2025\", and no date here shows whether the day or the month comes first; \
         say which with --date-order day-first or --date-order month-first"
    );
    let told = reader_with(|settings| settings.date_order = Some(DateOrder::DayFirst));
    assert_eq!(read(&told, &["03/04/2025"]), [at("2025-04-03")]);
    let among_others = log(timed(&["2025-01-31", "03/04/2025", "2025-02-01"]));
    assert_eq!((among_others.len(), among_others.rejected[0].line), (2, 3));
}

#[test]
fn a_date_that_is_the_same_both_ways_settles_nothing() {
    assert!(refusal(&reader(), timed(&["03/03/2025", "03/04/2025"])).starts_with("log:3: "));
}

#[test]
fn numbers_from_a_spreadsheet_are_not_taken_for_seconds() {
    assert!(refusal(&reader(), timed(&["45688.5"])).contains("--time-unit spreadsheet-days"));
    let told = reader_with(|settings| settings.time_unit = Some(TimeUnit::SpreadsheetDays));
    assert_eq!(read(&told, &["45688.5"]), [at("2025-01-31T12:00:00Z")]);
    let in_seconds = reader_with(|settings| settings.time_unit = Some(TimeUnit::Seconds));
    assert_eq!(read(&in_seconds, &["45688", "90000"]), [Time(45_688_000), Time(90_000_000)]);
    assert!(bad_rows(&log(timed(&["1.73836E+12"])))[0].contains("a spreadsheet has rounded"));
}

#[test]
fn the_configured_zone_applies_only_to_times_without_one() {
    let told = reader_with(|settings| settings.time_zone = Some("America/New_York".into()));
    let found = read(&told, &["2025-01-31 12:00", "2025-07-31 12:00", "2025-07-31T12:00:00Z"]);
    assert_eq!(found, ["2025-01-31T17:00:00Z", "2025-07-31T16:00:00Z", "2025-07-31T12:00:00Z"].map(at));
}

#[test]
fn impossible_times_are_bad_rows() {
    for time in
        ["2027-01-01T00:00:00Z", "0001-01-01", "2025-02-30", "31/31/2025", "noon", "9:05", "1e300", "2025-01-31 25:00"]
    {
        let log = log(timed(&[time]));
        assert!(log.is_empty() && log.rejected[0].reason.starts_with("`time` is"), "{time}");
    }
}
