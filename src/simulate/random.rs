//! Random draws that follow from the seed.

use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;

/// What a random stream is for.
#[derive(Clone, Copy)]
pub(crate) enum Stream {
    Course,
    Traits,
    Effect,
    Sitting,
    Exam,
    Manner,
    Order,
    Memory,
}

/// A stream that depends on nothing but its arguments, so that no student need be kept in memory.
pub(super) fn random(seed: u64, stream: Stream, student: u32, index: u32) -> Pcg64Mcg {
    let key = [stream as u32, student, index].map(u32::to_le_bytes);
    Pcg64Mcg::from_seed(xxhash_rust::xxh3::xxh3_128_with_seed(key.as_flattened(), seed).to_le_bytes())
}

pub(super) fn normal(random: &mut Pcg64Mcg) -> f64 {
    rand::RngExt::sample(random, rand_distr::StandardNormal)
}

pub(super) fn logistic(logit: f64) -> f64 {
    1.0 / (1.0 + (-logit).exp())
}
