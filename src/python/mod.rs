//! The extension module of the Python package. It only translates: arguments into requests, and replies into frames
//! and dicts.

mod analysis;
mod arguments;
mod calls;
mod corrections;
mod engine;
mod errors;
mod frames;
mod logger;
mod queries;
mod responses;
mod results;
mod settings;
mod simulate;
mod state;
mod tables;

/// As for the command, which has its own.
#[cfg(not(feature = "cli"))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pyo3::pymodule(name = "_native")]
mod native {
    #[pymodule_export]
    use super::{
        analysis::{compare, cross_validate, fit, study},
        engine::PyEngine,
        simulate::simulate,
    };

    #[pymodule_export]
    #[expect(non_upper_case_globals, reason = "Python's own name for it")]
    const __version__: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn init(_module: &pyo3::Bound<'_, pyo3::types::PyModule>) -> pyo3::PyResult<()> {
        super::logger::install();
        Ok(())
    }
}
