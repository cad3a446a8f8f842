//! The daemon's threads, when their files change early or their work fails.

use std::{fs, net::TcpListener};

use grainwise::{Daemon, DaemonOptions, Engine, HttpServer, Options, Tokens};

use crate::{
    SKILLS, response, serve,
    support::{Folder, eventually},
};

#[test]
fn a_skills_edit_made_before_the_daemon_has_started_is_taken_in() {
    let (folder, engine) = (Folder::new(), Engine::in_memory(&Options::default()).unwrap());
    let path = folder.write("skills.csv", SKILLS);
    engine.reconfigure(&Options::with_skills(engine.reader().read_skills(&path).unwrap())).unwrap();
    folder.write("skills.csv", format!("{SKILLS}q5,shape,angles\n"));
    let daemon = Daemon::start(engine, DaemonOptions { skills: Some(path), ..Default::default() }).unwrap();
    eventually("the edit", || daemon.engine().skills().rows.len() == 5);
}

#[test]
fn a_skills_edit_whose_rebuild_failed_is_tried_again() {
    let (folder, daemon) = serve("");
    daemon.ok("POST /v1/responses", response("s1", "q4", true, 1));
    fs::create_dir(folder.path("state/journal.next")).unwrap();
    folder.write("skills.csv", SKILLS.replace("area", "angles"));
    daemon.wait_for_log("the last good one stays");
    fs::remove_dir(folder.path("state/journal.next")).unwrap();
    eventually("the second try", || daemon.ok("GET /v1/students/s1", "")["tracked"][0]["node"] == "angles");
}

/// An embedding program's logger runs on the daemon's threads, which lets a test make one of them panic.
struct PanicsOnTheInboxThread;

impl log::Log for PanicsOnTheInboxThread {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        assert!(!record.args().to_string().starts_with("the inbox is waiting"), "as the test intends");
    }

    fn flush(&self) {}
}

#[test]
fn a_panic_in_the_inbox_thread_fails_the_readiness_probe() {
    log::set_logger(&PanicsOnTheInboxThread).unwrap();
    log::set_max_level(log::LevelFilter::Error);
    let folder = Folder::new();
    let engine = Engine::open(folder.path("state"), &Options::default()).unwrap();
    let daemon =
        Daemon::start(engine, DaemonOptions { watch: Some(folder.path("inbox")), ..Default::default() }).unwrap();
    let (listener, tokens) = (TcpListener::bind("127.0.0.1:0").unwrap(), Tokens::new("write", "read").unwrap());
    let server = HttpServer::start(&daemon, listener, tokens, &Default::default()).unwrap();
    let agent: ureq::Agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
    let readiness = || agent.get(format!("http://{}/readyz", server.address())).call().unwrap().status();
    assert_eq!(readiness(), 200);

    fs::create_dir(folder.path("state/rejected.jsonl")).unwrap();
    folder.write("inbox/log.csv", "student,item,correct\ns1,q1,maybe\n");
    eventually("the probe to fail", || readiness() == 503);
    assert_eq!(daemon.engine().halted().unwrap(), "the inbox thread met a fault in grainwise");
}

#[test]
fn a_restart_keeps_a_table_sent_since_unless_the_file_has_changed() {
    let (folder, daemon) = serve("");
    daemon.ok("PUT /v1/skills", SKILLS.replace("area", "sent"));
    daemon.kill();
    let daemon = crate::restart(&folder);
    assert!(folder.ok("export skills --state state").contains("sent"));
    daemon.kill();
    folder.write("skills.csv", SKILLS.replace("area", "edited"));
    let _daemon = crate::restart(&folder);
    assert!(folder.ok("export skills --state state").contains("edited"));
}

#[test]
fn a_skills_file_that_is_cut_short_or_drops_most_items_is_taken_only_when_asked() {
    for cut in [&SKILLS[..SKILLS.len() - 17], "item,strand,skill\nq4,shape,area\nq9,shape,area\n"] {
        let (folder, daemon) = serve("");
        folder.write("skills.csv", cut);
        daemon.wait_for_log("may be cut short");
        daemon.kill();
        let _daemon = crate::restart(&folder);
        assert_eq!(folder.ok("export skills --state state").lines().count(), 5);
        folder.ok("rebuild --skills skills.csv --state state");
        assert_eq!(folder.ok("export skills --state state").lines().count(), cut.lines().count());
    }
}
