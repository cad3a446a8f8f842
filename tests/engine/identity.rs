//! Each live response counts once.

use grainwise::{Engine, Options, Outcome::*, Response, Time};

use crate::support::{Folder, exports};

fn statuses(engine: &Engine, responses: &[Response]) -> Vec<grainwise::Outcome> {
    engine.observe_all(responses).unwrap().iter().map(|verdict| verdict.status).collect()
}

fn engine() -> Engine {
    Engine::in_memory(&Options::default()).unwrap()
}

const NOON: Time = Time(1_700_000_000_000);

#[test]
fn a_batch_that_repeats_an_earlier_one_applies_only_what_is_new() {
    let (engine, [first, second]) = (engine(), ["e1", "e2"].map(|id| Response::new("s1", "q1", true).with_id(id)));
    assert_eq!(statuses(&engine, std::slice::from_ref(&first)), [Applied]);
    assert_eq!(statuses(&engine, &[first, second.clone(), second]), [Duplicate, Applied, Duplicate]);
    assert_eq!(engine.status().responses, 2);
}

#[test]
fn a_known_id_with_other_content_is_a_conflict_that_changes_nothing() {
    let engine = engine();
    engine.observe(&Response::new("s1", "q1", true).with_id("e1").at(NOON)).unwrap();
    let before = exports(&engine);
    for other in [
        Response::new("s1", "q1", false).at(NOON),
        Response::new("s1", "q2", true).at(NOON),
        Response::new("s1", "q1", true).at(Time(NOON.0 + 1)),
    ] {
        let verdict = engine.observe(&other.with_id("e1")).unwrap();
        assert_eq!(verdict.status, Conflict);
        assert!(verdict.reason.unwrap().contains("\"e1\""));
    }
    assert_eq!(exports(&engine), before);
    assert_eq!(statuses(&engine, &[Response::new("s2", "q1", false).with_id("e1")]), [Applied]);
}

#[test]
fn identical_timed_responses_are_told_apart_by_their_place_in_the_request() {
    let (engine, response) = (engine(), Response::new("s1", "q1", true).at(NOON));
    assert_eq!(statuses(&engine, &vec![response.clone(); 2]), [Applied, Applied]);
    assert_eq!(statuses(&engine, &vec![response; 3]), [Duplicate, Duplicate, Applied]);
}

#[test]
fn a_response_with_neither_id_nor_time_is_always_applied() {
    let (engine, response) = (engine(), [Response::new("s1", "q1", true)]);
    assert_eq!([statuses(&engine, &response), statuses(&engine, &response)], [[Applied], [Applied]]);
    assert!(engine.responses("s1").unwrap().iter().all(|past| past.time.is_some()));
}

#[test]
fn only_a_first_attempt_counts_and_a_hinted_one_is_wrong() {
    let engine = engine();
    let attempts = [1, 2, 3].map(|attempt| Response { attempt, hinted: true, ..Response::new("s1", "q1", true) });
    assert_eq!(statuses(&engine, &attempts), [Applied, Skipped, Skipped]);
    assert_eq!(engine.responses("s1").unwrap().iter().map(|past| past.correct).collect::<Vec<_>>(), [false]);
}

#[test]
fn a_bad_response_is_rejected_with_its_cause_and_stops_no_other() {
    let next_year = Time(Time::now().0 + 365 * Time::DAY);
    let verdicts = engine()
        .observe_all(&[
            Response::new("", "q1", true),
            Response::new("s1", "q1", true).at(next_year),
            Response::new("s".repeat(2000), "q1", true),
            Response::new("s1", "q1", true),
        ])
        .unwrap();
    for (verdict, cause) in verdicts.iter().zip(["`student` is empty", "in the future", "limit of 1024"]) {
        assert_eq!(verdict.status, Rejected);
        assert!(verdict.reason.as_ref().unwrap().contains(cause), "{verdict:?}");
    }
    assert_eq!(verdicts[3].status, Applied);
}

#[test]
fn duplicates_are_known_after_eviction_and_a_restart_however_long_the_history() {
    let (folder, mut options) = (Folder::new(), Options::default());
    options.store.cache_mb = 0.0;
    let response = |n: i64| {
        let response = Response::new("s1", format!("q{}", n % 7), n % 3 == 0).at(Time(NOON.0 + n));
        if n % 2 == 0 { response.with_id(format!("e{n}")) } else { response }
    };
    let responses: Vec<Response> = (0..5000).map(response).collect();
    let engine = Engine::open(folder.path("state"), &options).unwrap();
    responses.chunks(700).for_each(|chunk| assert!(statuses(&engine, chunk).iter().all(|&status| status == Applied)));
    drop(engine);
    let engine = Engine::open(folder.path("state"), &options).unwrap();
    assert!(statuses(&engine, &responses).iter().all(|&status| status == Duplicate));
    assert_eq!(engine.responses("s1").unwrap().len(), 5000);
}

#[test]
fn a_query_about_a_new_student_stores_nothing() {
    let engine = engine();
    engine.observe(&Response::new("s1", "q1", true).with_skill("add")).unwrap();
    let before = (exports(&engine), engine.status());
    let prediction = &engine.predict("nobody", &["q1", "never-seen"], None).unwrap()[0];
    assert!(prediction.high - prediction.low > 0.3);
    assert!(engine.student("nobody", None).unwrap_err().is_bad_input());
    assert_eq!((exports(&engine), engine.status()), before);
}

#[test]
fn a_response_to_an_untagged_item_counts_at_overall_and_is_reported() {
    let engine = engine();
    engine.observe_all(&[Response::new("s1", "q1", true).with_skill("add"), Response::new("s1", "q2", true)]).unwrap();
    let status = engine.status();
    assert_eq!((status.responses, status.untagged, engine.levels()), (2, 1, vec!["overall".into(), "skill".into()]));
}

#[test]
fn names_from_the_library_are_tidied_as_a_files_are() {
    let engine = engine();
    engine.observe(&Response::new("Zoe\u{308} ", " q1", true).with_id("a").with_skill("add\u{a0}up")).unwrap();
    assert_eq!(crate::counts(&engine, "student,item,correct,id,skill\nZo\u{eb},q1,1,a,add up\n"), (0, 1));
    assert_eq!((engine.students(), engine.status().levels[1].nodes), (vec!["Zo\u{eb}".to_owned()], 1));
    assert_eq!(statuses(&engine, &[Response::new(" ", "q1", true)]), [Rejected]);
}

#[test]
fn an_untidy_name_that_a_state_holds_stays_that_students_even_after_erasure() {
    let engine = engine();
    crate::counts(
        &engine,
        "student,item,time,correct,id,scaffold_of,applied_order\ns1 ,q1,2024-01-01T10:00:00Z,1,a,,1\n",
    );
    let retry = Response::new("s1 ", "q1", true).with_id("a");
    assert_eq!(statuses(&engine, &[retry.clone(), retry.clone().with_id("b")]), [Duplicate, Applied]);
    assert_eq!(engine.students(), ["s1 "]);
    engine.erase(&["s1 "]).unwrap();
    assert_eq!(statuses(&engine, &[retry]), [Skipped]);
}
