//! Simulated students of known grain, for fixtures, demonstrations and benchmarks.
//!
//! The hierarchy has 5 strands, 39 standards and 106 skills. Each student has an ability, a monthly growth, and
//! effects of standard deviation 1 on the nodes of one level, their *true level*. They practise in sittings, five
//! items of a random skill at a time. Everything follows from the seed, and nothing from the clock.
//!
//! With [`Learning`], they hold a state of knowledge on each of those nodes instead, which practice moves. A tutor can
//! then teach them: see [`Simulation::learners`].
//!
//! ```
//! use grainwise::simulate::{Options, Simulation};
//!
//! let class = Simulation::new(&Options { students: 3, responses: 40, ..Options::default() })?;
//! assert_eq!(class.responses().count(), 120);
//! # Ok::<(), grainwise::Error>(())
//! ```

mod course;
mod files;
mod learning;
mod options;
mod random;
mod simulation;
mod sittings;
mod student;

pub use self::{
    learning::Learner,
    options::{Learning, Options},
    simulation::Simulation,
};
