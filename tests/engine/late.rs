//! Late responses take their place in time, and stray clocks leave no mark.

use grainwise::{Cursor, Engine, Export, Options, Response, Time};

use crate::{
    clean, counts, during_rewrite,
    support::{Folder, export, exports, simulated},
};

/// With the items held still, a student's estimates follow from their responses alone.
fn frozen(options: &Options, taught_by: &[Response]) -> Engine {
    let engine = Engine::in_memory(options).unwrap();
    engine.import_parameters(&clean(options, taught_by).parameters()).unwrap();
    engine.freeze(true).unwrap();
    engine
}

fn students(engine: &Engine) -> String {
    export(engine, Export::Students) + &export(engine, Export::Mastery)
}

#[test]
fn late_responses_leave_their_students_as_if_they_had_come_in_order() {
    let (options, responses) = simulated(5, 120);
    let [in_order, swapped, one_by_one] = [(); 3].map(|()| frozen(&options, &responses));
    in_order.observe_all(&responses).unwrap();
    responses.chunks(300).rev().for_each(|half| drop(swapped.observe_all(half).unwrap()));
    let told: Vec<_> =
        responses.chunks(7).rev().flatten().flat_map(|late| one_by_one.observe(late).unwrap().changes).collect();
    assert_eq!(students(&swapped), students(&in_order));
    assert_eq!(students(&one_by_one), students(&in_order));
    assert_eq!(told, one_by_one.changes(Cursor::default(), usize::MAX).unwrap().changes);
    let name = &responses[0].student;
    assert_eq!(swapped.responses(name).unwrap(), in_order.responses(name).unwrap());
}

#[test]
fn a_rebuild_goes_in_time_order_and_keeps_corrections_made_meanwhile() {
    let (folder, (options, mut responses)) = (Folder::new(), simulated(40, 1500));
    responses.dedup_by_key(|response| response.time);
    let engine = Engine::open(folder.path("state"), &options).unwrap();
    [2, 0, 3, 1].iter().for_each(|&part| {
        drop(engine.observe_all(responses.chunks(responses.len() / 4 + 1).nth(part).unwrap()).unwrap())
    });
    engine.rebuild(&options).unwrap();
    assert!(exports(&engine) == exports(&clean(&options, &responses)));

    let early = Response::new(&responses[5].student, "early", true).at(Time(1_600_000_000_000));
    engine.observe(&early).unwrap();
    let voided = &responses[5];
    let void = || {
        // Once the new estimates exist, the journal has been sorted.
        crate::support::eventually("new estimates", || folder.path("state/estimates").read_dir().unwrap().count() > 1);
        assert!(engine.void(&voided.student, voided.id.as_ref().unwrap()).unwrap());
    };
    during_rewrite(&engine, || drop(engine.rebuild(&options).unwrap()), void);
    let past = engine.responses(&voided.student).unwrap();
    assert_eq!(past.iter().filter(|past| past.voided).map(|past| &past.id).collect::<Vec<_>>(), [&voided.id]);
}

#[test]
fn a_stream_of_late_responses_relearns_a_long_history_only_now_and_then() {
    let response = |n: i64| {
        Response::new("s", format!("q{}", n % 9), n % 3 > 0).with_skill("k").at(Time(1_700_000_000_000 + n * 1000))
    };
    let (history, late): (Vec<_>, Vec<_>) = ((0..20_000).map(response).collect(), (-6..0).map(response).collect());
    let options = Options { levels: vec!["skill".into()], ..Options::default() };
    let [engine, in_order] = [(); 2].map(|()| frozen(&options, &history[..50]));
    engine.observe_all(&history).unwrap();
    let is_in_order = |count: usize| {
        engine.observe(&late[count]).unwrap();
        in_order.observe_all(&[&late[..=count], &history[..]].concat()).unwrap();
        in_order.rebuild(&Options::default()).unwrap();
        students(&engine) == students(&in_order)
    };
    assert_eq!((0..6).map(is_in_order).collect::<Vec<_>>(), [true, false, false, false, false, true]);
}

#[test]
fn a_time_from_a_clock_that_was_never_set_counts_as_no_time_passing() {
    let rows = "s,q1,1,2025-01-02T10:00:00Z,k\ns,q2,0,2025-02-02T10:00:00Z,k\ns,q3,1,2025-03-02T10:00:00Z,k\n";
    let after = |first: &str| {
        let engine = Engine::in_memory(&Options::default()).unwrap();
        counts(&engine, &format!("student,item,correct,time,skill\ns,q0,1,{first},k\n{rows}"));
        engine
    };
    let (stray, sound) = (after("1970-01-01T00:00:07Z"), after("2025-01-02T10:00:00Z"));
    assert_eq!(stray.student("s", None).unwrap(), sound.student("s", None).unwrap());
    stray.observe(&Response::new("s", "q4", true).at(Time(0))).unwrap();
    assert_eq!(stray.student("s", None).unwrap().last_response, "2025-03-02T10:00:00Z".parse().ok());
    assert_eq!(stray.responses("s").unwrap().last().unwrap().item, "q4");
}
