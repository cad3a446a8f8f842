//! How replicas begin: from the topic, from a backup, or from a state that had a past.

use super::*;
use crate::replicas::change_everything;

#[test]
fn the_first_daemons_settings_hold_from_the_partitions_beginning_for_all() {
    let cluster = cluster(1);
    let folder = &cluster.folder;
    folder.write("first.toml", "[input]\ncolumns = { student = 'who' }\n[courses.french]\nskills = 'skills.csv'\n");
    folder.write("second.toml", "[courses.german]\nskills = 'skills.csv'\n");
    let renamed = |n| response(n).to_string().replace("\"student\"", "\"who\"");
    for course in ["french", "german"] {
        cluster.enqueue(response(1).to_string().as_bytes(), None, &[("grainwise-course", course)]);
    }
    cluster.send((0..100).map(renamed));
    let a = cluster.replica("a", "--skills skills.csv --config first.toml");
    let b = cluster.replica("b", "--config second.toml");
    assert!(b.log().contains("began from other settings") && !a.log().contains("rebuil"));
    assert_identical(&cluster, &[("a", &a), ("b", &b)]);
    let courses = b.ok("GET /courses", "")["courses"].take();
    assert_eq!((count(&b), &courses[0]["responses"], &courses[1]["responses"]), (100, &json!(1), &json!(0)));
    assert_eq!(rejects(&cluster, "b"), rejects(&cluster, "a"));
}

#[test]
fn daemons_that_start_at_once_with_other_settings_end_identical() {
    let cluster = cluster(1);
    cluster.send((0..300).map(response));
    let flags = [("a", WITH_SKILLS), ("b", "--preset paper"), ("c", "--freeze")];
    let mut replicas = flags.map(|(state, flags)| (state, cluster.starting_replica(state, flags)));
    assert!(replicas.iter_mut().all(|(_, replica)| replica.wait_until_ready()));
    assert_identical(&cluster, &replicas.each_ref().map(|(state, replica)| (*state, replica)));
    assert_eq!(replicas[1].1.ok("GET /v1/status", "")["levels"].as_array().unwrap().len(), 3);
}

#[test]
fn a_skills_file_is_sent_when_it_changes_and_not_again_at_a_start() {
    let cluster = cluster(1);
    cluster.folder.write("old.csv", SKILLS);
    let (a, b) = (cluster.replica("a", WITH_SKILLS), cluster.replica("b", "--skills old.csv"));
    cluster.folder.write("skills.csv", format!("{SKILLS}q5,shape,angles\n"));
    b.wait_for_log("1 items added");
    let end = cluster.end(cluster::TOPIC, 0);
    drop((a, b));
    let b = cluster.replica("b", "--skills old.csv");
    assert_eq!((&b.ok("GET /v1/status", "")["items"], cluster.end(cluster::TOPIC, 0)), (&json!(5), end));
}

#[test]
fn a_backup_taken_under_load_becomes_a_replica_with_the_same_cursors_and_the_later_erasures() {
    let cluster = cluster(1);
    let folder = &cluster.folder;
    let (a, b) = (cluster.replica("a", WITH_SKILLS), cluster.replica("b", WITH_SKILLS));
    let (is_done, mut backups) = (std::sync::atomic::AtomicBool::new(false), 0);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(std::sync::atomic::Ordering::Relaxed) {
                folder.ok(&format!("backup --state a --out backup-{backups}"));
                backups += 1;
            }
        });
        change_everything(&cluster, [&a, &b]);
        is_done.store(true, std::sync::atomic::Ordering::Relaxed);
    });
    drop(a);
    std::fs::remove_dir_all(folder.path("a")).unwrap();
    for fifth in 0..5 {
        let state = format!("backup-{}", (backups - 1) * fifth / 4);
        assert_identical(&cluster, &[("b", &b), (&state, &cluster.replica(&state, WITH_SKILLS))]);
    }
}

#[test]
fn a_state_with_a_past_can_begin_a_history_and_others_then_need_its_backup() {
    let cluster = cluster(1);
    let folder = &cluster.folder;
    folder.write("past.jsonl", (0..100).map(|n| format!("{}\n", response(n))).collect::<String>());
    for state in ["a", "stranger"] {
        folder.ok(&format!("replay past.jsonl --skills skills.csv --state {state}"));
    }
    cluster.send((90..150).map(response));
    let a = cluster.replica("a", WITH_SKILLS);
    assert_eq!(count(&a), 150);
    for state in ["empty", "stranger"] {
        let (code, log) = cluster.failing_replica(state, WITH_SKILLS);
        assert!(code == Some(2) && log.contains("start from a backup of one of its replicas"), "{log}");
    }
    let untouched = folder.json("status --state stranger");
    assert_eq!((&untouched["responses"], untouched.get("replica")), (&json!(100), None));
    folder.ok("backup --state a --out b");
    cluster.send((150..200).map(response));
    assert_identical(&cluster, &[("a", &a), ("b", &cluster.replica("b", ""))]);

    folder.write("again.toml", "[kafka]\nhistory = 'again'\n");
    assert_eq!(count(&cluster.replica("other-history", "--skills skills.csv --config again.toml")), 110);
}
