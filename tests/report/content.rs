//! What the page says.

use grainwise::{
    Engine, Error, Options, Response,
    report::{PageOptions, page},
};
use serde_json::json;

use crate::support::{Folder, simulated};

/// The part of a page from a heading to the next.
fn under<'a>(html: &'a str, heading: &str) -> &'a str {
    let (_, rest) = html.split_once(&format!("<h3>{heading}</h3>")).unwrap_or_else(|| panic!("no {heading:?}"));
    rest.split("<h3>").next().unwrap()
}

/// Twelve students on two skills. Everybody finds `ratios` hard, s00 fails `sums` too, and one item is miskeyed.
fn small_class() -> Engine {
    let engine = Engine::in_memory(&Options::default()).unwrap();
    let mut responses = Vec::new();
    for turn in 0..24 {
        for number in 0..12 {
            let answer =
                |item: &str, skill, correct| Response::new(format!("s{number:02}"), item, correct).with_skill(skill);
            responses.push(answer(&format!("sum-{turn}"), "sums", number > 0 && (number > 5 || turn % 8 > 0)));
            responses.push(answer(&format!("ratio-{}", turn % 4), "ratios", number > 5 && turn % 4 == 0));
            responses.extend((turn == 0).then(|| answer("miskeyed", "sums", number <= 5)));
        }
    }
    engine.observe_all(&responses).unwrap();
    engine
}

#[test]
fn a_small_state_shows_its_class_with_who_needs_help_and_what_to_reteach() {
    let html = page(&small_class(), &PageOptions::default()).unwrap();
    let first_in_need = under(&html, "Who needs help").split("<li>").nth(1).unwrap();
    assert!(first_in_need.contains("s00") && first_in_need.contains("sums"), "{first_in_need}");
    let reteach = under(&html, "What to reteach");
    assert!(reteach.contains("ratios") && !reteach.contains("sums"), "{reteach}");
    let grid = under(&html, "Progress on each skill");
    assert_eq!(grid.matches("<td class=").count(), 12 * 2);
    assert!(grid.contains("Struggling: 1 of 25 right") && grid.contains("Mastered: 24 of 25 right"));
    assert!(!html.contains("?student="));
}

#[test]
fn the_hardest_and_the_miskeyed_items_head_their_lists() {
    let html = page(&small_class(), &PageOptions::default()).unwrap();
    let first = |heading| under(&html, heading).split("<td>").nth(1).unwrap();
    assert_eq!([first("Hardest items"), first("Least informative items")], ["ratio-1</td>", "miskeyed</td>"]);
}

#[test]
fn a_class_shows_its_own_students_only_and_those_yet_to_answer() {
    let options = PageOptions { class: Some(vec!["s07".into(), "newcomer".into()]), ..PageOptions::default() };
    let html = page(&small_class(), &options).unwrap();
    let grid = under(&html, "Progress on each skill");
    assert!(
        grid.contains("s07") && grid.contains("newcomer") && grid.contains("no answers yet") && !grid.contains("s00")
    );
}

#[test]
fn a_student_is_behind_only_where_the_others_do_better() {
    let engine = small_class();
    let of = |student: &str| page(&engine, &PageOptions { student: Some(student.into()), ..PageOptions::default() });
    assert!(under(&of("s00").unwrap(), "Where they are behind").contains("<td>sums</td><td>1 of 25</td>"));
    assert!(!under(&of("s09").unwrap(), "Where they are behind").contains("<td>"));
    assert!(matches!(of("nobody"), Err(Error::NotFound(_))));
}

#[test]
fn each_switch_is_marked_on_the_students_chart() {
    let (options, responses) = simulated(6, 400);
    let engine = Engine::in_memory(&options).unwrap();
    engine.observe_all(&responses).unwrap();
    let marks = |student| {
        let html = page(&engine, &PageOptions { student: Some(student), ..PageOptions::default() }).unwrap();
        under(&html, "Fit of each level").matches("class=\"guide\"").count() as u64
    };
    assert!(engine.status().switches > 0);
    assert_eq!(engine.students().into_iter().map(marks).sum::<u64>(), engine.status().switches);
}

#[test]
fn a_page_for_a_class_names_no_other_student() {
    let (options, responses) = simulated(6, 400);
    let engine = Engine::in_memory(&options).unwrap();
    engine.observe_all(&responses).unwrap();
    let [everyone, class] = [None, Some(vec!["s001".into()])]
        .map(|class| page(&engine, &PageOptions { class, ..PageOptions::default() }).unwrap());
    assert!(under(&everyone, "Latest switches").replace("s001", "").contains("s00"));
    assert!(!class.replace("s001", "").contains(">s00"));
}

#[test]
fn an_empty_state_and_a_single_response_give_pages_with_no_broken_figure() {
    let engine = Engine::in_memory(&Options::default()).unwrap();
    let empty = page(&engine, &PageOptions::default()).unwrap();
    engine.observe(&Response::new("s", "q", true)).unwrap();
    let options = PageOptions { student: Some("s".into()), class: Some(vec!["s".into()]), ..PageOptions::default() };
    for html in [empty, page(&engine, &options).unwrap()] {
        assert!(html.contains("Overview") && !html.contains("NaN") && !html.replace("informative", "").contains("inf"));
    }
}

#[test]
fn the_page_does_not_grow_with_the_students() {
    let size = |students| {
        let (options, responses) = simulated(students, 10);
        let engine = Engine::in_memory(&options).unwrap();
        engine.observe_all(&responses).unwrap();
        [None, Some(engine.students())]
            .map(|class| page(&engine, &PageOptions { class, ..PageOptions::default() }).unwrap().len())
    };
    for (fewer, more) in size(500).into_iter().zip(size(5_000)) {
        assert!(more < fewer + fewer / 4 && more < 2 << 20, "{fewer} bytes grew to {more}");
    }
}

#[test]
fn the_daemon_serves_the_page_with_its_live_figures_and_links_that_lead_to_students() {
    let folder = Folder::new();
    let daemon = folder.daemon("--state state --listen 0");
    daemon
        .ok("POST /v1/responses", json!([{"student": "a&b c/é", "skill": "sums", "correct": true}, {"student": "x"}]));
    let home = daemon.call("GET /", "");
    assert!(home.headers["content-type"].to_str().unwrap().starts_with("text/html"));
    assert!(home.text.contains("<b>1</b> rejects") && home.text.contains("backlog"));
    let link = home.text.split("href=\"?").nth(1).unwrap().split('"').next().unwrap();
    assert!(daemon.call(&format!("GET /?{link}"), "").text.contains("<h2>Student <bdi>a&#38;b c/é</bdi>"));
    assert_eq!(daemon.call("GET /?student=nobody", "").status, 404);
    assert_eq!(daemon.call_with("GET /", &[], "").status, 401);
    assert!(folder.ok("report --state state").contains("sums"));
}
