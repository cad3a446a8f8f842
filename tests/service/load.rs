//! The server under more than it is meant to take.

use std::{
    io::{Read, Write},
    net::TcpStream,
};

use serde_json::{Value, json};

use crate::{
    serve, streak,
    support::{Folder, Running, TOKEN, eventually},
};

fn send(daemon: &Running, path: &str) -> TcpStream {
    let mut stream = TcpStream::connect(&daemon.address).unwrap();
    write!(stream, "GET {path} HTTP/1.1\r\nhost: x\r\nconnection: close\r\nauthorization: Bearer {TOKEN}\r\n\r\n")
        .unwrap();
    stream
}

fn status(daemon: &Running, path: &str) -> String {
    let mut reply = String::new();
    send(daemon, path).read_to_string(&mut reply).unwrap();
    reply[9..12].into()
}

#[test]
fn the_probes_answer_when_every_connection_is_taken_and_a_poll_that_is_left_frees_its_own() {
    let (_folder, daemon) = serve("[http]\nmax_connections = 3\n");
    let polls: Vec<_> = (0..3).map(|_| send(&daemon, "/v1/changes?wait=60")).collect();
    assert_eq!(["/v1/status", "/healthz", "/readyz"].map(|path| status(&daemon, path)), ["503", "200", "200"]);
    for mut poll in polls {
        poll.shutdown(std::net::Shutdown::Write).unwrap();
        // The wait that was asked for is twice as long as this.
        poll.set_read_timeout(Some(std::time::Duration::from_secs(30))).unwrap();
        poll.read_to_end(&mut Vec::new()).unwrap();
    }
    eventually("a free connection", || status(&daemon, "/v1/status") == "200");
}

#[test]
#[cfg(target_os = "linux")]
fn the_longest_lists_and_many_large_replies_at_once_fit_in_two_gibibytes() {
    let folder = Folder::new();
    folder.ok("simulate --students 2 --responses 5 --out .");
    let command =
        format!("--as=2147483648 {} run --state state --skills skills.csv --listen 0", env!("CARGO_BIN_EXE_grainwise"));
    let daemon = Running::start(folder.command_of("prlimit", command.split(' ')));
    let many = |one: &str| format!("[{}{one}]", format!("{one},").repeat(5_000_000));
    for (path, body) in [
        ("/v1/responses", many("{}")),
        ("/xapi/statements", many("{}")),
        ("/v1/predict", format!(r#"{{"student": 1, "items": {}}}"#, many("1"))),
    ] {
        let answer = daemon.call(&format!("POST {path}"), body);
        assert!(answer.status == 413 && answer.text.contains("5000001"), "{path}: {}", answer.text);
    }
    let class = json!({"students": (0..2300).collect::<Value>()});
    std::thread::scope(|scope| {
        (0..12).for_each(|_| drop(scope.spawn(|| assert_eq!(daemon.call("POST /v1/mastery", &class).status, 200))))
    });
    let process = std::fs::read_to_string(format!("/proc/{}/status", daemon.id())).unwrap();
    let mib =
        |field| process.split(field).nth(1).unwrap().split_whitespace().next().unwrap().parse::<u64>().unwrap() >> 10;
    // A process that has come up to its limit on addresses has survived by luck.
    assert!(mib("VmHWM:") < 400 && mib("VmPeak:") < 1700, "{process}");
}

#[test]
fn no_counter_goes_down_when_history_is_rewritten() {
    let (folder, daemon) = serve("");
    let counters = || {
        let text = daemon.call("GET /metrics", "").text;
        let totals =
            text.lines().filter_map(|line| line.split_once("_total ")).map(|(_, value)| value.parse().unwrap());
        totals.collect::<Vec<f64>>()
    };
    daemon.ok("POST /v1/responses", streak("s1", 30));
    let before = counters();
    folder.ok("erase s1 --state state");
    folder.ok("rebuild --state state");
    assert!(before.contains(&30.0) && counters() == before);
    daemon.ok("POST /v1/responses", streak("s2", 5));
    assert!(counters().contains(&35.0));
}
