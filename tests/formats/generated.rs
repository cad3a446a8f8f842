//! Seeded properties: what a library writes is read back, and no input panics.

use grainwise::source::spreadsheet::{guard, unguard};
use rand::{RngExt, SeedableRng, seq::IndexedRandom};
use rand_pcg::Pcg64;

use super::*;

fn awkward(random: &mut Pcg64) -> String {
    let pieces = [",", ";", "\t", "\"", "\"\"", "\n", "\r\n", "\r", " ", "'", "=", "\\", "é", "表", "{", "word", "0"];
    (0..random.random_range(0..8)).map(|_| *pieces.choose(random).unwrap()).collect()
}

fn responses(random: &mut Pcg64, count: usize) -> Vec<Response> {
    let response = |_| {
        let response =
            Response::new(format!("s{}x", awkward(random)), format!("q{}x", awkward(random)), random.random());
        response.at(Time(random.random_range(1_000_000_000_000..1_700_000_000_000)))
    };
    (0..count).map(response).collect()
}

/// The first two seeds make files of several blocks, so that records straddle their borders.
fn count(seed: u64) -> usize {
    if seed < 2 { 20_000 } else { 30 }
}

#[test]
fn whatever_the_csv_library_writes_is_read_back() {
    for seed in 0..200 {
        let mut random = Pcg64::seed_from_u64(seed);
        let expected = responses(&mut random, count(seed));
        let ends = [csv::Terminator::CRLF, csv::Terminator::Any(b'\n'), csv::Terminator::Any(b'\r')];
        let mut writer = csv::WriterBuilder::new()
            .delimiter(*b",;\t|".choose(&mut random).unwrap())
            .terminator(*ends.choose(&mut random).unwrap())
            .quote_style(*[csv::QuoteStyle::Necessary, csv::QuoteStyle::Always].choose(&mut random).unwrap())
            .from_writer(Vec::new());
        writer.write_record(["student", "note", "time", "correct", "item"]).unwrap();
        for Response { student, item, correct, time, .. } in &expected {
            writer.serialize((student, awkward(&mut random), time, correct, item)).unwrap();
        }
        assert!(clean(&log(writer.into_inner().unwrap())) == expected, "seed {seed}");
    }
}

#[test]
fn whatever_the_json_library_writes_is_read_back() {
    for seed in 0..60 {
        let mut random = Pcg64::seed_from_u64(seed);
        let expected = responses(&mut random, count(seed));
        let object = |Response { student, item, correct, time, .. }: &Response| serde_json::json!({"student": student, "x": [awkward(&mut random)], "item": item, "correct": correct, "time": time.unwrap().0});
        let objects: Vec<_> = expected.iter().map(object).collect();
        let by_line: String = objects.iter().map(|object| format!("{object}\r\n")).collect();
        for text in [by_line, serde_json::to_string(&objects).unwrap(), serde_json::to_string_pretty(&objects).unwrap()]
        {
            assert!(clean(&log(text)) == expected, "seed {seed}");
        }
    }
}

#[test]
fn a_long_log_of_familiar_rows_reads_as_it_does_with_an_empty_id_on_each() {
    for (seed, end) in [(0, "\n"), (1, "\r\n"), (2, "\n")] {
        let mut random = Pcg64::seed_from_u64(seed);
        let (mut plain, mut with_ids) =
            ("student,item,correct,time,note\n".to_owned(), "id,student,item,correct,time,note\n".to_owned());
        for row in 0..60_000 {
            let student = if seed == 2 { row / 500 } else { random.random_range(0..row / 300 + 1) };
            let cells = match random.random_range(0..1000) {
                0 => format!("q,1,,\"{end}s0,q,1,,{end}s0,q,0,,{end}\""),
                1 => "q,maybe,,".into(),
                2 => " q ,1,03/04/2025,".into(),
                3 if row > 30_000 => format!("q,1,{}/2025,", ["13/04", "04/13"].choose(&mut random).unwrap()),
                _ => format!("\"q\",{},{},", row % 2, 1_700_000_000 + row),
            };
            plain += &format!("s{student},{cells}{end}");
            with_ids += &format!(",s{student},{cells}{end}");
        }
        let found = |log: Log| (lines(&log), bad_rows(&log));
        assert!(found(log(plain)) == found(log(with_ids)), "seed {seed}");
    }
}

#[test]
fn any_moment_is_read_back_from_each_spelling() {
    let patterns =
        ["%d/%m/%Y %H:%M:%S", "%-m/%-d/%Y %-I:%M:%S %p", "%a, %d %b %Y %T %z", "%F %T%:z", "%B %-d, %Y %T", "%s"];
    let mut random = Pcg64::seed_from_u64(1);
    for pattern in patterns {
        let seconds: Vec<i64> = (0..500).map(|_| random.random_range(200_000_000..1_700_000_000)).collect();
        let row =
            |&second: &i64| format!("a;q;1;{}\n", jiff::Timestamp::from_second(second).unwrap().strftime(pattern));
        let text = format!("student;item;correct;time\n{}", seconds.iter().map(row).collect::<String>());
        let found: Vec<i64> = clean(&log(text)).iter().map(|response| response.time.unwrap().0 / 1000).collect();
        assert_eq!(found, seconds, "{pattern}");
    }
}

#[test]
fn a_damaged_file_gives_rows_or_a_refusal_and_never_a_panic() {
    let mut names: Vec<_> = std::fs::read_dir(fixture("")).unwrap().map(|entry| entry.unwrap().path()).collect();
    names.sort();
    let mut random = Pcg64::seed_from_u64(2);
    for name in names.iter().cycle().take(names.len() * 150) {
        let mut bytes = std::fs::read(name).unwrap();
        for _ in 0..random.random_range(1..6) {
            let start = random.random_range(0..=bytes.len());
            let end = bytes.len().min(start + random.random_range(0..4));
            let noise = if random.random_bool(0.8) { awkward(&mut random).into_bytes() } else { vec![random.random()] };
            bytes.splice(start..end, noise);
        }
        match reader().parse_log("log", &bytes) {
            Ok(log) => {
                assert!(log.responses().all(|response| !response.student.is_empty() && !response.item.is_empty()))
            }
            Err(error) => assert!(error.is_bad_input()),
        }
        assert!(reader().parse_skills("skills", &bytes).err().is_none_or(|error| error.is_bad_input()));
    }
}

#[test]
fn guarded_text_never_begins_a_formula_and_comes_back_unchanged() {
    let mut random = Pcg64::seed_from_u64(3);
    for text in (0..2000).map(|_| awkward(&mut random)).chain(["+1", "-1", "@a"].map(String::from)) {
        assert!(!guard(&text).starts_with(['=', '+', '-', '@', '\t', '\r']));
        assert_eq!(unguard(&guard(&text)), text);
    }
}
