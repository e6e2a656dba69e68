//! The command that has no name: the explorer, or a summary where there is no terminal.

use std::io::{self, IsTerminal};

use super::arguments::{Arguments, origin};
use super::{Failure, complain, reports};
use crate::analysis::Request;
use crate::app::{Recipe, Refusal};
use crate::model::Origin;
use crate::runtime::config::Config;
use crate::runtime::{self};

const DEMOS: [Origin; 2] = [
    Origin::Embedded("solver-cpu.txt", include_bytes!("../../assets/demo/solver-cpu.txt")),
    Origin::Embedded("indexer.massif", include_bytes!("../../assets/demo/indexer.massif")),
];

pub fn explore(arguments: &Arguments, request: Request, config: Config) -> Result<(), Failure> {
    let reading = &arguments.reading;
    let mut origins: Vec<Origin> = DEMOS.into_iter().filter(|_| arguments.demo).collect();
    origins.extend(arguments.files.iter().cloned().map(origin));
    if origins.is_empty() && !io::stdin().is_terminal() {
        origins.push(Origin::Stdin);
    }
    let from_stdin = origins.iter().chain(&request.base).filter(|origin| **origin == Origin::Stdin).count();
    if from_stdin > 1 || request.base == Some(Origin::Stdin) && origins.len() > 1 {
        return Err(Failure::Usage("standard input can be read only once".into()));
    } else if from_stdin == 1 && io::stdin().is_terminal() {
        return Err(Failure::Usage("`-` is standard input, but nothing is piped in".into()));
    }
    let profiles: Vec<Vec<Origin>> =
        origins.chunks(if reading.merge { usize::MAX } else { 1 }).map(<[_]>::to_vec).collect();
    if !io::stdout().is_terminal() {
        return match profiles[..] {
            [] => Err(Failure::Usage("give a FILE: the file picker needs a terminal".into())),
            _ => reports::summaries(&profiles, reading, &request),
        };
    }

    let (options, mut settings) = (reading.options(), config.settings);
    settings.mouse |= arguments.mouse;
    settings.binary.clone_from(&options.binary);
    settings.sources.roots.splice(..0, reading.source_root.iter().cloned());
    settings.sources.prefixes.splice(..0, reading.source_map.iter().cloned());
    let recipe = |origins| Recipe {
        origins,
        options: options.clone(),
        request: request.clone(),
        strict: reading.strict,
    };
    let theme = runtime::theme(arguments.theme.unwrap_or(config.theme));
    let explored = runtime::explore(settings, theme, profiles.into_iter().map(recipe).collect());
    let mut refusals =
        explored.map_err(|error| Failure::Input(format!("cannot use the terminal: {error}")))?;
    let last = refusals.pop();
    refusals.iter().for_each(|refusal| complain(refusal.message()));
    match last {
        Some(Refusal::Input(message)) => Err(Failure::Input(message)),
        Some(Refusal::Usage(message)) => Err(Failure::Usage(message)),
        None => Ok(()),
    }
}
