//! The page over HTTP: finding things, errors, and what a class's token opens.

use serde_json::json;

use crate::{
    cells,
    support::{Answer, Folder, Running},
};

const STUDENTS: [&str; 5] = ["José Núñez", "Smith, John", "Smithers", "Łukasz", "a&b c/é"];

fn school() -> (Folder, Running) {
    let folder = Folder::new();
    folder.write("skills.csv", "item,unit,skill\nq1,Géométrie,angles\nq2,number,sums\n");
    let daemon = folder.daemon("--state state --skills skills.csv --listen 0");
    daemon
        .ok("POST /v1/responses", json!(STUDENTS.map(|name| json!({"student": name, "item": "q1", "correct": true}))));
    (folder, daemon)
}

fn main_of(answer: &Answer) -> &str {
    assert!(answer.headers["content-type"].to_str().unwrap().starts_with("text/html"), "{}", answer.text);
    assert!(answer.headers["content-security-policy"].to_str().unwrap().starts_with("default-src 'none'"));
    answer.text.split("<main>").nth(1).unwrap()
}

#[test]
fn search_forgives_case_accents_order_and_the_rest_of_a_name() {
    let (_folder, daemon) = school();
    for (text, found) in [
        ("jose", &["José Núñez"][..]),
        ("NU%C3%91", &["José Núñez"]),
        ("smith", &["Smithers", "Smith, John"]),
        ("john+smith", &["Smith, John"]),
        ("lukas", &["Łukasz"]),
        ("geom", &["Géométrie"]),
        ("Q2", &["q2"]),
        ("zzz", &["zzz"]),
    ] {
        assert_eq!(cells(main_of(&daemon.call(&format!("GET /?find={text}"), ""))), found);
    }
}

#[test]
fn a_typed_class_keeps_names_with_commas_and_passes_over_repeats_and_blanks() {
    let (_folder, daemon) = school();
    for query in ["Smith,+John,Smithers,Smithers,", "Smith,+John%0D%0ASmithers", "Smith,+John&students=Smithers"] {
        let answer = daemon.call(&format!("GET /?students={query}"), "");
        assert_eq!(cells(main_of(&answer)), ["Smith, John", "Smithers"], "{query}");
    }
}

#[test]
fn every_error_is_a_page_and_an_unknown_name_gets_its_near_matches() {
    let (_folder, daemon) = school();
    for (query, status, text) in [
        ("?student=jose", 404, "José Núñez"),
        ("?student=nobody", 404, "There is no student “nobody”"),
        ("?within=geo", 404, "Géométrie"),
        ("?class=9z&within=nowhere&student=nobody", 404, "There is no "),
        ("?skill=ANG", 404, "angles"),
        ("?item=q", 404, "q2"),
        ("?page=last", 400, "page"),
        ("?studnet=x", 400, "no query parameter"),
        ("courses/none/", 404, "no course"),
    ] {
        let answer = daemon.call(&format!("GET /{query}"), "");
        assert!(answer.status == status && main_of(&answer).contains(text), "{query}: {}", main_of(&answer));
    }
    let answer = daemon.call_with("GET /", &[], "");
    assert!(
        answer.status == 401
            && answer.headers.contains_key("www-authenticate")
            && main_of(&answer).contains("password")
    );
    assert!(daemon.call_with("GET /v1/status", &[("accept", "text/html")], "").json()["error"].is_string());
}

#[test]
fn every_link_leads_somewhere_and_a_class_is_led_to_its_own_students_alone() {
    let (_folder, daemon) = school();
    let class = daemon.ok("PUT /v1/classes/8b", json!({"students": &STUDENTS[3..]}));
    for (token, sees_all) in [(class["token"].as_str().unwrap(), false), (crate::support::READ_TOKEN, true)] {
        let call = |query: &str| {
            daemon.call_with(&format!("GET /?{query}"), &[("authorization", &format!("Bearer {token}"))], "")
        };
        let (mut queries, mut seen) = (["", "find=", "find=s"].map(String::from).to_vec(), String::new());
        let mut next = 0;
        while let Some(query) = queries.get(next).cloned() {
            let answer = call(&query);
            assert_eq!(answer.status, 200, "{query}");
            for link in
                answer.text.split("href=\"?").skip(1).map(|rest| rest.split('"').next().unwrap().replace("&#38;", "&"))
            {
                queries.extend((!queries.contains(&link)).then_some(link));
            }
            (next, seen) = (next + 1, seen + &answer.text);
        }
        assert!(seen.contains("<h1>Student a&#38;b c/é</h1>"));
        assert_eq!(["Smithers", "Health", "Suspect keys"].map(|text| seen.contains(text)), [sees_all; 3]);
        for query in
            ["view=content", "view=overview", "item=q1", "skill=angles", "student=Smithers", "students=Smith,+John"]
        {
            assert_eq!(call(query).status, if sees_all { 200 } else { 403 }, "{query}");
        }
    }
}
