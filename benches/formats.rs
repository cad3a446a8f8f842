//! Reading speed for each format: `cargo bench --bench formats [-- FILE...]`.
//!
//! Without files it times simulated logs of about 40 MB in the shape of each format.

use std::{
    error::Error,
    io::Write,
    path::Path,
    time::{Duration, Instant},
};

use grainwise::{InputSettings, Time, source::Reader};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

const BYTES: usize = 40_000_000;
const RUNS: usize = 5;

/// Each format's header and row, with fields in braces.
const SHAPES: [(&str, &str, &str); 13] = [
    ("csv", "student,item,correct\n", "{student},{item},{correct}\n"),
    (
        "csv, all fields",
        "student,item,skill,time,correct,id\n",
        "s{student},q{item},k{skill},{day}T{clock}Z,{correct},r{row}\n",
    ),
    (
        "csv, quoted",
        "\"student\",\"item\",\"time\",\"correct\"\n",
        "\"s{student}\",\"q{item}\",\"{day} {clock}\",{correct}\n",
    ),
    (
        "json lines",
        "",
        "{\"student\":\"s{student}\",\"item\":\"q{item}\",\"time\":\"{day}T{clock}Z\",\"correct\":{truth}}\n",
    ),
    (
        "datashop transactions",
        "Row\tSample Name\tTransaction Id\tAnon Student Id\tSession Id\tTime\tTime Zone\tStudent Response Type\t\
         Level (Unit)\tProblem Name\tProblem View\tStep Name\tAttempt At Step\tOutcome\tKC (Fine)\tKC (Coarse)\n",
        "{row}\tAll Data\t0123456789abcdef012345678{row}\tStu_0123456789abcdef0123456789ab{student}\tsession-{student}\t\
         {day} {clock}\tUS/Eastern\tATTEMPT\tArea\tproblem-{item}\t1\tfind the area\t1\t{outcome}\tskill-{skill}\tgeometry\n",
    ),
    (
        "datashop student-steps",
        "Row\tSample\tAnon Student Id\tProblem Hierarchy\tProblem Name\tProblem View\tStep Name\tStep Start Time\t\
         First Transaction Time\tFirst Attempt\tIncorrects\tHints\tCorrects\tKC (Fine)\tOpportunity (Fine)\n",
        "{row}\tAll Data\tStu_0123456789abcdef0123456789ab{student}\tUnit Area\tproblem-{item}\t1\tfind the area\t\
         {day} {clock}\t{day} {clock}\t{outcome}\t0\t0\t1\tskill-{skill}~~area\t1~~1\n",
    ),
    (
        "kdd cup",
        "Row\tAnon Student Id\tProblem Hierarchy\tProblem Name\tProblem View\tStep Name\tStep Start Time\t\
         First Transaction Time\tCorrect First Attempt\tIncorrects\tHints\tCorrects\tKC(Default)\tOpportunity(Default)\n",
        "{row}\tstu{student}\tUnit ES_{skill}, Section ES_{skill}-1\tEQ{item}\t1\t3x+2 = 8\t{day} {clock}.0\t\
         {day} {clock}.0\t{correct}\t0\t0\t1\tRemove constant, rule {skill}\t7\n",
    ),
    (
        "assistments",
        "order_id,assignment_id,user_id,assistment_id,problem_id,original,correct,attempt_count,ms_first_response,\
         tutor_mode,answer_type,sequence_id,student_class_id,position,type,base_sequence_id,skill_id,skill_name\n",
        "{shuffled},100000,{student},{item},{item},1,{correct},1,20000,tutor,algebra,3000,40000,100,MasterySection,\
         3000,{skill},A made-up skill\n",
    ),
    (
        "xapi",
        "",
        "{\"id\":\"00000000-0000-4000-8000-{row}\",\"actor\":{\"account\":{\"homePage\":\"https://school.example\",\
         \"name\":\"{student}\"}},\"verb\":{\"id\":\"http://adlnet.gov/expapi/verbs/answered\",\"display\":{\"en\":\
         \"Answered\"}},\"object\":{\"id\":\"https://school.example/question/{item}\",\"definition\":{\"name\":{\"en\":\
         \"Question\"}}},\"result\":{\"success\":{truth}},\"timestamp\":\"{day}T{clock}Z\"}\n",
    ),
    ("matrix", "student,p,q,r,s,t,u,v,w\n", "s{row},{correct},1,0,{correct},1,1,0,{correct}\n"),
    ("sequences", "", "8\n{skill},1,2,3,{skill},4,5,6\n{correct},1,0,1,{correct},1,0,1\n"),
    (
        "open edx",
        "",
        "{\"username\":\"s{student}\",\"event_type\":\"problem_check\",\"event_source\":\"server\",\"time\":\"{day}T{clock}Z\",\
         \"context\":{\"course_id\":\"course-v1:A+B+C\"},\"event\":{\"problem_id\":\"block@{item}\",\"attempts\":1,\
         \"success\":\"correct\",\"correct_map\":{\"{item}_2_1\":{\"correctness\":\"correct\"}}}}\n",
    ),
    (
        "caliper",
        "",
        "{\"id\":\"urn:uuid:{row}\",\"actor\":\"grader\",\"action\":\"Graded\",\"eventTime\":\"{day}T{clock}Z\",\"object\":\
         {\"assignee\":\"s{student}\",\"assignable\":{\"id\":\"q{item}\",\"type\":\"AssessmentItem\"},\"count\":1},\
         \"generated\":{\"scoreGiven\":{correct},\"maxScore\":1}}\n",
    ),
];

