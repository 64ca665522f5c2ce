//! The library through its public interface. One program, as each takes long to link.

mod auto;
mod cross_scale;
mod large;
mod morphing;
mod readers;
mod scenes;
mod stored;
