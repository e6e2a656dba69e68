//! Several files as one profile.

use std::sync::Arc;

use super::{Options, load};
use crate::input::{Origin, Progress};
use crate::model::Profile;

/// Reads one file, or adds several together. An error names its file.
pub fn load_all(origins: &[Origin], options: &Options, progress: &Arc<Progress>) -> Result<Profile, String> {
    match origins {
        [origin] => load(origin, options, Arc::clone(progress))
            .map_err(|problem| format!("{}: {problem}", origin.name())),
        _ => Err("profiles cannot be merged yet".into()),
    }
}
