//! The command that has no name: the explorer, or a summary where there is no terminal.

use std::io::{self, IsTerminal};

use super::arguments::{Arguments, origin};
use super::{Error, Usage, complain, reports};
use crate::analysis::Request;
use crate::app::Opening;
use crate::load::Feed;
use crate::model::Origin;
use crate::runtime::{self, config::Config};

const DEMOS: [Origin; 2] = [
    Origin::Embedded("solver-cpu.txt", include_bytes!("../../assets/demo/solver-cpu.txt")),
    Origin::Embedded("indexer.massif", include_bytes!("../../assets/demo/indexer.massif")),
];

pub fn explore(arguments: &Arguments, request: Request, config: Config) -> Result<(), Error> {
    let reading = &arguments.reading;
    let mut origins: Vec<Origin> = DEMOS.into_iter().filter(|_| arguments.demo).collect();
    origins.extend(arguments.files.iter().cloned().map(origin));
    if origins.is_empty() && !io::stdin().is_terminal() {
        origins.push(Origin::Stdin);
    }
    let from_stdin = origins.iter().chain(&request.base).filter(|origin| **origin == Origin::Stdin).count();
    if from_stdin > 1 || request.base.contains(&Origin::Stdin) && origins.len() > 1 {
        return Err(Usage::StdinTwice.into());
    } else if from_stdin == 1 && io::stdin().is_terminal() {
        return Err(Usage::NothingPiped.into());
    }
    let groups = origins.chunks(if reading.merge { usize::MAX } else { 1 });
    let sources: Vec<_> = groups.map(|origins| reading.source(origins.to_vec())).collect();
    if !io::stdout().is_terminal() {
        return match sources[..] {
            [] => Err(Usage::NoTerminal.into()),
            _ => reports::summaries(&sources, reading, &request),
        };
    }

    if arguments.follow && sources.iter().any(|source| source.origins.len() > 1) {
        return Err(Usage::FollowsMerged.into());
    }
    let opening = |source| {
        let feed = Feed::of(&source, arguments.follow);
        Opening { source, request: request.clone(), strict: reading.strict, feed }
    };
    on_screen(arguments, config, sources.into_iter().map(opening).collect())
}

pub fn on_screen(arguments: &Arguments, config: Config, openings: Vec<Opening>) -> Result<(), Error> {
    let reading = &arguments.reading;
    let mut settings = config.settings;
    settings.mouse |= arguments.mouse;
    settings.binaries.clone_from(&reading.binary);
    settings.sources.roots.splice(..0, reading.source_root.iter().cloned());
    settings.sources.prefixes.splice(..0, reading.source_map.iter().cloned());
    let theme = arguments.theme.unwrap_or(config.theme);
    let explored = runtime::explore(settings, theme, openings);
    let mut errors = explored.map_err(Error::Terminal)?;
    let last = errors.pop();
    errors.iter().for_each(|error| complain(&error.to_string()));
    last.map_or(Ok(()), |error| Err(error.into()))
}
