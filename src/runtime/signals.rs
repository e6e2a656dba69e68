//! The threads that wait for signals and for the terminal's end. Nobody joins them.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};
use signal_hook::consts::{SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGSTOP, SIGTERM, SIGTSTP};
use signal_hook::low_level::{emulate_default_handler, raise};

use super::session::Message;
use crate::load::record::Recorder;

/// How long the main thread gets to tidy up. It may be stuck writing to a connection that has stalled.
const LAST_CHANCE: Duration = Duration::from_secs(2);

/// Passes signals on to the event loop.
#[derive(Clone, Default)]
pub struct Signals {
    is_lent: Arc<AtomicBool>,
    /// Set by the handler itself, so an interrupt that ended the editor is known before the thread sees it.
    is_interrupted: Arc<AtomicBool>,
    /// A profiler at work, which must be ended before the program is.
    recorder: Option<Arc<Recorder>>,
}

impl Signals {
    pub fn forward(messages: Sender<Message>, recorder: Option<Arc<Recorder>>) -> io::Result<Signals> {
        let signals = Signals { recorder, ..Signals::default() };
        for signal in [SIGINT, SIGQUIT] {
            signal_hook::flag::register(signal, Arc::clone(&signals.is_interrupted))?;
        }
        let mut arriving =
            signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGCONT])?;
        let own = signals.clone();
        std::thread::spawn(move || arriving.forever().for_each(|signal| own.pass_on(signal, &messages)));
        Ok(signals)
    }

    /// Runs another program, to which the signals from the keyboard then belong.
    pub fn lend<T>(&self, program: impl FnOnce() -> T) -> T {
        self.is_lent.store(true, Ordering::SeqCst);
        let outcome = program();
        self.is_interrupted.store(false, Ordering::SeqCst);
        self.is_lent.store(false, Ordering::SeqCst);
        outcome
    }

    fn pass_on(&self, signal: i32, messages: &Sender<Message>) {
        match (signal, self.is_lent.load(Ordering::SeqCst)) {
            (SIGINT | SIGQUIT | SIGCONT, true) => {}
            (SIGINT | SIGQUIT, false) if !self.is_interrupted.load(Ordering::SeqCst) => {}
            (SIGTSTP, true) => drop(raise(SIGSTOP)),
            (SIGTSTP | SIGCONT, false) => drop(messages.send(Message::Signal(signal))),
            _ => {
                let _ = messages.send(Message::Signal(signal));
                if let Some(recorder) = &self.recorder {
                    recorder.finish();
                }
                std::thread::sleep(LAST_CHANCE);
                let _ = crossterm::terminal::disable_raw_mode();
                let _ = emulate_default_handler(signal);
            }
        }
    }
}

/// Ends the program when the terminal goes, even if no SIGHUP comes: crossterm's reader would spin for ever.
pub fn watch_for_hangup() {
    std::thread::spawn(|| {
        let terminal = io::stdout();
        let mut watched = [PollFd::new(&terminal, PollFlags::empty())];
        while poll(&mut watched, None) == Err(rustix::io::Errno::INTR) {}
        if watched[0].revents().intersects(PollFlags::HUP | PollFlags::ERR) {
            let _ = raise(SIGHUP);
        }
    });
}
