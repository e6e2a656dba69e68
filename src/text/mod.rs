//! Text without a profile: making it safe, demangling and shortening names, widths, and units.

pub mod date;
pub mod decimal;
pub mod demangle;
pub mod escape;
pub mod fit;
pub mod package;
pub mod shorten;
pub mod stable;
pub mod units;
pub mod width;
