//! Questions about an earlier date.

use grainwise::{Engine, Export, Focus, MasteryStatus, Time};

use crate::{MINUTE, START, engine_on, learners, mastery_at, practise, support, taught_course};

fn export_at(engine: &Engine, table: Export, at: Time) -> grainwise::Result<String> {
    let mut csv = Vec::new();
    engine.export_at(table, Some("s"), Some(at), &mut csv).map(|()| String::from_utf8(csv).unwrap())
}

#[test]
fn later_responses_are_left_out() {
    let engine = taught_course();
    engine.freeze(true).unwrap();
    practise(&engine, "s", "a0", "0100");
    let focus = Focus { within: None, at: Some(Time(START + 3 * MINUTE)) };
    let answers = || {
        let exports =
            [Export::Students, Export::Mastery].map(|table| export_at(&engine, table, focus.at.unwrap()).unwrap());
        let next = engine.next("s", &focus, &Default::default()).unwrap();
        (engine.student("s", focus.at).unwrap(), engine.class(&["s"], &focus).unwrap(), next, exports)
    };
    let then = answers();
    practise(&engine, "s", "a0", &"1".repeat(30));
    assert_eq!(answers(), then);
    let before = mastery_at(&engine, "s", "a0", Some(Time(START - 1)));
    assert_eq!((before.responses, before.status), (0, MasteryStatus::Unknown));
    assert!(export_at(&engine, Export::Responses, Time(START)).unwrap_err().is_bad_input());
}

#[test]
fn statuses_and_levels_are_those_that_were_given_then_although_items_are_better_known_now() {
    let simulation = learners(20, Default::default());
    let (engine, responses) = (engine_on(simulation.skills()), simulation.responses().collect::<Vec<_>>());
    let at = responses[responses.len() / 3].time;
    let (earlier, later) = responses.split_at(responses.partition_point(|response| response.time <= at));
    let said = |at| {
        let of_student = |student: String| {
            let skills = engine.mastery(&student, &Focus { within: None, at }).unwrap();
            let statuses: Vec<_> = skills.iter().map(|skill| (skill.status, skill.responses)).collect();
            (engine.student(&student, at).unwrap().level, statuses)
        };
        engine.students().into_iter().map(of_student).collect::<Vec<_>>()
    };
    engine.observe_all(earlier).unwrap();
    let then = said(None);
    engine.observe_all(later).unwrap();
    assert!(said(at) == then && said(None) != then);
}

#[test]
fn mastery_over_time_has_a_row_for_each_change_of_status() {
    let engine = taught_course();
    practise(&engine, "s", "b1", &("1".repeat(15) + &"0".repeat(10)));
    let csv = support::export(&engine, Export::MasteryHistory);
    let rows =
        csv.lines().map(|line| line.split(',').collect::<Vec<_>>()).filter(|row| row[0] == "s" && row[4] == "b1");
    let moves: Vec<_> = rows.map(|row| row[6]).collect();
    assert_eq!(moves, ["learning", "mastered", "learning", "struggling"]);
    assert!(csv.starts_with("student,responses,time,level,node,from,to,known,p,sequence,overridden\n"));
    assert!(csv.contains("\ns,3,2024-10-01T00:02:00Z,skill,b1,unknown,learning,0."), "{csv}");
}
