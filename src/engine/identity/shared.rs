//! The responses that two accounts of one student both hold.

use hashbrown::HashMap;

use super::{
    by_time::{Unpaired, agree},
    index::Identity,
    known::{Known, Numbered},
};
use crate::store::{Answer, Validity};

impl Identity {
    /// Each one's place among `from`, with that among `into`. Only an id or a time of day can show it.
    pub fn shared(&self, from: &[Answer], into: &[Answer]) -> HashMap<u32, u32> {
        let [mut from, mut into] = [from, into].map(|answers| -> Vec<Numbered> {
            let known = answers.iter().map(|answer| Known::new(answer, self.item_hash(answer.task)));
            (0..).zip(known).filter(|(_, known)| known.validity != Validity::Retracted).collect()
        });
        let mut by_id = HashMap::<u64, Vec<Numbered>>::new();
        into.iter().filter(|(_, known)| known.id != 0).for_each(|&one| by_id.entry(one.1.id).or_default().push(one));
        let mut pairs = Vec::new();
        from.retain(|&(place, own)| {
            let holder = by_id.get(&own.id).and_then(|holders| holders.iter().find(|(_, known)| agree(known, &own)));
            holder.inspect(|&&holder| pairs.push(((place, own), holder))).is_none()
        });
        let mut taken: Vec<u32> = pairs.iter().map(|(_, (place, _))| *place).collect();
        taken.sort_unstable();
        from.retain(|(_, known)| known.when().has_clock());
        into.retain(|(place, known)| known.when().has_clock() && taken.binary_search(place).is_err());
        Unpaired::new(from, into).take_repeats(None, &mut pairs);
        pairs.into_iter().map(|((own, _), (other, _))| (own, other)).collect()
    }
}
