//! A class's token reads its own students, and nothing of any other.

use serde_json::{Value, json};

use crate::{
    SKILLS, serve, streak,
    support::{Answer, Running, eventually},
};

/// The routes that a class may use. Any other must refuse it, so a new one fails the walk until it is listed here.
const SCOPED: [&str; 13] = [
    "GET /",
    "GET /v1/changes",
    "GET /v1/classes",
    "GET /v1/classes/{name}",
    "GET /v1/students",
    "GET /v1/students/{student}",
    "GET /v1/students/{student}/responses",
    "POST /v1/blame",
    "POST /v1/due",
    "POST /v1/forecast",
    "POST /v1/mastery",
    "POST /v1/next",
    "POST /v1/predict",
];
/// These say the same to everybody.
const IMPERSONAL: [&str; 4] = ["GET /healthz", "GET /openapi.json", "GET /readyz", "GET /xapi/about"];

fn call_as(daemon: &Running, token: &str, request: &str, body: impl ToString) -> Answer {
    daemon.call_with(request, &[("authorization", &format!("Bearer {token}"))], &body.to_string())
}

/// A page says when it was made.
fn without_clock(text: &str) -> String {
    text.split_once("<time")
        .map_or(text.into(), |(before, rest)| format!("{before}{}", rest.split_once("</time>").unwrap().1))
}

fn class(daemon: &Running, path: &str, students: &[&str]) -> String {
    daemon.ok(&format!("PUT {path}"), json!({"students": students}))["token"].as_str().unwrap().into()
}

/// Every way that the document shows of naming a student or a class to a route, each as a request and its body.
fn probes(route: &str, operation: &Value, [student, class]: [&str; 2]) -> Vec<(String, String)> {
    let filled = [("{student}", student), ("{name}", class), ("{id}", "e1"), ("{node}", "add"), ("{item}", "q1")];
    let request = filled.iter().fold(route.to_owned(), |request, (place, name)| request.replace(place, name));
    let parameters = operation["parameters"].as_array().into_iter().flatten().filter(|one| one["in"] == "query");
    let queries =
        parameters.flat_map(|one| [student, class].map(|name| format!("?{}={name}", one["name"].as_str().unwrap())));
    let mixed = [
        format!("?student=own&students={student}"),
        format!("?student={student}&class=ours"),
        format!("?students=own,{student}"),
    ];
    let mut probes: Vec<_> =
        queries.chain(mixed).chain([String::new()]).map(|query| (format!("{request}{query}"), String::new())).collect();
    if let Some(example) = operation["requestBody"]["content"]["application/json"].get("example") {
        let whos =
            [json!({}), json!({"student": student}), json!({"students": ["own", student]}), json!({"class": class})];
        probes.push((request.clone(), example.to_string().replace("s-17", student)));
        probes.extend(whos.map(|mut body| {
            body["items"] = json!(["q1"]);
            (request.clone(), body.to_string())
        }));
    }
    probes
}

#[test]
fn no_route_tells_a_class_anything_of_another_student() {
    let (folder, daemon) = serve("");
    folder.write("inbox/bad.csv", "student,item,correct\nstranger,q1,maybe\n");
    daemon.wait_for_log("maybe");
    for (student, length) in [("own", 20), ("stranger", 30), ("stranger-before", 5), ("stranger-erased", 9)] {
        daemon.ok("POST /v1/responses", streak(student, length));
    }
    daemon.ok("POST /v1/merge", json!({"from": "stranger-before", "into": "stranger"}));
    daemon.ok("DELETE /v1/students/stranger-erased", "");
    let (token, other_token) =
        (class(&daemon, "/v1/classes/ours", &["own"]), class(&daemon, "/v1/classes/strangers", &["stranger"]));
    let (document, before) = (daemon.ok("GET /openapi.json", ""), folder.exports("state"));
    let operations = document["paths"].as_object().unwrap().iter().flat_map(|(path, methods)| {
        methods
            .as_object()
            .unwrap()
            .iter()
            .map(move |(method, operation)| (format!("{} {path}", method.to_uppercase()), operation))
    });
    let ask = |route: &str, operation, names: [&str; 2]| -> Vec<(u16, String)> {
        let call = |(request, body): (String, String)| call_as(&daemon, &token, &request, body);
        probes(route, operation, names)
            .into_iter()
            .map(call)
            .map(|answer| (answer.status, without_clock(&answer.text)))
            .collect()
    };
    let mut seen = Vec::new();
    for (route, operation) in operations {
        let [own, other, nobody] = [["own", "ours"], ["stranger", "strangers"], ["strangeq", "strangeqs"]]
            .map(|names| ask(&route, operation, names));
        for (_, text) in own.iter().chain(&nobody) {
            assert!(!text.contains("stranger") && !text.contains(&other_token), "{route}: {text}");
        }
        // A refusal may repeat what was asked.
        let other: Vec<_> =
            other.into_iter().map(|(status, text)| (status, text.replace("stranger", "strangeq"))).collect();
        assert!(other == nobody, "{route} tells a student who exists from one who does not");
        let answered: Vec<_> = own.iter().filter(|(status, _)| *status < 300).collect();
        if SCOPED.contains(&&*route) {
            assert!(answered.iter().any(|(_, text)| text.contains("own")), "{route}: {own:?}");
        } else {
            assert!(answered.is_empty() || IMPERSONAL.contains(&&*route), "{route} is not scoped");
        }
        seen.push((route, operation, own));
    }
    assert!(folder.exports("state") == before && seen.len() > SCOPED.len() + IMPERSONAL.len() + 20);

    // With the items held still, nothing that others do may show, but for how far the feed has come.
    folder.ok("freeze --state state");
    daemon.ok("POST /v1/responses", streak("stranger-new", 40));
    daemon.ok("PUT /v1/students/stranger/overrides/area", json!({"status": "mastered"}));
    daemon.ok("DELETE /v1/students/stranger/responses/e3", "");
    let without_cursor = |(_, text): &(u16, String)| text.split("\"cursor\"").next().unwrap().to_owned();
    for (route, operation, own) in seen {
        let again = ask(&route, operation, ["own", "ours"]);
        assert!(
            again.iter().map(without_cursor).eq(own.iter().map(without_cursor)),
            "{route} changed with other students"
        );
    }
}

