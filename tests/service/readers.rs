//! Commands that only read leave a state exactly as it is.

use std::{
    fs,
    io::Read,
    os::unix::fs::{MetadataExt, chown},
    process::Stdio,
};

use crate::{
    serve, streak,
    support::{Folder, files_under},
};

/// Any write, change of mode or new file changes this.
fn traces(folder: &Folder) -> Vec<String> {
    let entries = walkdir::WalkDir::new(folder.path("state")).sort_by_file_name().into_iter().flatten();
    let trace = |entry: walkdir::DirEntry| {
        let facts = entry.path().symlink_metadata().unwrap();
        format!("{:?} {} {} {}", entry.path(), facts.len(), facts.ctime(), facts.ctime_nsec())
    };
    entries.map(trace).collect()
}

#[test]
fn reading_writes_nothing_even_after_a_kill_or_without_estimates() {
    let (folder, daemon) = serve("");
    daemon.ok("POST /v1/responses", streak("s1", 30));
    folder.ok("backup --state state --out earlier");
    daemon.ok("POST /v1/responses", streak("s2", 30));
    let expected = folder.exports("state");
    daemon.kill();
    folder.write("state/journal", [fs::read(folder.path("state/journal")).unwrap(), b"torn".into()].concat());
    fs::create_dir(folder.path("scratch")).unwrap();
    for copy in ["first", "second"] {
        let (before, backup) = (traces(&folder), format!("backup --out {copy}"));
        for command in [
            "status",
            "show s1",
            "check",
            "due",
            "report --out page.html",
            "erase s1 --dry-run",
            "rebuild --dry-run",
            &backup,
        ] {
            let output = folder
                .command(&format!("{command} --state state"))
                .env("TMPDIR", folder.path("scratch"))
                .output()
                .unwrap();
            assert!(output.status.success(), "{command}: {}", String::from_utf8_lossy(&output.stderr));
        }
        assert!(folder.exports("state") == expected && folder.exports(copy) == expected);
        assert_eq!(traces(&folder), before);
        assert_eq!(folder.path("scratch").read_dir().unwrap().count(), 0);
        let _ = fs::remove_dir_all(folder.path("state/estimates"));
    }
}

#[test]
fn an_export_that_nobody_reads_keeps_no_daemon_from_starting_and_ends_as_it_began() {
    let folder = Folder::new();
    folder.ok("simulate --students 50 --responses 300 --out simulated");
    folder.ok("replay simulated/events.csv --skills simulated/skills.csv --state state");
    let expected = folder.ok("export mastery --state state");
    let mut export = folder.command("export mastery --state state").stdout(Stdio::piped()).spawn().unwrap();
    let (mut first, mut rest) = ([0], String::new());
    export.stdout.as_mut().unwrap().read_exact(&mut first).unwrap();
    let _daemon = folder.daemon("--state state");
    folder.ok("erase s001 --state state");
    export.stdout.as_mut().unwrap().read_to_string(&mut rest).unwrap();
    assert!(export.wait().unwrap().success() && rest == expected[1..]);
}

#[test]
fn what_root_writes_is_given_to_the_states_owner() {
    let folder = Folder::new();
    folder.write("log.csv", "student,item,correct\ns1,q1,1\ns2,q1,1\n");
    folder.ok("replay log.csv --state state");
    // Only root can give a file away. For anybody else, the owner stays themselves.
    files_under(&folder.path("state")).iter().for_each(|file| drop(chown(file, Some(4321), None)));
    let owner = folder.path("state/journal").metadata().unwrap().uid();
    folder.ok("erase s1 --state state");
    assert!(files_under(&folder.path("state")).iter().all(|file| file.metadata().unwrap().uid() == owner));
}
