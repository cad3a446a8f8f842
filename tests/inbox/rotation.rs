//! Logs that are rotated, edited or hidden, and settings that change, under a running daemon.

use std::os::unix::fs::FileExt;

use super::*;

const HEADER: &str = "time,student,correct,item\n";

fn rows(numbers: std::ops::Range<u64>) -> String {
    numbers.map(|n| format!("{},s{},1,q{}\n", 1_700_000_000 + n, n % 7, n % 5)).collect()
}

#[test]
fn rows_after_a_copytruncate_are_read_under_the_old_header_even_after_a_restart() {
    let site = Site::new(0.2);
    let daemon = site.start();
    site.append("inbox/log.csv", format!("{HEADER}{}", rows(0..10)));
    site.wait_for(10);
    site.write("inbox/log.csv", rows(10..15));
    site.wait_for(15);
    drain(daemon);

    site.write("inbox/log.csv.1", rows(10..20));
    site.write("inbox/log.csv", rows(20..25) + "never,s1,1,q1\n");
    let _daemon = site.start();
    site.wait_for(25);
    assert_eq!(site.rejected_lines(), [6]);

    // Another header is no row, so its table is not read under the old one.
    site.write("inbox/log.csv", "when,who,what,ok\n1700001000,s1,1,q1\n");
    eventually("the refusal", || site.rejected().iter().any(|row| row.1.contains("the file is not read")));
    assert_eq!(site.responses(), 25);
}

#[test]
fn rows_after_the_hole_that_a_truncation_leaves_are_read() {
    let site = Site::new(0.2);
    let _daemon = site.start();
    site.append("inbox/log.csv", format!("{HEADER}{}", rows(0..10)));
    site.wait_for(10);
    let log = File::create(site.path("inbox/log.csv")).unwrap();
    log.write_all_at(rows(10..15).as_bytes(), 9 << 20).unwrap();
    site.wait_for(15);
    site.append("inbox/log.csv", rows(15..20));
    site.wait_for(20);
    assert_eq!(site.rejected(), []);
}

#[test]
fn a_row_mended_in_place_in_a_large_growing_file_is_read() {
    let site = Site::new(PATIENT);
    let daemon = site.start();
    let before = format!("{HEADER}{}1600000000,s1,", rows(0..9000));
    site.append("inbox/log.csv", format!("{before}x,q1\n{}", rows(9000..20_000)));
    site.wait_for(20_000);
    drain(daemon);
    File::options()
        .write(true)
        .open(site.path("inbox/log.csv"))
        .unwrap()
        .write_all_at(b"1", before.len() as u64)
        .unwrap();
    site.append("inbox/log.csv", rows(20_000..20_001));
    let _daemon = site.start();
    site.wait_for(20_002);
}

#[test]
fn a_part_of_the_inbox_that_cannot_be_read_is_reported_once_and_read_when_it_can_be() {
    let site = Site::new(PATIENT);
    std::os::unix::fs::symlink(site.path("share"), site.path("inbox/school")).unwrap();
    let daemon = site.start();
    daemon.wait_for_log("inbox/school");
    site.write("share/log.csv", format!("{HEADER}{}", rows(0..3)));
    site.wait_for(3);
    assert_eq!(daemon.log().matches("cannot be read").count(), 1);
}

#[test]
fn new_input_settings_reach_the_inbox_and_the_files_that_it_had_refused() {
    let site = Site::new(0.05);
    let _daemon = site.start();
    site.write("inbox/log.csv", "pupil number,item,correct,time\ns1,q1,1,2025-01-01 10:00:00\n");
    eventually("the refusal", || site.rejected().len() == 1);
    let mut rebuild = site.command("rebuild --state state --time-zone America/New_York --column");
    assert!(rebuild.arg("student=pupil number").output().unwrap().status.success());
    site.wait_for(1);
    assert_eq!(site.history(), ["s1,q1,2025-01-01T15:00:00Z,1"]);
}