#[test]
fn a_token_can_be_replaced_or_revoked_even_while_it_waits_and_holds_in_its_own_course_alone() {
    let (_folder, daemon) = serve("");
    let first = class(&daemon, "/v1/classes/8b", &["own"]);
    daemon.ok("PUT /courses/french", "");
    class(&daemon, "/courses/french/v1/classes/8b", &["own"]);
    let status =
        |token: &str, prefix: &str| call_as(&daemon, token, &format!("GET {prefix}/v1/students/own"), "").status;
    assert_eq!(["", "/courses/french", "/courses/none"].map(|prefix| status(&first, prefix)), [200, 401, 401]);
    let second = daemon.ok("POST /v1/classes/8b/token", "")["token"].as_str().unwrap().to_owned();
    assert_eq!([&first, &second].map(|token| status(token, "")), [401, 200]);
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| call_as(&daemon, &second, "GET /v1/changes?wait=60", ""));
        daemon.ok("DELETE /v1/classes/8b/token", "");
        daemon.ok("POST /v1/responses", streak("own", 20));
        assert!([401, 403].contains(&waiting.join().unwrap().status));
    });
}

#[test]
fn classes_are_loaded_from_a_students_table_and_named_in_queries() {
    let (folder, daemon) = serve("");
    ["s1", "s2", "s3"].into_iter().for_each(|student| drop(daemon.ok("POST /v1/responses", streak(student, 20))));
    folder.write("students.csv", "Student ID,Class,gender\ns1,8a,f\ns2,8b; choir,m\ns3,8b,f\ns4,,m\n");
    let loaded = folder.json("classes load students.csv --state state");
    assert_eq!(
        (&loaded[1]["name"], &loaded[1]["students"], &loaded[2]["name"]),
        (&json!("8b"), &json!(["s2", "s3"]), &json!("choir"))
    );
    let grid = daemon.ok("POST /v1/mastery", json!({"class": "8b"}));
    assert_eq!(call_as(&daemon, loaded[1]["token"].as_str().unwrap(), "POST /v1/mastery", "{}").json(), grid);
    assert_eq!(folder.json("class --class 8b --state state"), grid);
    assert_eq!(grid["students"].as_array().unwrap().len(), 2);
    assert_eq!(
        folder.json("students --class 8b --limit 1 --state state"),
        daemon.ok("GET /v1/students?class=8b&limit=1", "")
    );
    assert_eq!(folder.json("changes --class 8a --state state"), daemon.ok("GET /v1/changes?student=s1", ""));
    assert_eq!(daemon.call("POST /v1/mastery", json!({"class": "9z"})).status, 404);

    daemon.ok("DELETE /v1/students/s2?wait=false", "");
    assert_eq!(daemon.ok("GET /v1/classes/8b", "")["students"], json!(["s3"]));
    eventually("the erasure's end", || daemon.ok("GET /v1/status", "")["unfinished_erasures"] == 0);
    let feed = daemon.ok("GET /v1/changes?class=choir", "");
    assert_eq!((&feed["changes"][0]["kind"], &feed["changes"][1]), (&json!("erased"), &Value::Null));
    assert_eq!(daemon.call("PUT /v1/skills?dryrun=true", SKILLS).status, 400);
}

#[test]
fn an_unknown_query_parameter_is_refused_by_name() {
    let (_folder, daemon) = serve("");
    for request in
        ["GET /v1/changes?studnet=s1", "GET /v1/status?studnet=s1", "POST /v1/next?studnet=s1", "GET /?studnet"]
    {
        let answer = daemon.call(request, "");
        assert!(answer.status == 400 && answer.text.contains("studnet"), "{request}: {}", answer.text);
    }
}
