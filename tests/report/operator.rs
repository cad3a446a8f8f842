//! Health, what was left out, and the model's figures.

use grainwise::{Options, Response, report::PageView};
use serde_json::json;

use crate::{
    engine_with, rows, shown,
    support::{Folder, Running, eventually, files_holding, simulated},
    under,
};

fn health(daemon: &Running) -> String {
    let html = daemon.call("GET /", "").text;
    let first = html.split("<section").nth(1).unwrap();
    assert!(first.starts_with(" id=\"health\""));
    first.into()
}

#[test]
fn what_was_rejected_skipped_or_untagged_is_named_with_its_reason_and_outlasts_a_restart() {
    let (folder, arguments) = (Folder::new(), "--state state --watch inbox --listen 0");
    let daemon = folder.daemon(arguments);
    assert!(health(&daemon).contains("All is well") && health(&daemon).contains("Put one in the inbox"));
    let bad: String = (0..5).map(|n| format!("s{n},q1,maybe,1\n")).collect();
    folder.write("inbox/a.csv", format!("student,item,correct,attempt\n{}{bad}s1,q2,1,2\n", "s1,q1,1,1\n".repeat(20)));
    folder.write("inbox/b.csv", "who,what\n1,2\n");
    daemon.ok("POST /v1/responses", json!([{"student": "s9", "item": "q1", "correct": "secret"}]));
    eventually("both files", || health(&daemon).contains("the whole file") && health(&daemon).contains("Skipped<"));
    daemon.terminate();
    let daemon = folder.daemon(arguments);
    eventually("the alarm", || health(&daemon).contains("class=\"alarm\">In the inbox"));
    for html in [health(&daemon), folder.ok("report --state state")] {
        let rejected = rows(&html, "Rejected from the inbox");
        let [whole, some] = ["b.csv", "a.csv"].map(|file| rejected.iter().find(|row| row[0].ends_with(file)).unwrap());
        assert_eq!((rejected.len(), whole[1], &some[1..3]), (2, "the whole file", &["5", "22"][..]));
        assert!(some[3].contains("maybe") && whole[3].contains("student"), "{rejected:?}");
        let mut omitted: Vec<_> = rows(&html, "Skipped or refused").iter().map(|row| [row[0], row[1]]).collect();
        omitted.sort();
        assert_eq!(omitted, [["Refused", "1"], ["Skipped", "1"]]);
        assert_eq!(rows(&html, "Untagged items"), [["q1", "20"]]);
    }
    assert!(files_holding(&folder.path("state"), "secret").is_empty());

    for file in ["inbox/b.csv", "state/rejected.jsonl"] {
        std::fs::remove_file(folder.path(file)).unwrap();
    }
    eventually("the all clear", || !health(&daemon).contains("b.csv"));
}

#[test]
fn an_erased_student_leaves_the_list_of_rejects() {
    let folder = Folder::new();
    let daemon = folder.daemon("--state state --watch inbox --listen 0");
    folder.write("inbox/a.csv", "student,item,correct,id\nleaver,q1,1,a\nother,q1,1,a\n");
    folder.write("inbox/b.csv", "student,item,correct,id\nleaver,q1,0,a\n");
    eventually("the conflict", || health(&daemon).contains("leaver"));
    daemon.ok("DELETE /v1/students/leaver", "");
    assert!(!daemon.call("GET /", "").text.contains("leaver"));
}

#[test]
fn a_lost_inbox_a_broken_skills_file_and_a_freeze_show_until_they_are_mended() {
    let folder = Folder::new();
    folder.write("skills.csv", "item,skill\nq1,sums\n");
    let daemon = folder.daemon("--state state --watch inbox --skills skills.csv --listen 0");
    std::fs::remove_dir(folder.path("inbox")).unwrap();
    folder.write("skills.csv", "nonsense\n");
    folder.ok("freeze --state state");
    eventually("all three", || {
        ["is gone", "skills file was not taken in", "frozen"].iter().all(|text| health(&daemon).contains(text))
    });
    assert!(daemon.call("GET /?view=class", "").text.contains("Some new answers are not being taken in"));
    std::fs::create_dir(folder.path("inbox")).unwrap();
    folder.write("skills.csv", "item,skill\nq1,sums\n");
    folder.ok("freeze --release --state state");
    eventually("the all clear", || health(&daemon).contains("All is well"));
}

#[test]
fn levels_have_the_margins_that_replay_gives() {
    let folder = Folder::new();
    folder.ok("simulate --students 40 --responses 200 --out .");
    let replay = folder.json("replay events.csv --skills skills.csv --state state");
    let html = folder.ok("report --state state");
    assert_eq!(rows(&html, "Levels").len(), 4);
    for (row, level) in rows(&html, "Levels").iter().zip(replay["evaluation"]["fixed"].as_array().unwrap()) {
        let [low, high] = [0, 1].map(|end| level["loss_over_blend_interval"][end].as_f64().unwrap());
        assert_eq!(row[4], format!("{:+.4} ± {:.4}", low.midpoint(high), (high - low) / 2.0));
    }
}

#[test]
fn students_are_counted_by_date_whatever_the_order_of_the_files() {
    let (options, mut responses) = simulated(40, 200);
    // The last area's upper edge is everybody.
    let everybody = |responses: &[Response]| -> Vec<[f64; 2]> {
        let html = shown(&engine_with(&options, responses), |page| page.view = Some(PageView::Overview));
        let path = under(&html, "<bdi>Students per level</bdi>")
            .split("area c3\" d=\"M")
            .nth(1)
            .unwrap()
            .split('"')
            .next()
            .unwrap();
        let point = |text: &str| {
            text.trim_end_matches("h0")
                .split(' ')
                .map(|number| number.parse().unwrap())
                .collect::<Vec<_>>()
                .try_into()
                .unwrap()
        };
        path.split('L').map(point).collect()
    };
    let halfway = |edge: Vec<[f64; 2]>| edge.into_iter().find(|point| point[0] > 200.0).unwrap()[1];
    let together = halfway(everybody(&responses));
    responses.sort_by_key(|response| response.student.as_str() > "s020");
    assert_eq!(halfway(everybody(&responses)), together);
}

#[test]
fn an_empty_state_and_a_single_response_give_pages_with_no_broken_figure() {
    let engine = engine_with(&Options::default(), &[]);
    let empty = shown(&engine, |_| {});
    assert!(empty.contains("grainwise replay"));
    engine.observe(&Response::new("s", "q", true)).unwrap();
    let student = shown(&engine, |page| page.student = Some("s".into()));
    assert!(student.contains("1 answer in all"));
    for html in [empty, student, shown(&engine, |_| {}), shown(&engine, |page| page.item = Some("q".into()))] {
        assert!(!html.contains("NaN") && !html.contains("inf"));
    }
}
