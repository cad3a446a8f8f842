//! What the order and the timing of practice do to predictions.

use grainwise::{Engine, Response, Time};

use crate::{MINUTE, START, course, engine_on, replayed, simulation};

fn chance(engine: &Engine, student: &str, item: &str, at: Option<Time>) -> f32 {
    engine.predict(student, &[item], at).unwrap()[0].p_correct
}

#[test]
fn a_prediction_is_the_same_however_long_its_own_answer_takes() {
    let simulation = simulation(10, 150, 0.0);
    let engine = replayed(&simulation);
    let last = simulation.responses().last().unwrap();
    let after =
        |seconds: i64| chance(&engine, &last.student, &last.item, last.time.map(|time| Time(time.0 + seconds * 1000)));
    assert_eq!([2, 40, 590].map(after), [after(0); 3]);
    assert_ne!(after(24 * 3600), after(0));
}

#[test]
fn an_item_is_expected_to_go_as_it_has_after_the_same_item_or_skill() {
    for (helps, hinders, others) in [("a0-0", "a0-1", ["a0-0", "a0-1"]), ("a1-0", "a2-0", ["a1-5", "a2-5"])] {
        let engine = engine_on(course());
        for number in 0..200 {
            let (student, is_helped) = (format!("c{number}"), number % 2 == 0);
            let first = Response::new(&student, if is_helped { helps } else { hinders }, number % 4 < 2);
            engine.observe_all(&[first, Response::new(&student, "b0-0", is_helped)]).unwrap();
        }
        let [helped, hindered] = others.map(|first| {
            engine.observe(&Response::new(first, first, true)).unwrap();
            chance(&engine, first, "b0-0", None)
        });
        assert!(helped > hindered + 0.3, "{helped} after {helps}, {hindered} after {hinders}");
    }
}

#[test]
fn hurried_students_are_expected_to_fail_where_such_students_have() {
    let engine = engine_on(course());
    let practise = |student: &str, gap: i64, is_right: &dyn Fn(i64) -> bool| {
        let response = |n| Response::new(student, format!("a0-{}", n % 10), is_right(n)).at(Time(START + n * gap));
        engine.observe_all(&(0..20).map(response).collect::<Vec<_>>()).unwrap();
    };
    for number in 0..30 {
        practise(&format!("hurried{number}"), 2000, &|n| n < 5 && n % 2 == 0);
        practise(&format!("careful{number}"), MINUTE, &|n| n >= 5 || n % 2 == 0);
    }
    engine.freeze(true).unwrap();
    let [hurried, careful] = [2000, MINUTE].map(|gap| {
        practise(&gap.to_string(), gap, &|n| n % 2 == 0);
        chance(&engine, &gap.to_string(), "b0-0", None)
    });
    assert!(careful > hurried + 0.2, "{careful} against {hurried}");
}
