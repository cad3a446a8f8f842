//! The `grainwise` command.

/// Students grow by many small reallocations and are freed on another thread, which this allocator does cheaply.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    grainwise::cli::main()
}
