//! What has been learned about one student, in a few flat arrays that hold only what they have practised.

use prefetch_index::prefetch_index;

use super::{
    ceilings::Ceilings,
    effects::Root,
    stages::{Runs, StoredStages},
    status::{Beginning, Excusals, MasteryStatus, Override},
};
use crate::{
    curriculum::{Keys, MAX_LEVELS, Node},
    model::{
        math::{Lanes, Normal, Pair, SharedWeights, places_of, with_lanes},
        weights::{FORGETFULNESS, HEAD_START, HISTORY_LENGTH, Priors, TRAITS, Traits},
    },
    types::{Id, ItemId, NodeId, Time},
};

/// An item counts as repeated within this many of the student's responses.
const RECENT: usize = 32;
/// The clock reaches this many seconds, or 34 years, each way.
const LONGEST: i64 = i32::MAX as i64 / 2;

/// Seconds since a student's first timed response.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct StudentClock(i32);

impl StudentClock {
    pub const UNKNOWN: Self = Self(i32::MIN);

    /// No time passes for a late response, or where either time is unknown.
    #[inline(always)]
    pub fn seconds_since(self, then: Self) -> i32 {
        if (then == Self::UNKNOWN) | (self <= then) { 0 } else { self.0 - then.0 }
    }

    pub fn plus(self, seconds: i32) -> Self {
        Self(self.0.saturating_add(seconds))
    }
}

/// What one student has shown on one node.
#[derive(Clone, Copy, Debug, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct Trace {
    /// The root's are by lane, and kept apart.
    pub effects: Pair,
    pub node: NodeId,
    pub responses: u32,
    pub right: u32,
    pub time: StudentClock,
    /// The low bits of the student's count of responses, just after the latest on this node.
    pub position: u16,
    /// A 1, then a bit for each of the latest outcomes; the last is the lowest.
    pub history: u8,
    /// What the answers say. It goes on moving under an override.
    pub status: MasteryStatus,
    pub overridden: Option<Override>,
    pub beginning: Beginning,
    pub stages: StoredStages,
    pub last_item: ItemId,
    /// Right answers in a row, or minus the wrong ones. A drilled item adds nothing.
    pub streak: i16,
    pub was_drilled: bool,
    /// The longest gap after which they have been right.
    pub survived_days: u8,
    /// In hundredths.
    pub progress: u8,
}

impl Trace {
    /// Before any response.
    pub const fn new(node: NodeId, effects: Pair) -> Self {
        Self {
            effects,
            node,
            responses: 0,
            right: 0,
            time: StudentClock::UNKNOWN,
            position: 0,
            history: 1,
            status: MasteryStatus::Unknown,
            overridden: None,
            beginning: Beginning::Natural,
            stages: StoredStages::UNMET,
            last_item: ItemId(u32::MAX),
            streak: 0,
            was_drilled: false,
            survived_days: 0,
            progress: 0,
        }
    }

    /// The status that users see.
    #[inline(always)]
    pub fn shown(&self) -> MasteryStatus {
        match self.overridden {
            None => self.status,
            Some(Override::Mastered) => MasteryStatus::Mastered,
            Some(Override::Learning) => MasteryStatus::Learning,
        }
    }

    pub fn can_fall_due(&self) -> bool {
        self.status.is_done() && self.overridden.is_none()
    }

    #[inline(always)]
    pub fn count(&mut self, correct: bool, position: u16) {
        const FULL: u8 = 1 << HISTORY_LENGTH;
        self.history = (self.history << 1 | u8::from(correct) | self.history & FULL) % (2 * FULL);
        self.responses += 1;
        self.right += u32::from(correct);
        self.position = position;
    }
}

/// What a student has in every lane, beginning with a [`Root`].
#[derive(Clone, Debug, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
struct LaneValues<T> {
    ability: T,
    ability_var: T,
    form: T,
    form_var: T,
    growth: T,
    growth_var: T,
    covariance: T,
    /// The lane's weight in `p_correct`.
    blend: T,
    /// The probability that its level is the student's, and that before their own evidence.
    fit: T,
    prior: T,
    /// What they count for in the population's mix of levels.
    counted: T,
    /// How far along they start on a new node.
    head_start: T,
    head_start_var: T,
}

