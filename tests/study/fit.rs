//! `grainwise fit` on awkward data, and from every source.

use serde_json::Value;

use crate::{
    results::{assert_near, fixtures, has_note, list, number, records},
    support::Folder,
};

/// 2025-01-01T00:00:00Z.
const NEW_YEAR: u64 = 1_735_689_600;

fn reference() -> Folder {
    fixtures("study/reference")
}

fn named<'a>(fit: &'a Value, kind: &str, name: &str) -> &'a Value {
    list(&fit[format!("{kind}s")]).iter().find(|one| one[kind] == name).unwrap()
}

fn assert_finite_and_converged(fit: &Value) {
    assert_eq!(fit["converged"], true);
    for one in list(&fit["skills"]).iter().chain(list(&fit["students"])) {
        assert!(
            ["intercept", "intercept_se", "slope", "slope_se"].iter().all(|term| number(&one[term]).abs() < 1e4),
            "{one}"
        );
    }
    assert!(number(&fit["log_likelihood"]) <= 0.0 && number(&fit["correlation"]).abs() <= 1.0);
}

#[test]
fn skills_and_students_with_no_finite_estimate_are_flagged_and_the_rest_is_unharmed() {
    let folder = reference();
    let mut log = folder.read("long.csv") + &format!("s001,once,{NEW_YEAR},1\n");
    for n in 1..=20 {
        let time = NEW_YEAR + n * 86_400;
        log += &format!("s{n:03},failed,{time},0\ns{n:03},sudden,{time},{}\nperfect,q1,{time},1\n", u8::from(n > 10));
        log += &format!("s{n:03},brief,{},{}\n", NEW_YEAR + n, n % 2);
    }
    let skills = ["once", "failed", "sudden", "brief"].map(|skill| format!("{skill},algebra,{skill}\n")).concat();
    folder.write("odd.csv", log);
    folder.write("more.csv", folder.read("skills.csv") + &skills);

    let (fit, plain) = (folder.json("fit odd.csv --skills more.csv"), folder.json("fit long.csv --skills skills.csv"));
    assert_finite_and_converged(&fit);
    for (skill, flag) in
        [("once", "barely_seen"), ("failed", "separated"), ("sudden", "separated"), ("brief", "one_sitting")]
    {
        assert_eq!(named(&fit, "skill", skill)["flag"], flag);
    }
    assert_eq!(named(&fit, "student", "perfect")["flag"], "always_right");
    assert!(has_note(&fit, "Flagged skills: 4 of 10"));
    assert_eq!(named(&fit, "skill", "k2")["flag"], Value::Null);
    assert_near(number(&named(&fit, "skill", "k2")["slope"]), number(&named(&plain, "skill", "k2")["slope"]), 0.02);
}

#[test]
fn the_smallest_logs_give_a_finite_singular_fit() {
    let each_once: String = (0..300).map(|n| format!("s{n},k{},{}\n", n % 3, u8::from(n % 7 < 4))).collect();
    for rows in ["a,k,1\n", "a,k,1\na,k,0\n", "a,k,1\nb,k,1\na,k,1\n", &each_once] {
        let folder = Folder::new();
        folder.write("log.csv", format!("student,skill,correct\n{rows}"));
        let fit = folder.json("fit log.csv");
        assert_finite_and_converged(&fit);
        assert!(fit["singular"] == true && has_note(&fit, "singular"), "{rows}");
    }
}

#[test]
fn students_who_never_vary_are_flagged_as_a_runaway_spread() {
    let folder = reference();
    let rows: String = (0..200).map(|n| format!("s{},k,{}\n", n % 20, n % 2)).collect();
    folder.write("log.csv", format!("student,skill,correct\n{rows}"));
    let fit = folder.json("fit log.csv");
    assert_finite_and_converged(&fit);
    assert!(fit["runaway"] == true && has_note(&fit, "run away"));
    assert_eq!(folder.json("fit long.csv")["runaway"], false);
}

#[test]
fn a_log_without_times_is_fitted_on_practice_count_and_says_so() {
    let folder = reference();
    let (mut untimed, mut timed) =
        (String::from("student,item,correct\n"), String::from("student,item,time,correct\n"));
    for (index, row) in records(&folder, "long.csv").iter().enumerate() {
        let (student, item, correct) = (&row["student"], &row["item"], &row["correct"]);
        untimed += &format!("{student},{item},{correct}\n");
        // Each student has 60 rows, and here 100 responses take a month.
        timed += &format!("{student},{item},{},{correct}\n", NEW_YEAR + index as u64 % 60 * 25_920);
    }
    folder.write("untimed.csv", untimed);
    folder.write("timed.csv", timed);
    let fit = folder.json("fit untimed.csv --skills skills.csv --level strand");
    let same = folder.json("fit timed.csv --skills skills.csv --level strand --year-start 2025-01-01");
    assert_near(number(&fit["skills"][1]["slope"]), number(&same["skills"][1]["slope"]), 1e-4);
    assert_eq!(fit["clock"]["unit"], "hundred_responses");
    assert!(folder.ok("fit untimed.csv --skills skills.csv").contains("practice count stands in for months"));
}

#[test]
fn the_start_of_the_year_moves_intercepts_and_nothing_else() {
    let folder = reference();
    let [default, later] = ["", " --year-start 2024-10-01"].map(|flag| folder.json(&format!("fit long.csv{flag}")));
    assert_eq!(default["clock"]["since"], "2024-09-01T00:00:00Z");
    assert_near(number(&later["log_likelihood"]), number(&default["log_likelihood"]), 1e-5);
    let a_month_on = number(&default["skills"][0]["intercept"]) + number(&default["skills"][0]["slope"]);
    assert_near(number(&later["skills"][0]["intercept"]), a_month_on, 1e-4);
}

