//! The daemon over loopback: `cargo bench --bench service`. All its students are simulated.

#[path = "../tests/support/mod.rs"]
mod support;

use std::{
    fs::{self, OpenOptions},
    io::Write,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::{Duration, Instant},
};

use grainwise::Response;
use support::{Folder, Running, TOKEN, simulated};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
};

const CLIENTS: usize = 64;

fn main() {
    let folder = Folder::new();
    folder.ok("simulate --students 1 --responses 1 --out data");
    let daemon = folder.daemon("--state state --skills data/skills.csv --watch inbox --listen 0");
    let responses = simulated(10_000, 200).1;
    let mut unsent = responses.as_slice();
    let mut posts = |requests: usize, each: usize| -> Vec<Vec<u8>> {
        unsent.split_off(..requests * each).unwrap().chunks(each).map(post).collect()
    };

    let bare = bare_fdatasync(&folder);
    let one = drive(&daemon, &posts(3000, 1), 1);
    println!("bare fdatasync: median {:.3} ms", bare.at(0.5));
    println!(
        "one client: median {:.3} ms ({:+.3} ms), p99 {:.3} ms",
        one.at(0.5),
        one.at(0.5) - bare.at(0.5),
        one.at(0.99)
    );

    let probes = drive(&daemon, &vec![request("GET /healthz", ""); 150_000], CLIENTS);
    let many = drive(&daemon, &posts(150_000, 1), CLIENTS);
    println!("{CLIENTS} clients, /healthz: {:.0}/s", probes.rate());
    println!(
        "{CLIENTS} clients, single responses: {:.0}/s ({:.2} of /healthz), p99 {:.2} ms",
        many.rate(),
        many.rate() / probes.rate(),
        many.at(0.99)
    );
    for clients in [1, 4] {
        println!(
            "batches of 1,000 from {clients} clients: {:.0} responses/s",
            drive(&daemon, &posts(800, 1000), clients).rate() * 1000.0
        );
    }
    let appended = appended_line(&folder, &daemon);
    println!("an appended line is visible after: median {:.2} ms, p99 {:.2} ms", appended.at(0.5), appended.at(0.99));

    let students: Vec<&str> = responses[..30].iter().map(|response| response.student.as_str()).collect();
    for (name, query) in [
        ("one student", request(&format!("GET /v1/students/{}", students[0]), "")),
        (
            "a prediction",
            request(
                "POST /v1/predict",
                &serde_json::json!({"student": students[0], "items": [responses[0].item]}).to_string(),
            ),
        ),
        ("next steps", request("POST /v1/next", &serde_json::json!({"student": students[0]}).to_string())),
        ("the grid of 30", request("POST /v1/mastery", &serde_json::json!({"students": students}).to_string())),
        ("the page", request("GET /", "")),
    ] {
        println!("{name}: median {:.3} ms", drive(&daemon, &vec![query; 100], 1).at(0.5));
    }

    for (name, command) in
        [("exports", "export mastery --state state"), ("backups", "backup --state state --out backup")]
    {
        let (is_done, requests) = (AtomicBool::new(false), posts(20_000, 1));
        let writer = std::thread::scope(|scope| {
            scope.spawn(|| {
                while !is_done.load(Relaxed) {
                    folder.ok(command);
                    let _ = fs::remove_dir_all(folder.path("backup"));
                }
            });
            let writer = drive(&daemon, &requests, 1);
            is_done.store(true, Relaxed);
            writer
        });
        println!(
            "one client during {name} and checkpoints: median {:.2} ms, p99 {:.2} ms, worst {:.1} ms",
            writer.at(0.5),
            writer.at(0.99),
            writer.at(1.0)
        );
    }
}

struct Timings {
    each: Vec<Duration>,
    total: Duration,
}

impl Timings {
    fn of(count: usize, mut step: impl FnMut(usize) -> Duration) -> Self {
        let began = Instant::now();
        Self { each: (0..count).map(&mut step).collect(), total: began.elapsed() }
    }

    /// A quantile, in milliseconds.
    fn at(&self, share: f64) -> f64 {
        let mut sorted = self.each.clone();
        sorted.sort_unstable();
        sorted[((sorted.len() - 1) as f64 * share) as usize].as_secs_f64() * 1e3
    }

    fn rate(&self) -> f64 {
        self.each.len() as f64 / self.total.as_secs_f64()
    }
}

fn request(line: &str, body: &str) -> Vec<u8> {
    format!(
        "{line} HTTP/1.1\r\nhost: bench\r\nauthorization: Bearer {TOKEN}\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    )
    .into()
}

fn post(responses: &[Response]) -> Vec<u8> {
    request("POST /v1/responses", &support::as_json(responses))
}

/// Sends every request, from so many connections that each wait for their reply.
fn drive(daemon: &Running, requests: &[Vec<u8>], clients: usize) -> Timings {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let shares: Vec<Vec<Vec<u8>>> =
        (0..clients).map(|client| requests.iter().skip(client).step_by(clients).cloned().collect()).collect();
    let began = Instant::now();
    let tasks: Vec<_> =
        shares.into_iter().map(|share| runtime.spawn(converse(daemon.address.clone(), share))).collect();
    let each = tasks.into_iter().flat_map(|task| runtime.block_on(task).unwrap()).collect();
    Timings { each, total: began.elapsed() }
}

async fn converse(address: String, requests: Vec<Vec<u8>>) -> Vec<Duration> {
    let mut stream = BufReader::new(TcpStream::connect(address).await.unwrap());
    stream.get_ref().set_nodelay(true).unwrap();
    let (mut timings, mut head, mut body) = (Vec::new(), String::new(), Vec::new());
    for request in &requests {
        let began = Instant::now();
        stream.write_all(request).await.unwrap();
        head.clear();
        while stream.read_line(&mut head).await.unwrap() > 2 {}
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
        body.resize(length.parse().unwrap(), 0);
        stream.read_exact(&mut body).await.unwrap();
        timings.push(began.elapsed());
        assert!(head.starts_with("HTTP/1.1 200"), "{head}");
        assert!(!request.starts_with(b"POST /v1/responses") || body.starts_with(br#"{"results":[{"status":"applied""#));
    }
    timings
}

fn bare_fdatasync(folder: &Folder) -> Timings {
    let mut file = OpenOptions::new().append(true).create(true).open(folder.path("bare")).unwrap();
    Timings::of(3000, |_| {
        file.write_all(&[0; 50]).unwrap();
        let began = Instant::now();
        file.sync_data().unwrap();
        began.elapsed()
    })
}

fn appended_line(folder: &Folder, daemon: &Running) -> Timings {
    let mut file =
        OpenOptions::new().append(true).open(folder.write("inbox/live.csv", "student,item,correct,id\n")).unwrap();
    Timings::of(300, |n| {
        std::thread::sleep(Duration::from_millis(5));
        let began = Instant::now();
        file.write_all(format!("appended-{n},q,1,{n}\n").as_bytes()).unwrap();
        while daemon.call(&format!("GET /v1/students/appended-{n}"), "").status != 200 {}
        began.elapsed()
    })
}
