//! The flags that say how to find and read a profile.

use std::fs;
use std::path::PathBuf;

use clap::{Args, ValueHint};

use super::format_name::FormatName;
use crate::cli::Usage;
use crate::formats;
use crate::input::Header;
use crate::load::Source;
use crate::model::{Origin, Url};

#[derive(Debug, Args)]
#[command(next_help_heading = "Reading")]
pub struct Reading {
    /// Skip detection
    #[arg(long, global = true, value_name = "NAME", value_parser = FormatName, hide_short_help = true)]
    format: Option<String>,
    /// A profiled program or library, its debug file, or a folder of them, for names and machine code; may be repeated
    #[arg(long, global = true, value_name = "PATH")]
    pub binary: Vec<PathBuf>,
    /// Send this with each request for a URL; @FILE reads such lines from a file
    #[arg(long, global = true, value_name = "NAME: VALUE", hide_short_help = true)]
    header: Vec<String>,
    /// The same, once they are read.
    #[arg(skip)]
    headers: Vec<Header>,
    /// Add all the files into one profile
    #[arg(long, global = true)]
    pub merge: bool,
    /// Make a warning exit status 1
    #[arg(long, global = true, hide_short_help = true)]
    pub strict: bool,
    /// A directory to look for source files in
    #[arg(long, global = true, value_name = "DIR", value_hint = ValueHint::DirPath, hide_short_help = true)]
    pub source_root: Vec<PathBuf>,
    /// Look for source files under OLD in NEW
    #[arg(long, global = true, value_name = "OLD=NEW", value_parser = prefix_pair, hide_short_help = true)]
    pub source_map: Vec<(String, String)>,
}

impl Reading {
    /// Parses `--header`. That is not left to clap, whose messages would repeat a secret value.
    pub fn read_headers(&mut self) -> Result<(), Usage> {
        for given in &self.header {
            let text = match given.strip_prefix('@') {
                Some(path) => {
                    fs::read_to_string(path).map_err(|it| Usage::HeaderFile(path.into(), it.to_string()))?
                }
                None => given.clone(),
            };
            for line in text.lines().filter(|line| !line.trim().is_empty()) {
                self.headers.push(Header::parse(line).ok_or(Usage::BadHeader)?);
            }
        }
        Ok(())
    }

    pub fn source(&self, origins: Vec<Origin>) -> Source {
        let options = formats::Options {
            format: self.format.clone(),
            binaries: self.binary.clone(),
            headers: self.headers.clone(),
            ..Default::default()
        };
        Source { origins, options }
    }
}

/// What a FILE argument stands for. A file that exists wins over a URL of the same spelling.
pub fn origin(path: PathBuf) -> Origin {
    match path.to_str().filter(|_| !path.exists()).and_then(Url::parse) {
        Some(url) => Origin::Url(url),
        None if path.as_os_str() == "-" => Origin::Stdin,
        None => Origin::File(path),
    }
}

fn prefix_pair(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(old, new)| (old.into(), new.into())).ok_or("expected OLD=NEW")
}
