//! One true history, delivered in any mix of ways: the count is exact, or a file is refused with its cause.
//! Without ids or times, chance can make new rows look old or old ones new, so there the share of errors is bounded.
//! `GRAINWISE_SEEDS` sets how many histories are tried.

use std::{collections::BTreeSet, ops::Range};

use grainwise::{Ambiguity, Engine, Options, Outcome, Response, Time, Verdict};
use rand::{
    RngExt, SeedableRng,
    seq::{IndexedRandom, SliceRandom},
};
use rand_pcg::Pcg64;

use crate::{is_ambiguous, replay_as};

/// 2025-03-01T00:00:00Z.
const START: i64 = 1_740_787_200_000;
const DAYS: i64 = 8;

type Spelling = fn(Time) -> String;

struct World {
    random: Pcg64,
    /// In time order, each with its place as its id.
    truth: Vec<Response>,
    engine: Engine,
    delivered: BTreeSet<usize>,
    files: u32,
    refusals: u32,
}

impl World {
    /// Students sit down on most days, and meet the same items again, often at once.
    fn new(seed: u64) -> Self {
        let mut random = Pcg64::seed_from_u64(seed);
        let (students, items) = (random.random_range(4..25), *[3, 10, 60, 1000].choose(&mut random).unwrap());
        let (longest, mut truth) = (random.random_range(2..25), Vec::new());
        for student in 0..students {
            let (chance, mut item) = (random.random_range(0.4..0.95), 0);
            for day in 0..DAYS {
                let mut time = START + day * Time::DAY + random.random_range(0..Time::DAY - 7_200_000);
                for _ in 0..random.random_range(0..longest) {
                    time += random.random_range(2000..120_000);
                    item = if random.random_bool(0.2) { item } else { random.random_range(0..items) };
                    truth.push(
                        Response::new(format!("s{student}"), format!("q{item}"), random.random_bool(chance))
                            .at(Time(time)),
                    );
                }
            }
        }
        truth.sort_by_key(|response| response.time);
        let truth =
            truth.into_iter().enumerate().map(|(place, response)| response.with_id(place.to_string())).collect();
        let engine = Engine::in_memory(&Options::default()).unwrap();
        Self { random, truth, engine, delivered: BTreeSet::new(), files: 0, refusals: 0 }
    }

    fn places(&self, days: Range<i64>) -> Vec<usize> {
        let is_within = |place: &usize| days.contains(&((self.truth[*place].time.unwrap().0 - START) / Time::DAY));
        (0..self.truth.len()).filter(is_within).collect()
    }

    fn post(&mut self, places: &[usize]) {
        let has_ids = self.random.random_bool(0.5);
        let response =
            |&place: &usize| Response { id: has_ids.then(|| place.to_string()), ..self.truth[place].clone() };
        let request: Vec<_> = places.iter().map(response).collect();
        for _ in 0..self.random.random_range(1..3) {
            let verdicts = self.engine.observe_all(&request).unwrap();
            // A response may be taken for one with a coarser time and the other outcome. Its sender is told.
            let is_taken = |(_, verdict): &(_, &Verdict)| verdict.status != Outcome::Conflict;
            self.delivered.extend(places.iter().zip(&verdicts).filter(is_taken).map(|(place, _)| place));
        }
    }

    /// Delivers an export, at times with a bad row first and then mended.
    fn export(&mut self, name: &str, mut places: Vec<usize>, time: Spelling, has_ids: bool) {
        if self.random.random_bool(0.5) {
            places.sort_by_key(|&place| &self.truth[place].student);
        }
        let spoiled = places.choose(&mut self.random).copied().filter(|_| self.random.random_bool(0.3));
        for spoiled in spoiled.map(Some).into_iter().chain([None]) {
            let row = |&place: &usize| {
                let Response { student, item, correct, time: given, .. } = &self.truth[place];
                let (correct, id) = (
                    if Some(place) == spoiled { "maybe" } else { ["0", "1"][usize::from(*correct)] },
                    place.to_string(),
                );
                format!("{student},{item},{correct},{},{}\n", time(given.unwrap()), if has_ids { &id } else { "" })
            };
            let csv = "student,item,correct,time,id\n".to_owned() + &places.iter().map(row).collect::<String>();
            self.files += 1;
            match replay_as(&self.engine, name, &csv, Ambiguity::Refuse) {
                Ok(_) => self.delivered.extend(places.iter().filter(|&&place| Some(place) != spoiled)),
                refusal => {
                    assert!(is_ambiguous(refusal));
                    self.refusals += 1;
                }
            }
        }
    }

