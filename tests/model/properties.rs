//! What holds for any history. Each case follows from its seed.

use grainwise::{Engine, ExamItem, Focus, Options, Preset, Response, Time};
use rand::{RngExt, SeedableRng, seq::IndexedRandom};
use rand_pcg::Pcg64Mcg;

use crate::{START, course, engine_on, support};

const STUDENTS: [&str; 4] = ["s0", "s1", "s2", "s3"];

/// Students from hopeless to perfect, with gaps from none to years, and some late responses.
fn history(seed: u64, length: usize) -> Vec<Response> {
    let (random, skills) = (&mut Pcg64Mcg::seed_from_u64(seed), course());
    let chances = STUDENTS.map(|_| *[0.0, 0.2, 0.5, 0.7, 0.9, 1.0].choose(random).unwrap());
    let mut time = START - 30 * 365 * Time::DAY;
    let response = |number: usize| {
        time += [0, 1_000, 60_000, 60_000, 3_600_000, Time::DAY, -Time::DAY].choose(random).unwrap();
        time += if random.random_ratio(1, 400) { 400 * Time::DAY } else { 0 };
        let student = random.random_range(0..STUDENTS.len());
        let item = if random.random_ratio(1, 20) { "untagged" } else { &skills.rows.choose(random).unwrap().item };
        Response::new(STUDENTS[student], item, random.random_bool(chances[student]))
            .at(Time(time))
            .with_id(number.to_string())
    };
    (0..length).map(response).collect()
}

fn after(responses: &[Response], preset: Preset) -> Engine {
    let engine = Engine::in_memory(&Options { preset: Some(preset), ..Options::with_skills(course()) }).unwrap();
    engine.observe_all(responses).unwrap();
    engine
}

/// Every query about a student, as JSON, in which a number that is not finite would be `null`.
fn every_answer(engine: &Engine, student: &str, at: Option<Time>) -> String {
    let focus = Focus { within: None, at };
    let exam = ["a0-1", "both-2", "unknown"].map(|item| ExamItem { item: item.into(), tags: Vec::new(), points: 2.0 });
    let answers = (
        engine.student(student, at).ok(),
        engine.mastery(student, &focus).unwrap(),
        engine.advice(student, &focus, 9).unwrap(),
        engine.rank(student, None, 0.7, &focus, 9).unwrap(),
        engine.next(student, &focus, &Default::default()).unwrap(),
        engine.due(&[student], &focus, 9).unwrap(),
        engine.blame(student, "both-1", &[], at).unwrap(),
        engine.forecast(&[student], &exam, at).unwrap(),
        engine.class(&[student], &focus).unwrap(),
    );
    let without = |json: String, optional| json.replace(&format!("\"{optional}\":null"), "");
    ["last_practised", "last_response", "due", "needed_for"]
        .into_iter()
        .fold(serde_json::to_string(&answers).unwrap(), without)
}

#[test]
fn a_right_answer_never_leaves_mastery_lower_than_a_wrong_one_would_have() {
    for seed in 0..400 {
        let mut responses = history(seed, 1 + seed as usize % 200 * 3);
        responses.sort_by_key(|response| response.time);
        let Response { student, item, .. } = responses.last().unwrap().clone();
        let preset = if seed % 5 == 0 { Preset::Paper } else { Preset::Default };
        let [right, wrong] = [true, false].map(|correct| {
            responses.last_mut().unwrap().correct = correct;
            after(&responses, preset).mastery(&student, &Focus::default()).unwrap()
        });
        let skills: Vec<_> =
            course().rows.into_iter().filter(|row| row.item == item).map(|row| row.nodes[1].clone()).collect();
        for (right, wrong) in right.iter().zip(&wrong).filter(|(skill, _)| skills.contains(&skill.node)) {
            assert!(right.p >= wrong.p && right.mastered >= wrong.mastered, "seed {seed}: {right:?} under {wrong:?}");
        }
    }
}

#[test]
fn progress_never_rises_on_a_wrong_answer_nor_falls_on_a_right_one() {
    for seed in 0..12 {
        let engine = engine_on(course());
        let mut responses = history(seed, 1_200);
        responses.sort_by_key(|response| response.time);
        for response in responses {
            let skills = || engine.mastery(&response.student, &Focus::default()).unwrap();
            let before = skills();
            engine.observe(&response).unwrap();
            for (before, after) in before.iter().zip(skills()) {
                let [low, high] = if response.correct { [before, &after] } else { [&after, before] };
                assert!([0.0, low.progress, high.progress, 1.0].is_sorted(), "seed {seed}: {before:?} to {after:?}");
                assert_eq!(after.progress == 1.0, after.mastered, "seed {seed}: {after:?}");
            }
        }
    }
}

#[test]
fn every_answer_stays_finite_and_inside_its_interval() {
    for seed in 0..24 {
        let engine = after(&history(seed, 3_000), [Preset::Default, Preset::Paper][seed as usize % 2]);
        for (student, at) in STUDENTS.into_iter().zip([None, Some(Time(0)), Some(Time(4_000_000_000_000)), None]) {
            let answers = every_answer(&engine, student, at);
            assert!(!answers.contains("null"), "seed {seed}: {answers}");
            for skill in engine.mastery(student, &Focus { within: None, at }).unwrap() {
                assert!([1e-4, skill.low, skill.p, skill.high, 0.9999].is_sorted(), "seed {seed}: {skill:?}");
            }
        }
        assert!(engine.parameters().rows.iter().all(|row| row.mean.abs() < 50.0 && row.variance > 0.0), "seed {seed}");
    }
}

#[test]
fn queries_change_nothing() {
    let responses = history(7, 300);
    let [asked, unasked] = [(); 2].map(|()| engine_on(course()));
    for (response, student) in responses.iter().zip(["s0", "nobody", "s2"].into_iter().cycle()) {
        every_answer(&asked, student, response.time);
        asked.observe(response).unwrap();
        unasked.observe(response).unwrap();
    }
    assert_eq!(support::exports(&asked), support::exports(&unasked));
}

#[test]
fn a_query_gives_what_the_response_is_then_scored_on() {
    let engine = engine_on(course());
    let mut responses = history(11, 500);
    responses.sort_by_key(|response| response.time);
    for response in responses {
        let asked = engine.predict(&response.student, &[&response.item], response.time).unwrap()[0].p_correct;
        assert_eq!(engine.observe(&response).unwrap().p_correct, Some(asked));
    }
}

#[test]
fn estimates_depend_neither_on_the_order_of_the_table_nor_on_its_unused_rows() {
    let (responses, mut skills) = (history(3, 1_000), course());
    skills.rows.extend(crate::table(&[], ["spare,z,z0", "other,z,z1"]).rows);
    skills.rows.reverse();
    let reordered = engine_on(skills);
    reordered.observe_all(&responses).unwrap();
    assert_eq!(support::exports(&reordered), support::exports(&after(&responses, Preset::Default)));
}
