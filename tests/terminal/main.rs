//! The real program in a pseudo-terminal, watched through a terminal emulator.
//!
//! The harness relies on util-linux's `setsid`, and on Linux never interleaving two writes to a terminal.
#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used)]

mod background;
mod colours;
mod editor;
mod endings;
mod following;
mod home;
mod input;
mod job_control;
mod picture;
mod pty;
mod recording;
mod reports;
mod server;
mod starting;
mod stored;
mod traffic;
mod untrusted;
mod urls;
