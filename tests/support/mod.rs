//! What the tests share: the real binary, a real daemon, and simulated data.
#![allow(dead_code, reason = "each test binary uses its own part")]

use std::{
    ffi::OsStr,
    fs::{self, File},
    path::{Path, PathBuf},
    process::{Child, Command, ExitStatus, Output, Stdio},
    time::{Duration, Instant},
};

use grainwise::{
    Engine, Export, Options, Response,
    simulate::{self, Simulation},
};
use serde_json::Value;

pub const TOKEN: &str = "test-token-that-writes";
pub const READ_TOKEN: &str = "test-token-that-reads";
pub const TABLES: [(Export, &str); 6] = [
    (Export::Students, "students"),
    (Export::Switches, "switches"),
    (Export::Mastery, "mastery"),
    (Export::MasteryHistory, "mastery-history"),
    (Export::Responses, "responses"),
    (Export::Parameters, "parameters"),
];

/// A scratch directory in which commands run, so that tests name files as users do.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    /// `arguments` are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        self.command_of(env!("CARGO_BIN_EXE_grainwise"), arguments.split_whitespace())
    }

    /// Compiles a library of `service/shim/` into the folder, to be preloaded.
    pub fn build_shim(&self, name: &str) {
        let source = format!("{}/tests/service/shim/{name}.rs", env!("CARGO_MANIFEST_DIR"));
        let mut rustc = Command::new("rustc");
        rustc.args(["--edition=2024", "--crate-type=cdylib", &source, "-o"]).arg(self.path(&format!("{name}.so")));
        assert!(rustc.status().unwrap().success());
    }

    pub fn command_of(&self, program: &str, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(self.0.path()).stdin(Stdio::null());
        command.env("GRAINWISE_TOKEN", TOKEN).env("GRAINWISE_READ_TOKEN", READ_TOKEN);
        command
    }

    pub fn run(&self, arguments: &str) -> Output {
        self.command(arguments).output().unwrap()
    }

    /// The standard output of a command that must succeed.
    pub fn ok(&self, arguments: &str) -> String {
        let output = self.run(arguments);
        assert!(output.status.success(), "grainwise {arguments}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("{arguments} --json"))).unwrap()
    }

    /// The standard error of a command that must exit with `code`.
    pub fn fails(&self, code: i32, arguments: &str) -> String {
        let output = self.run(arguments);
        let message = String::from_utf8_lossy(&output.stderr).into_owned();
        assert_eq!(output.status.code(), Some(code), "grainwise {arguments}: {message}");
        message
    }

    /// Every export of a state, by the command line.
    pub fn exports(&self, state: &str) -> String {
        TABLES.map(|(_, table)| self.ok(&format!("export {table} --state {state}"))).concat()
    }

    /// Starts `grainwise run ARGUMENTS`, and waits until it is ready.
    pub fn daemon(&self, arguments: &str) -> Running {
        Running::start(self.command(&format!("run {arguments}")))
    }
}

/// A daemon, killed when dropped.
pub struct Running {
    child: Child,
    log: tempfile::NamedTempFile,
    /// `HOST:PORT`, if it listens.
    pub address: String,
    agent: ureq::Agent,
}

impl Running {
    pub fn start(command: Command) -> Self {
        let mut running = Self::spawn(command);
        assert!(running.wait_until_ready(), "the daemon did not start:\n{}", running.log());
        running
    }

    pub fn spawn(mut command: Command) -> Self {
        let log = tempfile::NamedTempFile::new().unwrap();
        let child = command.stdout(Stdio::null()).stderr(File::create(log.path()).unwrap()).spawn().unwrap();
        let agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
        Self { child, log, address: String::new(), agent }
    }

    /// False if it ended instead.
    pub fn wait_until_ready(&mut self) -> bool {
        let is_ready = |log: String| log.contains(" ready") || log.contains("\"ready");
        eventually("the daemon's start", || is_ready(self.log()) || self.child.try_wait().unwrap().is_some());
        self.find_address();
        is_ready(self.log())
    }

