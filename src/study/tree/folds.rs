//! Stratified folds, drawn as Weka draws them with its default seed, so that an accuracy can be checked there exactly.

/// The generator that `java.util.Random` specifies.
struct JavaRandom(u64);

impl JavaRandom {
    const MULTIPLIER: u64 = 0x5_DEEC_E66D;

    fn below(&mut self, bound: u64) -> u64 {
        loop {
            self.0 = self.0.wrapping_mul(Self::MULTIPLIER).wrapping_add(11) & ((1 << 48) - 1);
            let bits = self.0 >> 17;
            if bound.is_power_of_two() {
                return (bound * bits) >> 31;
            }
            if bits - bits % bound + bound <= 1 << 31 {
                return bits % bound;
            }
        }
    }
}

/// The examples of each fold: shuffled, gathered by class, dealt out in turn, then cut into runs.
pub(super) fn stratified(classes: &[usize], folds: usize) -> Vec<Vec<usize>> {
    let mut order: Vec<usize> = (0..classes.len()).collect();
    let mut random = JavaRandom(1 ^ JavaRandom::MULTIPLIER);
    for last in (1..order.len()).rev() {
        order.swap(last, random.below(last as u64 + 1) as usize);
    }
    let mut gathered = 0;
    while gathered < order.len() {
        let (class, rest) = (classes[order[gathered]], gathered..order.len());
        for index in rest {
            if classes[order[index]] == class {
                order.swap(gathered, index);
                gathered += 1;
            }
        }
    }
    (0..folds).map(|fold| order.iter().copied().skip(fold).step_by(folds).collect()).collect()
}