#[test]
fn one_file_overlapping_files_and_a_state_give_the_same_fit() {
    let folder = reference();
    let log = folder.read("long.csv");
    folder.write("start.csv", log.lines().take(1_000).map(|line| format!("{line}\n")).collect::<String>());
    folder.ok("replay long.csv --skills skills.csv --state state");
    let plain = folder.json("fit long.csv --skills skills.csv");
    for source in ["start.csv long.csv --skills skills.csv", "--state state"] {
        let fit = folder.json(&format!("fit {source}"));
        assert_eq!(fit["responses"], 2_400);
        assert_near(number(&fit["log_likelihood"]), number(&plain["log_likelihood"]), 1e-6);
    }
    folder.ok("erase s001 --state state");
    let fit = folder.json("fit --state state");
    assert_eq!((&fit["responses"], &fit["students"][0]["student"]), (&2_340.into(), &"s002".into()));
}

#[test]
fn the_papers_rules_credit_scaffolds_and_blame_the_weakest_skill() {
    let folder = Folder::new();
    folder.write("skills.csv", "item,skill,scaffold_of\nboth,add,\nboth,carry,\na,add,\nc,carry,\nstep,carry,both\n");
    folder.write("log.csv", "student,item,correct\ns,a,1\ns,c,0\ns,both,0\ns,step,0\ns,both,1\ns,loose,1\n");
    let counts = |flags: &str| {
        let fit = folder.json(&format!("fit log.csv --skills skills.csv{flags}"));
        let counts = |skill| ["right", "points"].map(|count| named(&fit, "skill", skill)[count].as_u64().unwrap());
        ["add", "carry", "(untagged)"].map(counts)
    };
    assert_eq!(counts(""), [[2, 3], [1, 4], [1, 1]]);
    assert_eq!(counts(" --credit-blame"), [[2, 2], [1, 4], [1, 1]]);
    assert_eq!(counts(" --scaffold-compensation"), [[2, 3], [2, 5], [1, 1]]);
    assert_eq!(counts(" --preset paper"), [[2, 2], [2, 5], [1, 1]]);
}

#[test]
fn standard_errors_do_not_depend_on_the_order_of_many_skills() {
    let row =
        |n: u64| format!("s{},k{},{},{}\n", n % 31, n % 70, NEW_YEAR + n * 5_000, u8::from(n * n % 101 < 30 + n % 31));
    let rows: Vec<String> = (0..2_100).map(row).collect();
    let table =
        |skills: Vec<u64>| skills.iter().fold("item,skill\n".to_owned(), |table, n| table + &format!("k{n},k{n}\n"));
    let folder = Folder::new();
    folder.write("skills.csv", table((0..70).collect()));
    folder.write("log.csv", format!("student,item,time,correct\n{}", rows.concat()));
    // Skills are numbered as the first student meets them, so renaming that student reorders the Hessian.
    folder.write("renamed.csv", folder.read("log.csv").replace("s0,", "z,"));
    let [one, other] = ["log", "renamed"].map(|log| folder.json(&format!("fit {log}.csv --skills skills.csv")));
    assert_eq!(list(&one["skills"]).len(), 70);
    for (one, other) in list(&one["skills"]).iter().zip(list(&other["skills"])) {
        assert_near(number(&one["intercept_se"]) / number(&other["intercept_se"]), 1.0, 1e-4);
    }
}

#[test]
fn past_five_thousand_skills_standard_errors_are_approximate_and_it_says_so() {
    let folder = reference();
    let rare: String = (0..5_000).map(|n| format!("s001,rare{n},{NEW_YEAR},{}\n", n % 2)).collect();
    folder.write("wide.csv", (folder.read("long.csv") + &rare).replacen("item", "skill", 1));
    let (wide, exact) = (folder.json("fit wide.csv"), folder.json("fit long.csv --skills skills.csv"));
    assert_finite_and_converged(&wide);
    assert!(has_note(&wide, "approximate") && !has_note(&exact, "approximate"));
    let errors = [named(&wide, "skill", "q1"), named(&exact, "skill", "k1")].map(|skill| number(&skill["slope_se"]));
    assert_near(errors[0] / errors[1], 1.0, 0.2);
}

#[test]
fn names_stay_text_on_the_terminal_and_in_spreadsheets() {
    let folder = Folder::new();
    folder.write("log.csv", "student,skill,correct\n=1+1,@sum\u{1b}[2J,1\n");
    assert!(!folder.ok("fit log.csv --out fitted").contains('\u{1b}'));
    assert!(!records(&folder, "fitted/student_effects.csv")[0]["student"].starts_with('='));
    assert!(!records(&folder, "fitted/skill_effects.csv")[0]["skill"].starts_with('@'));
}

#[test]
fn bad_requests_name_the_cause_and_the_remedy() {
    let folder = reference();
    folder.write("empty.csv", "student,item,correct\n");
    folder.write("bad.csv", "student,item,correct\ns,q1,1\ns,q1,maybe\n");
    for (line, words) in [
        ("fit long.csv --skills skills.csv --level topic", "the levels are overall, strand, skill"),
        ("fit empty.csv", "no responses"),
        ("fit bad.csv", "bad.csv:3"),
        ("fit", "--state"),
        ("fit --state state --skills skills.csv", "its own skills"),
    ] {
        assert!(folder.fails(2, line).contains(words), "{line}");
    }
    assert_eq!(folder.json("fit bad.csv --skip-bad-rows")["responses"], 1);
}
