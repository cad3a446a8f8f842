//! Tokens, limits and private files.

use std::{
    fs,
    io::{Read, Write},
    net::TcpStream,
    os::unix::fs::PermissionsExt,
};

use serde_json::{Value, json};

use crate::{
    response, serve, statuses,
    support::{Folder, READ_TOKEN, Running, TOKEN, eventually, files_holding},
};

fn send_raw(daemon: &Running, text: &str) -> TcpStream {
    let mut stream = TcpStream::connect(&daemon.address).unwrap();
    stream.write_all(text.as_bytes()).unwrap();
    stream
}

fn rest_of(mut stream: TcpStream) -> String {
    let mut text = String::new();
    stream.read_to_string(&mut text).unwrap();
    text
}

fn post_head(length: usize) -> String {
    format!(
        "POST /v1/responses HTTP/1.1\r\nhost: test\r\nauthorization: Bearer {TOKEN}\r\ncontent-length: {length}\r\n\r\n"
    )
}

#[test]
fn every_path_but_the_probes_needs_a_token() {
    let (_folder, daemon) = serve("");
    assert!(daemon.address.starts_with("127.0.0.1:"));
    let status = |request, credentials: &str| daemon.call_with(request, &[("authorization", credentials)], "").status;
    for request in [
        "GET /",
        "GET /metrics",
        "GET /openapi.json",
        "GET /no/such/path",
        "POST /v1/responses",
        "POST /xAPI/statements",
    ] {
        assert_eq!(daemon.call_with(request, &[], "").status, 401, "{request}");
        assert_eq!(
            [status(request, "Bearer wrong"), status(request, "Bearer "), status(request, TOKEN)],
            [401; 3],
            "{request}"
        );
    }
    let open = ["GET /healthz", "GET /readyz", "GET /xapi/about"];
    assert_eq!(open.map(|request| daemon.call_with(request, &[], "").status), [200; 3]);
    // `any:` and the token that writes.
    assert_eq!(status("GET /v1/status", "Basic YW55OnRlc3QtdG9rZW4tdGhhdC13cml0ZXM="), 200);
    assert_eq!(["GET /no/such/path", "PUT /v1/status"].map(|request| daemon.call(request, "").status), [404, 405]);
}