fn simulated(header: &str, template: &str) -> String {
    let (mut text, mut random, mut row) = (header.to_owned(), Pcg64::seed_from_u64(1), 0_u64);
    while text.len() < BYTES {
        let (item, right) = (random.random_range(0..3000), random.random_bool(0.6));
        let time = jiff::Timestamp::UNIX_EPOCH + Duration::from_secs(1_600_000_000 + row);
        for piece in template.split_inclusive('}') {
            let (before, field) = piece.rsplit_once('{').unwrap_or(("", ""));
            let value = match field {
                "row}" => row.to_string(),
                "shuffled}" => (row * 7919 % 1_000_003).to_string(),
                "student}" => random.random_range(0..2000).to_string(),
                "item}" => item.to_string(),
                "skill}" => (item % 100).to_string(),
                "correct}" => u8::from(right).to_string(),
                "truth}" => right.to_string(),
                "outcome}" => if right { "CORRECT" } else { "INCORRECT" }.to_owned(),
                "day}" => time.strftime("%F").to_string(),
                "clock}" => time.strftime("%T").to_string(),
                _ => {
                    text += piece;
                    continue;
                }
            };
            text.extend([before, &value]);
        }
        row += 1;
    }
    text
}

/// Prints the best of several runs of `read`, which returns its number of rows.
fn measure(name: &str, bytes: usize, read: impl Fn() -> grainwise::Result<usize>) -> grainwise::Result<()> {
    let (mut best, mut rows) = (f64::MAX, 0);
    for _ in 0..RUNS {
        let start = Instant::now();
        rows = read()?;
        best = best.min(start.elapsed().as_secs_f64());
    }
    println!("{name:28} {:6.0} MB/s {:7.1} ns a response", bytes as f64 / best / 1e6, best * 1e9 / rows as f64);
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let reader = Reader::new(&InputSettings::default(), &[], Time::now());
    let files: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
    for file in &files {
        measure(file, std::fs::metadata(file)?.len() as usize, || Ok(reader.read_log(Path::new(file))?.len()))?;
    }
    for (name, header, template) in SHAPES.into_iter().filter(|_| files.is_empty()) {
        let text = simulated(header, template);
        let read = |bytes: &[u8]| {
            reader.parse_log(name, bytes).inspect(|log| assert_eq!(log.rejected, [])).map(|log| log.len())
        };
        measure(name, text.len(), || read(text.as_bytes()))?;
        if name == "csv" {
            let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
            gzip.write_all(text.as_bytes())?;
            for (name, packed) in [("csv, gzip", gzip.finish()?), ("csv, zstd", zstd::encode_all(text.as_bytes(), 3)?)]
            {
                measure(name, text.len(), || read(&packed))?;
            }
        } else if name == "json lines" {
            let array = format!("[{}]", text.trim_end().replace('\n', ","));
            measure("json array", array.len(), || read(array.as_bytes()))?;
            let bodies: Vec<String> =
                text.lines().collect::<Vec<_>>().chunks(1000).map(|lines| lines.join("\n")).collect();
            measure("requests of 1,000", text.len(), || {
                bodies.iter().map(|body| Ok(reader.parse_responses(body.as_bytes())?.len())).sum()
            })?;
            measure("requests of 1", text.len() / 10, || {
                let lines = text[..text.len() / 10].lines();
                lines.map(|body| Ok(reader.parse_responses(body.as_bytes())?.len())).sum()
            })?;
        }
    }
    Ok(())
}
