//! Seeded sequences of appends, torn lines, renames, truncations, re-dropped files and kills end in exactly the state
//! of one clean replay. `GRAINWISE_SEEDS` sets how many are tried for each kind of log.

use std::{collections::BTreeSet, fs, time::Duration};

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::*;

const STEPS: usize = 60;

#[derive(Clone, Copy, Debug)]
enum Kind {
    Untimed,
    Timed,
    WithIds,
    JsonLines,
}

/// A tutor that writes its log carelessly, beside a daemon that keeps being killed.
struct World {
    site: Site,
    daemon: Option<Running>,
    random: Pcg64,
    kind: Kind,
    /// The quiet period is so short that torn lines are taken as finished, and have to be taken back.
    is_hasty: bool,
    /// The whole lines of each log so far, the last still growing.
    logs: Vec<String>,
    /// How long each was with those first rows.
    beginnings: Vec<usize>,
    /// The name of the growing log, and how much of it is on disk.
    name: String,
    written: usize,
    names: usize,
    good_rows: u64,
    bad_rows: BTreeSet<String>,
}

impl World {
    fn new(kind: Kind, is_hasty: bool, seed: u64) -> Self {
        let (site, random, name) =
            (Site::new(if is_hasty { 0.002 } else { PATIENT }), Pcg64::seed_from_u64(seed), "inbox/log".into());
        let (daemon, logs, bad_rows) = (Some(site.start()), Vec::new(), BTreeSet::new());
        let mut world = Self {
            site,
            daemon,
            random,
            kind,
            is_hasty,
            logs,
            beginnings: Vec::new(),
            name,
            written: 0,
            names: 0,
            good_rows: 0,
            bad_rows,
        };
        world.begin_log();
        world
    }

    fn log(&self) -> &str {
        self.logs.last().unwrap()
    }

    /// A log begins with enough rows of a student of its own that a copy of it cannot be taken for another day's.
    fn begin_log(&mut self) {
        let header = match self.kind {
            Kind::Untimed => "student,correct,item\n",
            Kind::Timed => "Week's report\r\ntime,student,correct,item\r\n",
            Kind::WithIds => "id,student,correct,item\n",
            Kind::JsonLines => "",
        };
        self.logs.push(header.into());
        self.written = 0;
        for row in 0..40 {
            self.add_row(&format!("first{}", self.logs.len()), ["0", "1"][row % 2]);
        }
        self.beginnings.push(self.log().len());
    }

    /// Students and items are few and times coarse, so that identical rows are common.
    fn add_row(&mut self, student: &str, correct: &str) -> String {
        let (item, time) =
            (self.random.random_range(0..5), 1_700_000_000 + self.logs.len() as u64 * 100_000 + self.good_rows / 8);
        let row = match self.kind {
            Kind::Untimed => format!("{student},{correct},q{item}\n"),
            Kind::Timed => format!("{time},{student},{correct},q{item}\r\n"),
            Kind::WithIds => format!("r{},\"{student}\nof é\",{correct},q{item}\n", self.good_rows),
            Kind::JsonLines => {
                format!("{{\"student\":\"{student}\",\"item\":\"q{item}\",\"correct\":\"{correct}\"}}\n")
            }
        };
        self.good_rows += u64::from(correct != "maybe");
        *self.logs.last_mut().unwrap() += &row;
        row
    }

    /// With so few items, logs without times would overlap by chance if they shared their students.
    fn first_student(&self) -> usize {
        if matches!(self.kind, Kind::Untimed | Kind::JsonLines) { 3 * self.logs.len() } else { 0 }
    }

    fn write_up_to(&mut self, end: usize) {
        self.site.append(&self.name, &self.log().as_bytes()[self.written..end]);
        self.written = end;
    }

    fn fresh_name(&mut self) -> String {
        self.names += 1;
        format!("inbox/{}-{}", self.random.random_range(0..100), self.names)
    }

    /// Two logs have no order between them, so one is read to its end before the next begins.
    fn catch_up(&mut self) {
        self.write_up_to(self.log().len());
        if self.is_hasty {
            // The count may be right while it still holds a torn row.
            drain(self.daemon.take().unwrap_or_else(|| self.site.start()));
        }
        self.daemon.get_or_insert_with(|| self.site.start());
        self.site.wait_for(self.good_rows);
    }