    pub fn find_address(&mut self) {
        let log = self.log();
        let address = log.split("listening on http://").nth(1).and_then(|rest| rest.split(['\n', '"']).next());
        self.address = address.unwrap_or_default().into();
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.log.path()).unwrap()).into_owned()
    }

    pub fn wait_for_log(&self, text: &str) {
        eventually(&format!("{text:?} in the status log"), || self.log().contains(text));
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// kill -9
    pub fn kill(self) {}

    /// Sends SIGTERM, and returns the exit status with the whole log.
    pub fn terminate(mut self) -> (ExitStatus, String) {
        assert!(Command::new("sh").args(["-c", &format!("kill {}", self.id())]).status().unwrap().success());
        (self.child.wait().unwrap(), self.log())
    }

    /// Waits for a daemon that ends by itself, and returns its exit code with the whole log.
    pub fn end(mut self) -> (Option<i32>, String) {
        eventually("the daemon's end", || self.child.try_wait().unwrap().is_some());
        (self.child.wait().unwrap().code(), self.log())
    }

    /// Calls `"METHOD /path"` with the given headers.
    pub fn call_with(&self, request: &str, headers: &[(&str, &str)], body: &str) -> Answer {
        let (method, path) = request.split_once(' ').unwrap();
        let builder = ureq::http::Request::builder().method(method).uri(format!("http://{}{path}", self.address));
        let builder = headers.iter().fold(builder, |builder, (name, value)| builder.header(*name, *value));
        let (parts, mut body) = self.agent.run(builder.body(body).unwrap()).unwrap().into_parts();
        let text = body.with_config().limit(u64::MAX).read_to_string().unwrap();
        Answer { status: parts.status.as_u16(), headers: parts.headers, text }
    }

    /// Calls `"METHOD /path"` with the token that writes.
    pub fn call(&self, request: &str, body: impl ToString) -> Answer {
        let headers = [("authorization", &*format!("Bearer {TOKEN}")), ("x-experience-api-version", "1.0.3")];
        self.call_with(request, &headers, &body.to_string())
    }

    /// The JSON of a call that must succeed.
    pub fn ok(&self, request: &str, body: impl ToString) -> Value {
        let answer = self.call(request, body);
        assert_eq!(answer.status, 200, "{request}: {}", answer.text);
        answer.json()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if std::thread::panicking() {
            eprintln!("the daemon's log:\n{}", self.log());
        }
    }
}

pub struct Answer {
    pub status: u16,
    pub headers: ureq::http::HeaderMap,
    pub text: String,
}

impl Answer {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_else(|_| panic!("not JSON: {}", self.text))
    }
}

/// Waits for a condition. The deadline only ends a test that would hang.
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < Duration::from_secs(90), "waited in vain for {what}");
        std::thread::sleep(Duration::from_millis(3));
    }
}

/// A simulated class: options with its skills table, and its responses in time order, each with an id.
pub fn simulated(students: u32, responses: u32) -> (Options, Vec<Response>) {
    let simulation = Simulation::new(&simulate::Options { students, responses, ..Default::default() }).unwrap();
    let responses = simulation.responses().enumerate().map(|(n, response)| response.with_id(format!("r{n}")));
    (Options::with_skills(simulation.skills()), responses.collect())
}

/// Responses as the body of a request.
pub fn as_json<'a>(responses: impl IntoIterator<Item = &'a Response>) -> String {
    let object = |r: &Response| serde_json::json!({"student": r.student, "item": r.item, "correct": r.correct, "time": r.time, "id": r.id});
    responses.into_iter().map(object).collect::<Value>().to_string()
}

pub fn export(engine: &Engine, table: Export) -> String {
    let mut csv = Vec::new();
    engine.export(table, None, &mut csv).unwrap();
    String::from_utf8(csv).unwrap()
}

/// Every export of an engine.
pub fn exports(engine: &Engine) -> String {
    TABLES.map(|(table, _)| export(engine, table)).concat()
}

/// Every file under a directory.
pub fn files_under(directory: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(directory).sort_by_file_name().into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path).collect()
}

/// The files under a directory that hold `text`.
pub fn files_holding(directory: &Path, text: &str) -> Vec<PathBuf> {
    let holds = |path: &PathBuf| memchr::memmem::find(&fs::read(path).unwrap_or_default(), text.as_bytes()).is_some();
    files_under(directory).into_iter().filter(holds).collect()
}

pub fn copy_directory(from: &Path, to: &Path) {
    for file in files_under(from) {
        let copy = to.join(file.strip_prefix(from).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::copy(file, copy).unwrap();
    }
}