#[test]
fn the_read_token_only_reads_and_other_sites_cannot_write() {
    let (folder, daemon) = serve("");
    daemon.ok("POST /v1/responses", response("s1", "q1", true, 1));
    let (reader, before) = (format!("Bearer {READ_TOKEN}"), folder.exports("state"));
    let status =
        |request: &str| daemon.call_with(request, &[("authorization", &reader)], r#"{"student": "s1"}"#).status;
    assert_eq!(["GET /v1/students/s1", "POST /v1/mastery"].map(status), [200; 2]);
    for request in [
        "POST /v1/responses",
        "DELETE /v1/students/s1",
        "DELETE /v1/students/s1/responses/e1",
        "PUT /v1/students/s1/pin",
        "POST /v1/erase",
        "PUT /v1/skills",
        "POST /v1/items/q1/reset",
        "POST /xapi/statements",
    ] {
        assert_eq!(status(request), 403, "{request}");
    }
    let forged = [("authorization", &*format!("Bearer {TOKEN}")), ("sec-fetch-site", "cross-site")];
    assert_eq!(daemon.call_with("POST /v1/responses", &forged, &response("s1", "q1", true, 2).to_string()).status, 403);
    assert_eq!(folder.exports("state"), before);
}

#[test]
fn a_token_is_made_once_and_never_logged_and_the_state_is_private() {
    let folder = Folder::new();
    let start = || {
        let mut command = folder.command("run --state state --listen 0");
        command.env_remove("GRAINWISE_TOKEN");
        Running::start(command)
    };
    let first = start();
    let token = folder.read("state/token").trim().to_owned();
    first.kill();
    let daemon = start();
    let posted = daemon.call_with(
        "POST /v1/responses",
        &[("authorization", &format!("Bearer {token}"))],
        &response("s", "q", true, 1).to_string(),
    );
    assert!(posted.status == 200 && token.len() >= 40);
    folder.ok("backup --state state --out backup");
    for entry in ["state", "backup"].iter().flat_map(|name| walkdir::WalkDir::new(folder.path(name))).flatten() {
        assert_eq!(fs::metadata(entry.path()).unwrap().permissions().mode() & 0o077, 0, "{:?}", entry.path());
    }
    assert!(!daemon.terminate().1.contains(&token) && files_holding(&folder.path("state"), READ_TOKEN).is_empty());
}

#[test]
fn bodies_batches_and_ids_past_their_limits_are_refused_by_name() {
    let (_folder, daemon) = serve("[http]\nmax_body_mb = 1\nmax_batch = 3\n");
    let declared = rest_of(send_raw(&daemon, &post_head(1 << 30)));
    assert!(declared.starts_with("HTTP/1.1 413") && declared.contains("limit of 1 MiB"), "{declared}");
    assert_eq!(daemon.call("POST /v1/responses", " ".repeat(3 << 20)).status, 413);
    let mut status_line = [0; 12];
    let long_head = format!("GET /healthz HTTP/1.1\r\nX: {}\r\n\r\n", "y".repeat(65 << 10));
    send_raw(&daemon, &long_head).read_exact(&mut status_line).unwrap();
    assert_eq!(&status_line, b"HTTP/1.1 431");
    let batch = daemon.call("POST /v1/responses", (0..4).map(|n| response("s1", "q1", true, n)).collect::<Value>());
    assert!(batch.status == 413 && batch.text.contains("limit of 3"));
    assert_eq!(statuses(&daemon.ok("POST /v1/responses", response(&"s".repeat(1025), "q1", true, 1))), ["rejected"]);
    assert_eq!(daemon.call("POST /v1/predict", "[".repeat(100_000)).status, 400);
    assert_eq!(daemon.call("POST /v1/mastery", json!({"students": ["a", "b", "c", "d"]})).status, 413);
    assert_eq!(daemon.ok("GET /v1/status", "")["responses"], 0);
}

#[test]
fn slow_clients_are_cut_off() {
    let (_folder, daemon) = serve("[http]\ntimeout_seconds = 0.3\n");
    let [headers, body] =
        ["GET /healthz HTTP/1.1\r\nhost".to_owned(), post_head(100) + "{"].map(|text| send_raw(&daemon, &text));
    assert!(!rest_of(headers).contains("200 OK"));
    assert!(rest_of(body).starts_with("HTTP/1.1 408"));
}

#[test]
fn a_reply_says_so_if_an_unread_body_ends_its_connection() {
    let (_folder, daemon) = serve("");
    for path in ["/healthz", "/xapi/about", "/openapi.json", "/v1/status", "/nowhere"] {
        let head = post_head(4).replace("POST /v1/responses", &format!("GET {path}"));
        assert!(rest_of(send_raw(&daemon, &head)).contains("\r\nconnection: close\r\n"), "{path}");
    }
    for (request, body) in [("POST /v1/predict", "{"), ("POST /v1/responses", "[]"), ("GET /healthz", "")] {
        assert!(!daemon.call(request, body).headers.contains_key("connection"), "{request}");
    }
}

#[test]
fn overload_is_refused_with_retry_after_and_passes() {
    let (_folder, daemon) = serve("[http]\nmax_body_mb = 1\nmax_buffered_mb = 1\ntimeout_seconds = 90\n");
    // The server says to go on only once it has set the memory aside.
    let mut hog = send_raw(&daemon, &post_head(1 << 20).replace("host:", "expect: 100-continue\r\nhost:"));
    hog.read_exact(&mut [0; 12]).unwrap();
    let post = || daemon.call("POST /v1/responses", response("s1", "q1", true, 1));
    let refusal = post();
    assert!(refusal.status == 429 && refusal.headers.contains_key("retry-after"));
    drop(hog);
    eventually("memory again", || post().status == 200);

    let (_folder, daemon) = serve("[http]\nmax_connections = 4\ntimeout_seconds = 90\n");
    let idle = [(); 4].map(|()| send_raw(&daemon, ""));
    let turned_away = rest_of(send_raw(&daemon, "GET /v1/status HTTP/1.1\r\nhost: x\r\n\r\n"));
    assert!(turned_away.starts_with("HTTP/1.1 503") && turned_away.contains("retry-after"), "{turned_away}");
    drop(idle);
    eventually("room again", || daemon.call("GET /v1/status", "").status == 200);
}

#[test]
fn a_full_disk_is_never_acknowledged_and_reads_go_on() {
    let folder = Folder::new();
    // A limit on file size cuts a write short and then fails it, as a full disk does.
    let script = format!("ulimit -f 4096; exec {} run --state state --listen 0", env!("CARGO_BIN_EXE_grainwise"));
    let daemon = Running::start(folder.command_of("sh", ["-c", &script]));
    let padded = |n: u64| json!({"student": "s1", "item": "q1", "correct": true, "id": format!("{n:01000}")});
    let post = |daemon: &Running, batch: u64| {
        daemon.call("POST /v1/responses", (batch * 100..(batch + 1) * 100).map(padded).collect::<Value>())
    };
    let acknowledged = (0..1000).find(|&batch| post(&daemon, batch).status != 200).unwrap();

    let refusal = post(&daemon, acknowledged);
    assert!(
        refusal.status == 503 && refusal.headers.contains_key("retry-after") && refusal.text.contains("cannot write")
    );
    assert_eq!([daemon.call("GET /readyz", "").status, daemon.call("GET /healthz", "").status], [503, 200]);
    assert_eq!(daemon.ok("GET /v1/students/s1", "")["responses"], acknowledged * 100);
    assert_eq!(daemon.terminate().0.code(), Some(1));

    let daemon = folder.daemon("--state state --listen 0");
    assert!(statuses(&post(&daemon, acknowledged).json()).iter().all(|&status| status == "applied"));
    assert_eq!(daemon.ok("GET /v1/status", "")["responses"], (acknowledged + 1) * 100);
    assert!(fs::metadata(folder.path("state/journal")).unwrap().len() > 1 << 20);
}

#[test]
#[cfg(target_os = "linux")]
fn the_daemon_accepts_responses_again_once_the_disk_has_room() {
    let folder = Folder::new();
    let script = format!("ulimit -S -f 4096; exec {} run --state state --listen 0", env!("CARGO_BIN_EXE_grainwise"));
    let daemon = Running::start(folder.command_of("sh", ["-c", &script]));
    let padded = |n: u64| json!({"student": "s1", "item": "q1", "correct": true, "id": format!("{n:01000}")});
    let post =
        |batch: u64| daemon.call("POST /v1/responses", (batch * 100..(batch + 1) * 100).map(padded).collect::<Value>());
    let acknowledged = (0..1000).find(|&batch| post(batch).status != 200).unwrap();
    let mut make_room = folder.command_of("prlimit", ["--fsize=unlimited", "--pid", &daemon.id().to_string()]);
    assert!(make_room.status().unwrap().success());
    crate::support::eventually("the second start", || daemon.log().matches(" ready").count() == 2);
    assert_eq!(post(acknowledged).status, 200);
    assert_eq!(daemon.ok("GET /v1/status", "")["responses"], (acknowledged + 1) * 100);
}
