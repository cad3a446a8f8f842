//! The pages in headless Chromium. `.ci/run` installs one, and runs this with `--ignored`.

use std::{env, os::unix::fs::MetadataExt};

use serde_json::Value;

use crate::support::Folder;

/// Each would add an element or an attribute if it were not escaped.
const STUDENT: &str = "<img src=x class=injected>'&amp;";
const SKILL: &str = "\" class=\"injected\"><script class=injected>alert(1)</script>";
const TOPIC: &str = "</svg></style><u class=injected>";

/// Opens `page.html` at a phone's width, and writes what it finds into its own document.
const PROBE: &str = r#"<!doctype html><pre id="found"></pre><iframe src="page.html" width="360" height="700" onload="
    const page = this.contentDocument, style = this.contentWindow.getComputedStyle(page.body);
    const brightness = colour => colour.match(/\d+/g).slice(0, 3).reduce((sum, part) => sum + part / 3, 0);
    found.textContent = [...new TextEncoder().encode(JSON.stringify({
        text: page.body.textContent,
        injected: page.querySelectorAll('.injected, script, img, [src]').length,
        fetched: this.contentWindow.performance.getEntriesByType('resource').length,
        overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
        drawn: [...page.querySelectorAll('svg')].filter(svg => svg.getBBox().width > 50).length,
        paper: brightness(style.backgroundColor),
        ink: brightness(style.color),
    }))].join(' ');
"></iframe>"#;

fn chromium() -> &'static str {
    let is_on_path =
        |name: &&str| env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|dir| dir.join(name).is_file());
    ["chromium", "chromium-browser", "google-chrome"].into_iter().find(is_on_path).expect("Chromium is on PATH")
}

fn inspect(chromium: &str, folder: &Folder, page: &str, dark: bool) -> Value {
    folder.write("page.html", folder.read(page));
    let (probe, profile) = (folder.write("probe.html", PROBE), tempfile::tempdir().unwrap());
    let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                 --disable-component-update --disable-sync --allow-file-access-from-files --dump-dom";
    let mut command = folder.command_of(chromium, flags.split(' '));
    command.arg(format!("--user-data-dir={}", profile.path().display()));
    command.arg(format!("--blink-settings=preferredColorScheme={}", u8::from(!dark)));
    // Chromium will not start as root with its sandbox on.
    if probe.metadata().unwrap().uid() == 0 {
        command.arg("--no-sandbox");
    }
    let output = command.arg(probe).output().unwrap();
    let document = String::from_utf8_lossy(&output.stdout);
    let found = document.split_once("<pre id=\"found\">").and_then(|(_, rest)| rest.split_once("</pre>"));
    let (found, _) = found.unwrap_or_else(|| panic!("Chromium said: {}", String::from_utf8_lossy(&output.stderr)));
    serde_json::from_slice(&found.split(' ').map(|byte| byte.parse().unwrap()).collect::<Vec<u8>>()).unwrap()
}

/// A simulated class in which a student, a skill, a strand, a level and a school have markup in their names.
fn class_with_markup() -> Folder {
    let folder = Folder::new();
    folder.ok("simulate --students 16 --responses 200 --out .");
    let first_row: Vec<String> = folder.read("skills.csv").lines().nth(1).unwrap().split(',').map(Into::into).collect();
    let renamed =
        [("s001", STUDENT), (&first_row[3], SKILL), (&first_row[1], TOPIC), ("standard", TOPIC), ("A", SKILL)];
    for file in ["events.csv", "skills.csv", "students.csv", "exam.csv"] {
        let (table, mut out) = (folder.read(file), csv::Writer::from_writer(Vec::new()));
        let rename = |cell: &str| renamed.iter().find(|pair| pair.0 == cell).map_or(cell, |pair| pair.1).to_owned();
        table.lines().for_each(|line| out.write_record(line.split(',').map(rename)).unwrap());
        folder.write(file, out.into_inner().unwrap());
    }
    folder.ok("replay events.csv --skills skills.csv --state state");
    folder
}

#[test]
#[ignore = "needs Chromium"]
fn names_with_markup_stay_text_and_the_pages_fit_a_phone_in_light_and_dark() {
    let chromium = chromium();
    let folder = class_with_markup();
    let mut report = folder.command("report --state state --students students.csv --out class.html --student");
    assert!(report.arg(STUDENT).status().unwrap().success());
    folder.ok("study --state state --students students.csv --exam exam.csv --group-by school --out study");

    for (page, dark, names) in
        [("class.html", false, &[STUDENT, SKILL, TOPIC][..]), ("study/report.html", true, &[SKILL, TOPIC])]
    {
        let found = inspect(chromium, &folder, page, dark);
        let figure = |name: &str| found[name].as_f64().unwrap();
        for name in names {
            assert!(found["text"].as_str().unwrap().contains(name), "{page} does not show {name}");
        }
        assert_eq!(["injected", "fetched", "overflow"].map(figure), [0.0; 3], "{page}");
        assert!(figure("drawn") >= 4.0, "{page}");
        let contrast = if dark { figure("ink") - figure("paper") } else { figure("paper") - figure("ink") };
        assert!(contrast > 150.0, "{page}");
    }
}
