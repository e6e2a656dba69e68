//! The source lines that stand between instructions.

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashMap;

use super::{Gap, Row, SourceFiles};
use crate::binaries::demangled;
use crate::binaries::dwarf::{SourceFrame, Subprogram};
use crate::text::escape::visible;
use crate::text::shorten::{file_name, short_name};

/// How many source files one listing reads.
const MAX_FILES: usize = 200;

/// The source files of a listing, each read once.
pub struct Sources<'a> {
    files: &'a SourceFiles,
    texts: HashMap<Arc<str>, Option<(PathBuf, Vec<String>)>>,
}

impl<'a> Sources<'a> {
    pub fn new(files: &'a SourceFiles) -> Self {
        Sources { files, texts: HashMap::default() }
    }

    /// What is wrong with a file that was looked for.
    pub fn gap(&self, file: &str) -> Option<Gap> {
        let name = visible(file).into_owned();
        match self.texts.get(file)? {
            None => Some(Gap::NoSource(name)),
            Some((path, _)) => self.files.is_newer(path).then_some(Gap::Newer(name)),
        }
    }

    /// The lines to put between two instructions: the function's own if that has changed, and the innermost inlined one.
    pub fn rows(&mut self, before: &[SourceFrame], frames: &[SourceFrame]) -> Vec<Row> {
        let differs = |a: Option<&SourceFrame>, b: Option<&SourceFrame>| {
            a.map(|it| (&it.file, it.line)) != b.map(|it| (&it.file, it.line))
        };
        let is_new = differs(before.last(), frames.last());
        let is_inlined = frames.len() > 1;
        let has_own = differs(before.first(), frames.first()) || is_new && !is_inlined;
        let mut rows = Vec::new();
        if has_own && let Some(own) = frames.first().filter(|frame| frame.line > 0) {
            rows.push(self.row(own, false));
        }
        if is_inlined
            && (is_new || has_own)
            && let Some(inner) = frames.last().filter(|frame| frame.line > 0)
        {
            rows.push(self.row(inner, true));
        }
        rows
    }

    fn row(&mut self, SourceFrame { function, file, line }: &SourceFrame, is_inlined: bool) -> Row {
        let has_room = self.texts.len() < MAX_FILES;
        let read = || if has_room { self.files.read(file).ok() } else { None };
        let lines = self.texts.entry(Arc::clone(file)).or_insert_with(read);
        let text = lines
            .as_ref()
            .and_then(|(_, lines)| lines.get(*line as usize - 1))
            .map(|text| text.trim().to_owned());
        let name = |function: &Arc<Subprogram>| visible(&short_name(&demangled(&function.name))).into_owned();
        let inlined = function.as_ref().filter(|_| is_inlined).map(name);
        Row::Source { place: format!("{}:{line}", visible(file_name(file))), inlined, text }
    }
}
