//! What V8 writes, through Node.js or Chrome.

pub mod chrome_trace;
pub mod cpuprofile;
pub mod heapprofile;
mod profile;