    fn step(&mut self) {
        match self.random.random_range(0..20) {
            0..11 => {
                for _ in 0..self.random.random_range(0..12) {
                    let (student, correct) = (
                        format!("s{}", self.first_student() + self.random.random_range(0..3)),
                        self.random.random_range(0..2),
                    );
                    self.add_row(&student, &correct.to_string());
                }
                let end = self.random.random_range(self.written..=self.log().len());
                self.write_up_to(end);
            }
            11 => {
                let row = self.add_row(&format!("bad{}", self.bad_rows.len()), "maybe");
                self.bad_rows.insert(row.trim_end().into());
            }
            12 | 13 => {
                self.write_up_to(self.written);
                let name = self.fresh_name();
                self.site.rename(&std::mem::replace(&mut self.name, name), &self.name);
            }
            14 => {
                self.catch_up();
                match self.random.random_range(0..3) {
                    0 => fs::write(self.site.path(&self.name), "").unwrap(),
                    1 => fs::remove_file(self.site.path(&self.name)).unwrap(),
                    _ => {
                        let rotated = self.fresh_name();
                        self.site.rename(&self.name, &rotated);
                    }
                }
                self.begin_log();
            }
            15 | 16 => {
                if self.is_hasty {
                    // A torn row may have been taken as finished, so a copy must not be ahead of its original.
                    self.write_up_to(self.log().len());
                }
                let number = self.random.random_range(0..self.logs.len());
                let (name, log) = (self.fresh_name(), &self.logs[number]);
                // A copy that ends in mid-line and never grows is, in time, rightly taken as it stands.
                let end = if self.random.random() || self.is_hasty {
                    log.len()
                } else {
                    self.random.random_range(self.beginnings[number]..=log.len())
                };
                self.site.write(&name, &log.as_bytes()[..end]);
            }
            _ => self.daemon = if self.daemon.take().is_some() { None } else { Some(self.site.start()) },
        }
        std::thread::sleep(Duration::from_micros(self.random.random_range(0..4000)));
    }
}

fn ends_as_a_clean_replay(kind: Kind) {
    let seeds = 0..std::env::var("GRAINWISE_SEEDS").map_or(4, |seeds| seeds.parse().unwrap());
    for (seed, is_hasty) in seeds.flat_map(|seed| [(seed, false), (seed, true)]) {
        println!("{kind:?}, seed {seed}, hasty: {is_hasty}");
        let mut world = World::new(kind, is_hasty, seed);
        (0..STEPS).for_each(|_| world.step());
        world.catch_up();
        let World { site, daemon, logs, bad_rows, .. } = world;
        drain(daemon.unwrap());
        logs.iter().enumerate().for_each(|(number, log)| drop(site.write(&format!("logs/{number}"), log)));
        site.ok("replay logs --skills skills.csv --skip-bad-rows --state clean");
        if is_hasty {
            // Items have learned from the torn rows, and only a rebuild unlearns that.
            site.ok("rebuild --state state");
        }
        assert_eq!(site.ok("export responses --state state"), site.ok("export responses --state clean"));
        assert_eq!(site.exports("state"), site.exports("clean"));
        let rejected: BTreeSet<_> = site
            .rejected()
            .into_iter()
            .filter(|(_, reason, _)| !reason.contains("--if-ambiguous"))
            .map(|(_, _, row)| row)
            .collect();
        // A bad row of several lines is reported once, as far as it had been written.
        let is_reported = |row: &String| rejected.iter().any(|kept| !kept.is_empty() && row.starts_with(kept));
        assert!(if is_hasty { bad_rows.iter().all(is_reported) } else { rejected == bad_rows }, "{rejected:?}");
    }
}

#[test]
fn untimed_rows_end_as_a_clean_replay() {
    ends_as_a_clean_replay(Kind::Untimed);
}

#[test]
fn timed_rows_end_as_a_clean_replay() {
    ends_as_a_clean_replay(Kind::Timed);
}

#[test]
fn quoted_rows_with_ids_end_as_a_clean_replay() {
    ends_as_a_clean_replay(Kind::WithIds);
}

#[test]
fn json_lines_end_as_a_clean_replay() {
    ends_as_a_clean_replay(Kind::JsonLines);
}