/// All that has been learned about one student.
#[derive(Clone, Debug, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct Learner {
    /// The first four lanes, and the others if there are more levels.
    lanes: LaneValues<[f32; 4]>,
    wide_lanes: Option<Box<LaneValues<[f32; 4]>>>,
    pub traits: SharedWeights<Traits>,
    /// In order of first practice, so the root is first.
    pub traces: Vec<Trace>,
    /// An open hash table from node number to place in `traces`, plus 1.
    index: Vec<u32>,
    /// A ring of item numbers plus 1, and a bit for each one's outcome.
    recent_items: [u32; RECENT],
    recent_outcomes: u32,
    /// What they last answered, and how slowly they have lately been answering.
    pub last_keys: Keys,
    pub pace: f32,
    pub responses: u64,
    /// The time of the first timed response, and where the paper's calendar starts.
    pub origin: Option<[Time; 2]>,
    pub months: f32,
    pub ceilings: Ceilings,
    pub runs: Runs,
    pub forgetfulness: Normal<f32>,
    /// Their ability when they were last counted in the mix of levels.
    counted_at: f32,
    pub excusals: Excusals,
    pub level: u8,
    /// The count of responses at the last switch.
    pub level_since: u32,
    pinned: bool,
    /// Some node has had an override.
    pub has_overrides: bool,
}

impl Learner {
    pub fn new(priors: &Priors, level_count: usize) -> Self {
        let mut learner = Self {
            lanes: LaneValues::default(),
            wide_lanes: (level_count > 4).then(Box::default),
            traits: SharedWeights::prior(TRAITS.map(|prior| priors.terms * prior)),
            traces: Vec::new(),
            index: Vec::new(),
            recent_items: [0; RECENT],
            recent_outcomes: 0,
            last_keys: Keys::NOTHING,
            pace: 0.0,
            responses: 0,
            origin: None,
            months: 0.0,
            ceilings: Ceilings::default(),
            runs: Runs::default(),
            forgetfulness: Normal::around_zero(FORGETFULNESS),
            counted_at: 0.0,
            excusals: Excusals::default(),
            level: (level_count - 1) as u8,
            level_since: 0,
            pinned: false,
            has_overrides: false,
        };
        with_lanes!(level_count, V => {
            learner.set_root(&Root::<V>::new(priors));
            learner.set_blend(V::load(&even_fit(level_count)));
            learner.set_row(|rows| &mut rows.head_start_var, V::splat(HEAD_START));
        });
        learner
    }

    pub fn responses(&self) -> u64 {
        self.responses
    }

    /// The depth of the student's level.
    pub fn level(&self) -> u8 {
        self.level
    }

    /// Each level's probability, by depth.
    pub fn fit(&self) -> [f32; MAX_LEVELS] {
        bytemuck::cast([self.lanes.fit, self.wide_lanes.as_ref().map_or([0.0; 4], |wide| wide.fit)])
    }

    /// Fixes the level, or frees it. A freed level stays until a response gives cause to switch.
    pub fn pin(&mut self, level: Option<u8>) {
        if let Some(level) = level.filter(|&level| level != self.level) {
            (self.level, self.level_since) = (level, self.responses.max(1) as u32);
        }
        self.pinned = level.is_some();
    }

    pub fn pinned(&self) -> Option<u8> {
        self.pinned.then_some(self.level)
    }

    pub fn heap_bytes(&self) -> usize {
        self.traces.capacity() * size_of::<Trace>()
            + size_of_val(&self.index[..])
            + self.wide_lanes.as_deref().map_or(0, size_of_val)
    }

    /// The numbers of the nodes that the student has practised, or has a status on.
    pub fn nodes(&self) -> impl Iterator<Item = NodeId> {
        self.traces
            .iter()
            .filter(|trace| trace.responses > 0 || trace.shown() != MasteryStatus::Unknown)
            .map(|trace| trace.node)
    }

