//! Replicas read in batches of any size, so a batch must give just what its messages do one at a time.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::*;

/// Few students, items, times and ids, so that repeats, conflicts, amendments and late responses are common.
fn crowded_response(random: &mut Pcg64, step: i64, tagged: bool) -> Value {
    let lateness = if random.random_bool(0.1) { 200 } else { 4 };
    let near = step - random.random_range(0..lateness);
    let milliseconds = 1_700_000_000_000 + near * 20_000 + random.random_range(0..3) * 600;
    let text = grainwise::Time(milliseconds).to_string();
    let time = match random.random_range(0..20) {
        0 => json!(text[..10]),
        1 | 2 => json!(text[..16]),
        3..10 => json!(milliseconds / 1000),
        _ => json!(milliseconds),
    };
    let (student, item) = (random.random_range(0..4), random.random_range(0..5));
    let mut response = json!({"student": format!("s{student}"), "item": format!("q{item}"), "correct": random.random_bool(0.8), "time": time});
    if random.random_bool(0.4) {
        response["id"] = json!(format!("e{}", step - random.random_range(0..4)));
    }
    // Each level outgrows the other in turn, which rebuilds.
    if tagged && random.random_bool(0.5) {
        let (units, topics) = (1 + step / 60 % 2 * step / 20, 2 + step / 40);
        response["tags"] = json!({"unit": format!("u{}", random.random_range(0..units)), "topic": format!("t{}", random.random_range(0..topics))});
    }
    response
}

#[test]
fn a_backlog_gives_what_the_same_requests_do_one_at_a_time() {
    let seeds = std::env::var("GRAINWISE_SEEDS").map_or(4, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        let (cluster, random, tagged) = (cluster(1), &mut Pcg64::seed_from_u64(seed), seed % 2 == 1);
        let flags = if tagged { "" } else { WITH_SKILLS };
        let lone = cluster.folder.daemon(&format!("--state lone --listen 0 {flags}"));
        let live = cluster.replica("live", flags);
        let mut outcomes = std::collections::BTreeSet::new();
        for step in 0..600 {
            let (route, message) = match random.random_range(0..40) {
                0 => ("/xapi/statements", answered(random.random_range(0..20))),
                1 => ("/xapi/statements", voiding(100 + step as u32, random.random_range(0..20))),
                2..7 => (
                    "/v1/responses",
                    (0..random.random_range(2..9)).map(|_| crowded_response(random, step, tagged)).collect(),
                ),
                _ => ("/v1/responses", crowded_response(random, step, tagged)),
            };
            let reply = lone.ok(&format!("POST {route}"), &message);
            outcomes
                .extend(reply["results"].as_array().into_iter().flatten().map(|verdict| verdict["status"].to_string()));
            cluster.enqueue(message.to_string().as_bytes(), None, &[]);
            if step == 300 {
                cluster.flush();
                for daemon in [&lone, &live] {
                    ok(daemon, "POST /v1/merge", json!({"from": "s0", "into": "s1"}));
                }
            }
        }
        cluster.flush();
        let late = cluster.replica("late", flags);
        assert_identical(&cluster, &[("live", &live), ("late", &late)]);
        assert!(cluster.folder.exports("late") == cluster.folder.exports("lone"), "seed {seed}");
        assert!(feed(&late, "").0 == feed(&lone, "").0 && outcomes.len() == 3, "seed {seed}");
        assert_eq!(late.log().contains("rebuilt from"), tagged);
    }
}
