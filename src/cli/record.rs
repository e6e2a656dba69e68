//! `proftui record`: the explorer on a recording that goes on, or a summary at its end where there is no terminal.

use std::io::{self, IsTerminal};
use std::sync::Arc;
use std::thread;

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;

use super::arguments::{Arguments, RecordArguments};
use super::{Error, Usage, complain, explore, reports};
use crate::analysis::Request;
use crate::app::{OpenError, Opening};
use crate::load::record::{Plan, Profiler, Recorder, Target};
use crate::load::{Feed, LoadError};
use crate::model::Origin;
use crate::runtime::config::Config;
use crate::text::escape;

pub fn record(
    asked: &RecordArguments,
    arguments: &Arguments,
    request: Request,
    config: Config,
) -> Result<(), Error> {
    if asked.pid.is_some() && asked.with == Some(Profiler::Massif) {
        return Err(Usage::MassifAttached.into());
    }
    let has_screen = io::stdout().is_terminal();
    // A signal from now on must not leave the profiler behind.
    let mut signals = Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
    let plan = Plan {
        target: asked.pid.map_or_else(|| Target::Command(asked.command.clone()), Target::Process),
        profiler: asked.with,
        call_graph: asked.call_graph,
        output: asked.output.clone(),
        duration: asked.duration,
        is_behind_screen: has_screen,
    };
    let recorder = Recorder::start(&plan).map_err(Error::Record)?;
    let source = arguments.reading.source(vec![Origin::File(recorder.path.clone())]);
    let outcome = if has_screen {
        let feed = Some(Feed::of_recorder(&source, &recorder));
        let opening = Opening { source, request, strict: arguments.reading.strict, feed };
        explore::on_screen(arguments, config, vec![opening])
    } else {
        complain(&format!("recording: {}", recorder.command));
        let interrupted = Arc::clone(&recorder);
        thread::spawn(move || {
            for signal in signals.forever() {
                // Once the recording has ended, there is only the summary left to interrupt.
                if interrupted.has_ended() {
                    interrupted.finish();
                    let _ = signal_hook::low_level::emulate_default_handler(signal);
                }
                interrupted.interrupt();
            }
        });
        recorder.wait();
        reports::summaries(&[source], &arguments.reading, &request).map_err(|error| match error {
            Error::Open(OpenError::Load(LoadError { cause, .. })) => Error::Record(recorder.failure(cause)),
            other => other,
        })
    };
    recorder.finish();
    if recorder.path.exists() {
        let exit = recorder.exit().map(|exit| format!("{exit}; ")).unwrap_or_default();
        complain(&format!("{exit}the recording is in {}", escape::path(&recorder.path)));
    }
    outcome
}
