//! Several courses in one daemon.

use serde_json::json;

use crate::{
    SKILLS, restart, serve, streak,
    support::{Folder, Running, eventually, files_holding},
};

const CONFIG: &str =
    "[courses.french]\nskills = 'french.csv'\nwatch = 'french-inbox'\n[courses.french.mastery]\nmastered_after = 4\n";

#[test]
fn each_course_has_its_own_skills_settings_inbox_and_students() {
    let folder = Folder::new();
    folder.write("skills.csv", SKILLS);
    folder.write("french.csv", "item,skill\nq1,verbs\nq2,verbs\n");
    folder.write("grainwise.toml", CONFIG);
    let daemon = restart(&folder);
    daemon.ok("POST /v1/responses", streak("s1", 4));
    daemon.ok("POST /courses/french/v1/responses", streak("s1", 4));
    folder.write("french-inbox/log.csv", "student,item,correct\ns2,q1,0\n");
    eventually("the inbox", || daemon.call("GET /courses/french/v1/students/s2", "").status == 200);
    daemon.wait_for_log("[french] \"s1\" skill \"verbs\"");
    daemon.kill();

    let daemon = restart(&folder);
    let tracked = |prefix: &str| daemon.ok(&format!("GET {prefix}/v1/students/s1"), "")["tracked"][0].take();
    let [add, verbs] = ["", "/courses/french"].map(tracked);
    assert_eq!([&add["status"], &verbs["node"], &verbs["status"]], ["learning", "verbs", "mastered"]);
    assert_eq!(
        ["/v1/students/s2", "/courses/latin/v1/status"].map(|path| daemon.call(&format!("GET {path}"), "").status),
        [404; 2]
    );
    assert_eq!(folder.json("status --course french --state state")["responses"], 5);
    assert!(daemon.call("GET /courses/french/", "").text.contains("verbs"));
    assert_eq!(daemon.call_with("GET /courses/french/v1/status", &[], "").status, 401);
}

#[test]
fn a_course_made_while_the_daemon_runs_is_served_kept_backed_up_and_erased_from() {
    let (folder, daemon) = serve("");
    daemon.ok("PUT /courses/latin", json!({"mastery": {"min_responses": 2}}));
    daemon.ok("PUT /courses/latin/v1/skills", SKILLS);
    folder.ok("courses add greek --skills skills.csv --state state");
    for course in ["latin", "greek"] {
        daemon.ok(&format!("POST /courses/{course}/v1/responses"), streak("leaver", 3));
        daemon.ok(&format!("POST /courses/{course}/v1/responses"), streak("stayer", 2));
    }
    assert_eq!(daemon.ok("DELETE /v1/students/leaver", "")["responses"], 6);
    folder.ok("backup --state state --out backup");
    daemon.kill();
    assert!(files_holding(&folder.path(""), "leaver").is_empty());
    let courses = restart(&folder).ok("GET /courses", "")["courses"].take();
    assert_eq!(courses, folder.json("courses --state backup"));
    assert_eq!(
        (&courses[0]["name"], &courses[1]["responses"], &courses[1]["items"]),
        (&json!("greek"), &json!(2), &json!(4))
    );
}

#[test]
fn a_replay_makes_its_course_and_inboxes_may_not_overlap() {
    let folder = Folder::new();
    folder.write("log.csv", "student,item,skill,correct\ns1,q1,verbs,1\n");
    folder.ok("replay log.csv --course french --state state");
    assert_eq!(
        ["", "--course french"]
            .map(|course| folder.json(&format!("status {course} --state state"))["responses"].take()),
        [0, 1]
    );
    assert!(folder.fails(2, "status --course frnech --state state").contains("there is no course \"frnech\""));
    folder.write("grainwise.toml", "[courses.french]\nwatch = 'inbox/french'\n");
    assert!(folder.fails(2, "run --state state --watch inbox --config grainwise.toml").contains("overlap"));
}

#[test]
fn idle_courses_close_their_estimates_and_lose_nothing_by_it() {
    let (folder, daemon) = serve("");
    let courses = ["a", "b", "c", "d", "e"];
    for course in courses {
        daemon.ok(&format!("PUT /courses/{course}"), "{}");
        daemon.ok(&format!("POST /courses/{course}/v1/responses"), streak("s1", 900));
    }
    let is_open = || {
        let files = std::fs::read_dir(format!("/proc/{}/fd", daemon.id())).unwrap().flatten();
        let mut paths = files.filter_map(|file| file.path().read_link().ok());
        paths.any(|path| path.starts_with(folder.path("state/courses")) && path.ends_with("db"))
    };
    let history = |daemon: &Running| daemon.ok("GET /courses/a/v1/students/s1/responses", "");
    let before = history(&daemon);
    eventually("a checkpoint", is_open);
    eventually("the closing", || !is_open());
    assert_eq!(history(&daemon), before);
    daemon.ok("POST /courses/b/v1/responses", streak("s2", 5));
    assert!(daemon.terminate().0.success());
    let daemon = folder.daemon("--state state --listen 0");
    assert_eq!((history(&daemon), &daemon.ok("GET /courses/b/v1/status", "")["responses"]), (before, &json!(905)));
    assert!(!daemon.log().contains("rebuilding"), "{}", daemon.log());
}
