//! A profile's warnings. Each is shown once, until the next key; after that only their count is.

use foldhash::HashSet;
use itertools::chain;

use super::Explorer;
use crate::analysis::{Answer, QueryWarning};
use crate::model::{Error, Warning};

#[derive(Debug, Default)]
pub struct Announcements {
    known: HashSet<String>,
    unread: Vec<String>,
    /// The last answer's own warnings, which may not hold for the next.
    of_query: Vec<String>,
    trouble: Option<Error>,
}

impl Announcements {
    /// Takes the warnings of an answer that were not among those of the earlier ones.
    pub fn add(&mut self, answer: &Answer) {
        // The row of context names a filter that matches nothing for as long as it is in force.
        let of_query = answer.costs().warnings.iter().filter(|it| !matches!(it, QueryWarning::Unmatched(_)));
        let stale = std::mem::replace(&mut self.of_query, of_query.map(ToString::to_string).collect());
        self.unread.retain(|text| !stale.contains(text) || self.of_query.contains(text));
        // A warning about the whole file is recorded at line 1.
        let text = |it: &Warning| if it.line == Some(1) { it.message() } else { it.to_string() };
        // In a live profile a warning comes again with a higher count, and is no news.
        let of_file =
            |prefix, it: &Warning| (format!("{prefix}{}", it.kind), format!("{prefix}{}", text(it)));
        let all = chain!(
            self.of_query.iter().map(|text| (text.clone(), text.clone())),
            answer.profile.warnings.iter().map(|it| of_file("", it)),
            of_baseline(answer).iter().map(|it| of_file("in the baseline: ", it)),
        );
        self.unread.extend(all.filter_map(|(cause, text)| self.known.insert(cause).then_some(text)));
    }
}

/// The baseline's warnings, unless it is a part of the profile itself.
fn of_baseline(answer: &Answer) -> &[Warning] {
    let baseline = answer.query.baseline.as_ref().filter(|baseline| !baseline.is_same_file());
    baseline.map_or(&[], |baseline| &baseline.profile.warnings)
}

impl Explorer {
    pub fn warning_count(&self) -> usize {
        self.answer.costs().warnings.len() + self.profile().warnings.len() + of_baseline(&self.answer).len()
    }

    /// The query's warnings, the profile's and the baseline's.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        chain!(
            self.answer.costs().warnings.iter().map(ToString::to_string),
            self.profile().warnings.iter().map(ToString::to_string),
            of_baseline(&self.answer).iter().map(|warning| format!("in the baseline: {warning}")),
        )
    }

    pub fn unread_warnings(&self) -> &[String] {
        &self.announcements.unread
    }

    /// Shows a live source's trouble whole, until a key or its end. One that goes on is not shown again.
    pub(in crate::app) fn announce(&mut self, trouble: Option<&Error>) {
        let Announcements { unread, trouble: last, .. } = &mut self.announcements;
        if trouble.map(|it| &it.kind) != last.as_ref().map(|it| &it.kind) {
            let over = std::mem::replace(last, trouble.cloned()).map(|it| it.to_string());
            unread.retain(|text| Some(text) != over.as_ref());
            unread.extend(trouble.map(Error::to_string));
        }
    }

    pub(super) fn dismiss_warnings(&mut self) {
        self.announcements.unread.clear();
    }
}
