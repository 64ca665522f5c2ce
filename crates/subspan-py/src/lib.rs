//! `subspan._native`: converts arguments and results. The Python package wraps it, and holds the docs.

mod advice;
mod answers;
mod arguments;
mod call;
mod experiments;
mod finds;
mod fork;
mod gallery;
mod page;
mod subspaces;
mod watch;

use pyo3::prelude::*;

/// Answers are made of many small parts, on one thread, and dropped on another. The C library's allocator
/// spends a sixth of a large batch's time on that.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs the command, and returns its exit status.
#[pyfunction]
fn main(py: Python<'_>, arguments: Vec<std::ffi::OsString>) -> u8 {
    py.detach(|| subspan_cli::run(arguments))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::call::set_threads;
    #[pymodule_export]
    use super::experiments::{compare, evaluate, group};
    #[pymodule_export]
    use super::fork::{after_fork_in_child, after_fork_in_parent, before_fork};
    #[pymodule_export]
    use super::main;
    #[pymodule_export]
    use super::subspaces::{
        align, collection_matrix, combine, essential_vector, fit, kernel_matrix, merge,
        orthonormalize, principal_angles, similarity_matrix,
    };
    #[pymodule_export]
    use super::{answers::Evidence, gallery::Gallery, page::Page, watch::Watch};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