    fn is_exact(&self) -> bool {
        let content = |student: &str, item: &str, correct: bool| format!("{student} {item} {correct}");
        let mut stored = Vec::new();
        for student in self.engine.students() {
            stored.extend(
                self.engine.responses(&student).unwrap().iter().map(|past| content(&student, &past.item, past.correct)),
            );
        }
        let delivered = self.delivered.iter().map(|&place| &self.truth[place]);
        let mut expected: Vec<_> =
            delivered.map(|response| content(&response.student, &response.item, response.correct)).collect();
        stored.sort();
        expected.sort();
        stored == expected
    }
}

/// A tutor's exports either cut their times or round them.
const TIMES: [[Spelling; 4]; 2] = [
    [
        |time| (time.0 / 1000).to_string(),
        |time| time.to_string(),
        |time| format!("{:.16}Z", time.to_string()),
        |time| format!("{:.10}", time.to_string()),
    ],
    [
        |time| ((time.0 + 500) / 1000).to_string(),
        |time| time.to_string(),
        |time| time.0.to_string(),
        |time| format!("{:.10}", time.to_string()),
    ],
];

/// Allows so many percent of the files to be refused, and of the histories to be miscounted.
fn for_each_history(most_refused: u32, most_wrong: usize, deliver: fn(&mut World)) {
    let (mut files, mut refusals, mut wrong) = (0, 0, Vec::new());
    let seeds = std::env::var("GRAINWISE_SEEDS").map_or(150, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        let mut world = World::new(seed);
        deliver(&mut world);
        let excess = world.engine.status().responses as i64 - world.delivered.len() as i64;
        wrong.extend((!world.is_exact()).then_some((seed, excess)));
        (files, refusals) = (files + world.files, refusals + world.refusals);
    }
    println!("{refusals} of {files} files refused; seeds that were miscounted, with the excess: {wrong:?}");
    assert!(refusals * 100 <= files * most_refused && wrong.len() * 100 <= most_wrong * seeds as usize);
}

#[test]
fn live_posts_retries_and_timed_exports_in_any_mix_count_exactly() {
    for_each_history(1, 0, |world| {
        let times = TIMES.choose(&mut world.random).unwrap();
        for step in 0..10 {
            let first = world.random.random_range(0..DAYS);
            let days = first..first + world.random.random_range(1..5);
            let mut places = world.places(days);
            if world.random.random_bool(0.4) {
                places.shuffle(&mut world.random);
                places[..places.len() / 2]
                    .chunks(world.random.random_range(1..20))
                    .for_each(|request| world.post(request));
            } else {
                let (time, has_ids) = (*times.choose(&mut world.random).unwrap(), world.random.random_bool(0.3));
                world.export(&format!("{step}.csv"), places, time, has_ids);
            }
            if world.random.random_bool(0.1) {
                world.engine.rebuild(&Options::default()).unwrap();
            }
        }
        world.export("all.csv", world.places(0..DAYS), times[0], false);
    });
}

/// Nightly exports of the last so many days, with no ids or times, under one name or dated ones, until one is refused.
fn nightly(world: &mut World, days: i64) {
    let is_dated = world.random.random_bool(0.5);
    for night in 1..=DAYS {
        let name = if is_dated { format!("{night}.csv") } else { "export.csv".into() };
        world.export(&name, world.places(night - days..night), |_| String::new(), false);
        if world.refusals > 0 {
            return;
        }
    }
}

#[test]
fn cumulative_exports_without_times_are_seldom_refused_and_hardly_ever_miscounted() {
    for_each_history(5, 1, |world| nightly(world, DAYS));
}

#[test]
fn rolling_exports_without_times_are_seldom_refused_and_hardly_ever_miscounted() {
    for_each_history(20, 2, |world| nightly(world, 4));
}

#[test]
fn daily_files_without_times_are_seldom_refused_and_hardly_ever_miscounted() {
    for_each_history(10, 1, |world| nightly(world, 1));
}

#[test]
fn live_posts_and_then_exports_without_times_are_seldom_refused_and_hardly_ever_miscounted() {
    for_each_history(25, 2, |world| {
        for night in 1..=DAYS {
            world.places(night - 1..night).chunks(5).for_each(|request| world.post(request));
            let days = *[1, 3, DAYS].choose(&mut world.random).unwrap();
            world.export(&format!("{night}.csv"), world.places(night - days..night), |_| String::new(), false);
        }
    });
}