    /// What the student has done on a node, which may be nothing.
    #[inline(always)]
    pub fn record(&self, node: Node) -> &Trace {
        const NOTHING: &Trace = &Trace::new(NodeId(0), Pair([0.0; 4]));
        self.find(node.id).map_or(NOTHING, |place| &self.traces[place])
    }

    /// When a node was last practised, to the second.
    pub fn last_time(&self, node: Node) -> Option<Time> {
        self.time_of(self.record(node).time)
    }

    pub fn time_of(&self, clock: StudentClock) -> Option<Time> {
        let [first, _] = self.origin.filter(|_| clock != StudentClock::UNKNOWN)?;
        Some(Time(first.0 + 1000 * i64::from(clock.0)))
    }

    #[inline(always)]
    pub fn clock(&self, time: Option<Time>) -> StudentClock {
        time.map_or(StudentClock::UNKNOWN, |time| {
            let seconds = self.origin.map_or(0, |[first, _]| time.0.saturating_sub(first.0) / 1000);
            StudentClock(seconds.clamp(-LONGEST, LONGEST) as i32)
        })
    }

    #[inline(always)]
    pub fn find(&self, node: NodeId) -> Option<usize> {
        let mut slot = node.index();
        loop {
            let place = self.index.get(slot & self.index.len().wrapping_sub(1))?.checked_sub(1)? as usize;
            if self.traces[place].node == node {
                return Some(place);
            }
            slot += 1;
        }
    }

    /// Has the processor fetch what [`Self::prefetch_traces`] will read.
    #[inline(always)]
    pub fn prefetch_index(&self, nodes: &[Node]) {
        nodes.iter().for_each(|node| prefetch_index(&self.index, node.id.index() & self.index.len().wrapping_sub(1)));
    }

    /// Has it fetch the traces of these nodes, where their first slots hold them.
    #[inline(always)]
    pub fn prefetch_traces(&self, nodes: &[Node]) {
        for node in nodes {
            let place =
                self.index.get(node.id.index() & self.index.len().wrapping_sub(1)).map_or(0, |&next| next as usize);
            // A trace may end in the line in which the next begins.
            prefetch_index(&self.traces, place.wrapping_sub(1));
            prefetch_index(&self.traces, place);
        }
    }

    /// Adds the trace of a new node, and gives its place. The root's is always the first.
    #[inline(never)]
    pub fn insert(&mut self, node: NodeId, new: &Trace) -> u32 {
        if self.traces.is_empty() && node != Node::ROOT.id {
            self.insert(Node::ROOT.id, new);
        }
        let place = self.traces.len();
        if place == self.traces.capacity() {
            self.traces.reserve_exact(8 + place / 4);
        }
        self.traces.push(Trace { node, ..*new });
        let is_crowded = self.traces.len() * 4 > self.index.len() * 3;
        if is_crowded {
            self.index = vec![0; (self.index.len() * 2).max(16)];
        }
        let mask = self.index.len() - 1;
        for unlisted in if is_crowded { 0 } else { place }..=place {
            let mut slot = self.traces[unlisted].node.index() & mask;
            while self.index[slot] != 0 {
                slot = (slot + 1) & mask;
            }
            self.index[slot] = unlisted as u32 + 1;
        }
        place as u32
    }

    /// 0 if the item is not a repeat; otherwise a number for how long ago it was answered, and how.
    #[inline(always)]
    pub fn repeat_kind(&self, item: ItemId) -> usize {
        let places = places_of(item.0 + 1, &self.recent_items);
        let next = (self.responses % RECENT as u64) as u32;
        let between = places.rotate_right(next).leading_zeros();
        let was_right = self.recent_outcomes.rotate_right(next).wrapping_shl(between) >> 31;
        if places == 0 { 0 } else { (1 + 2 * (u32::BITS - between.leading_zeros()) + was_right) as usize }
    }

    #[inline(always)]
    pub fn count(&mut self, item: ItemId, correct: bool) {
        let place = (self.responses % RECENT as u64) as usize;
        self.recent_items[place] = item.0 + 1;
        self.recent_outcomes = self.recent_outcomes & !(1 << place) | u32::from(correct) << place;
        self.responses += 1;
    }

