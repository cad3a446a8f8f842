//! What teachers decide, over HTTP and on the command line.

use serde_json::json;

use crate::{
    SKILLS, restart, serve, streak,
    support::{Folder, eventually},
};

#[test]
fn acknowledged_decisions_survive_kill_9_and_a_rebuild() {
    let (folder, daemon) = serve("");
    daemon.ok("POST /v1/responses", streak("guest", 20));
    daemon.ok("POST /v1/students/guest/reset", json!({"within": "number"}));
    for node in ["halve", "area"] {
        daemon.ok(&format!("PUT /v1/students/guest/overrides/{node}"), json!({"status": "mastered"}));
    }
    daemon.ok("DELETE /v1/students/guest/overrides/halve", "");
    assert_eq!(daemon.ok("POST /v1/merge", json!({"from": "guest", "into": "s1"}))["moved"], 20);
    daemon.kill();
    let daemon = restart(&folder);
    for _ in 0..2 {
        let next = daemon.ok("POST /v1/next", json!({"student": "s1"}))["students"][0].take();
        assert_eq!(
            (&next["mastered"], &next["overridden"], &next["remaining"]),
            (&json!(["area"]), &json!(["area"]), &json!(2))
        );
        assert_eq!(daemon.ok("GET /v1/students/guest", "")["responses"], 20);
        folder.ok("rebuild --state state");
    }
    let refused = daemon.call("PUT /v1/students/s1/overrides/area", json!({"status": "struggling"}));
    assert!(refused.status == 400 && refused.text.contains("`mastered` or `learning`"), "{}", refused.text);
}

#[test]
fn an_inbox_file_goes_on_growing_across_a_merge() {
    let (folder, daemon) = serve("");
    let count = || daemon.ok("GET /v1/status", "")["responses"].as_u64().unwrap();
    let rows = "student,item,correct\nguest,q1,1\ns1,q2,0\nguest,q3,1\n";
    folder.write("inbox/log.csv", rows);
    eventually("the first rows", || count() == 3);
    daemon.ok("POST /v1/merge", json!({"from": "guest", "into": "s1"}));
    folder.write("inbox/log.csv", format!("{rows}guest,q1,1\ns2,q4,0\n"));
    eventually("the later rows", || daemon.call("GET /v1/students/s2", "").status == 200);
    assert_eq!((count(), &daemon.ok("GET /v1/students/s1", "")["responses"]), (5, &json!(4)));
}

#[test]
fn the_commands_say_what_they_did() {
    let folder = Folder::new();
    folder.write("skills.csv", SKILLS);
    folder.write("log.csv", "student,item,correct\nguest,q1,1\nguest,q2,1\nguest,q1,1\nguest,q2,1\ns1,q4,0\n");
    folder.ok("replay log.csv --skills skills.csv --state state");
    for (command, said) in [
        ("merge guest s1", "s1 gained 4 responses"),
        ("next s1 --placement", "placement goes on: after 5 items"),
        ("next s1 --placement=5", "placement has asked enough"),
        ("place s1", "excused 1 skills: add"),
        ("override s1 area mastered", "mastered (override)"),
        ("show s1", "mastered (override)"),
        ("class", "M"),
        ("override s1 area --release", "s1 has 0 overrides"),
        ("reset s1 --within number", "s1 starts afresh on number"),
        ("changes", "\"guest\" is merged into \"s1\""),
        ("classes set 8b s1 s2", "class-"),
        ("classes revoke 8b", "ended"),
        ("classes", "s1, s2"),
        ("report --class 8b", "s2"),
    ] {
        let printed = folder.ok(&format!("{command} --state state"));
        assert!(printed.contains(said), "{command}: {printed}");
    }
    assert!(folder.fails(2, "reset nobody --within number --state state").contains("nobody"));
}