    #[inline(always)]
    fn row<V: Lanes>(&self, row: impl Fn(&LaneValues<[f32; 4]>) -> [f32; 4]) -> V {
        let wide = self.wide_lanes.as_deref().filter(|_| V::WIDTH > 4).map_or([0.0; 4], &row);
        V::load(&bytemuck::cast([row(&self.lanes), wide]))
    }

    #[inline(always)]
    fn set_row<V: Lanes>(&mut self, row: impl Fn(&mut LaneValues<[f32; 4]>) -> &mut [f32; 4], value: V) {
        let (first, others) = value.lanes().split_at(4);
        row(&mut self.lanes).copy_from_slice(first);
        if let Some(wide) = self.wide_lanes.as_deref_mut().filter(|_| V::WIDTH > 4) {
            row(wide).copy_from_slice(others);
        }
    }

    #[inline(always)]
    pub fn fit_lanes<V: Lanes>(&self) -> V {
        self.row(|rows| rows.fit)
    }

    #[inline(always)]
    pub fn set_fit<V: Lanes>(&mut self, fit: V) {
        self.set_row(|rows| &mut rows.fit, fit);
    }

    #[inline(always)]
    pub fn blend<V: Lanes>(&self) -> V {
        self.row(|rows| rows.blend)
    }

    #[inline(always)]
    pub fn set_blend<V: Lanes>(&mut self, blend: V) {
        self.set_row(|rows| &mut rows.blend, blend);
    }

    #[inline(always)]
    pub fn prior<V: Lanes>(&self) -> V {
        self.row(|rows| rows.prior)
    }

    pub fn set_prior<V: Lanes>(&mut self, prior: V) {
        self.set_row(|rows| &mut rows.prior, prior);
    }

    pub fn counted<V: Lanes>(&self) -> (f32, V) {
        (self.counted_at, self.row(|rows| rows.counted))
    }

    pub fn set_counted<V: Lanes>(&mut self, (ability, counted): (f32, V)) {
        self.counted_at = ability;
        self.set_row(|rows| &mut rows.counted, counted);
    }

    pub fn head_start(&self, depth: u8) -> Normal<f32> {
        let rows = self.wide_lanes.as_deref().filter(|_| depth >= 4).unwrap_or(&self.lanes);
        Normal { mean: rows.head_start[usize::from(depth % 4)], var: rows.head_start_var[usize::from(depth % 4)] }
    }

    pub fn set_head_start(&mut self, depth: u8, Normal { mean, var }: Normal<f32>) {
        let rows = self.wide_lanes.as_deref_mut().filter(|_| depth >= 4).unwrap_or(&mut self.lanes);
        (rows.head_start[usize::from(depth % 4)], rows.head_start_var[usize::from(depth % 4)]) = (mean, var);
    }

    #[inline(always)]
    pub fn root<V: Lanes>(&self) -> Root<V> {
        Root {
            ability: Normal { mean: self.row(|rows| rows.ability), var: self.row(|rows| rows.ability_var) },
            form: Normal { mean: self.row(|rows| rows.form), var: self.row(|rows| rows.form_var) },
            growth: Normal { mean: self.row(|rows| rows.growth), var: self.row(|rows| rows.growth_var) },
            covariance: self.row(|rows| rows.covariance),
        }
    }

    #[inline(always)]
    pub fn set_root<V: Lanes>(&mut self, root: &Root<V>) {
        self.set_row(|rows| &mut rows.ability, root.ability.mean);
        self.set_row(|rows| &mut rows.ability_var, root.ability.var);
        self.set_row(|rows| &mut rows.form, root.form.mean);
        self.set_row(|rows| &mut rows.form_var, root.form.var);
        self.set_row(|rows| &mut rows.growth, root.growth.mean);
        self.set_row(|rows| &mut rows.growth_var, root.growth.var);
        self.set_row(|rows| &mut rows.covariance, root.covariance);
    }
}

pub(crate) fn even_fit(level_count: usize) -> [f32; MAX_LEVELS] {
    std::array::from_fn(|lane| f32::from(lane < level_count) / level_count as f32)
}
