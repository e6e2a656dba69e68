//! The event loop: wait, take all that has come, draw once.

use std::collections::VecDeque;
use std::io;
use std::path::Path;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use rustix::process::{Signal, getpgrp, getsid, kill_current_process_group};
use signal_hook::consts::{SIGCONT, SIGSTOP, SIGTSTP};
use signal_hook::low_level::{emulate_default_handler, raise};

use super::config::ThemeChoice;
use super::keyboard::Keyboard;
use super::paint::Painter;
use super::signals::{self, Signals};
use super::state::Store;
use super::terminal::{self, Terminal};
use super::{background, environment};
use crate::app::{App, Done, Effect, Event, OpenError, Opening, Settings, Task};
use crate::ui::{self, Background, Theme};

const TICK: Duration = Duration::from_millis(100);
/// How long the keys of one batch wait, in all, for the jobs that they start. On most profiles that is ample, so
/// keys typed ahead act on the result of those before them, and a change is drawn once.
const GRACE: Duration = Duration::from_millis(12);
const GRACE_FOR_TYPE_AHEAD: Duration = Duration::from_millis(100);
/// How long the old frame stays while a view is made for a new generation. A key ends the wait.
const CATCHING_UP: Duration = Duration::from_secs(1);
/// How long quitting waits for a file that is being written.
const FAREWELL: Duration = Duration::from_secs(1);
/// How long an editor waits for the keyboard, whose reader may be in the middle of an escape sequence.
const HANDOVER: Duration = Duration::from_secs(5);
/// A reply that came after the end would be typed into the shell. So quitting waits for it, until this long after the
/// question.
const ROUND_TRIP: Duration = Duration::from_millis(200);

/// All that wakes the event loop.
pub enum Message {
    /// What was typed at once.
    Input(Vec<Event>),
    /// The terminal's reply.
    Background(Background),
    Done(Done),
    Error(String),
    Signal(i32),
}

enum Ending {
    Quit,
    Failed(Vec<OpenError>),
    Signal(i32),
}

/// How far the question about the terminal's background has got.
#[derive(Clone, Copy, PartialEq)]
enum Question {
    ToAsk,
    Asked(Instant),
    Settled,
}

struct Session {
    app: App,
    choice: ThemeChoice,
    theme: Theme,
    question: Question,
    terminal: Terminal,
    painter: Painter,
    store: Store,
    sender: Sender<Message>,
    receiver: Receiver<Message>,
    /// What has come and is not yet handled.
    backlog: VecDeque<Message>,
    keyboard: Keyboard,
    signals: Signals,
    /// The next SIGCONT ends a stop of our own making, for which the terminal was given back.
    expects_sigcont: bool,
    /// Threads that write files, which should not be cut off.
    writers: Vec<JoinHandle<()>>,
    ending: Option<Ending>,
}

/// Runs the explorer until the user quits. Returns the errors if no profile could be shown at all.
pub fn explore(
    settings: Settings,
    choice: ThemeChoice,
    openings: Vec<Opening>,
) -> io::Result<Vec<OpenError>> {
    let (sender, receiver) = channel();
    let recorder = openings.iter().find_map(|opening| opening.feed.as_ref()?.recorder().cloned());
    let signals = Signals::forward(sender.clone(), recorder.clone())?;
    let terminal = Terminal::take()?;
    signals::watch_for_hangup();
    let keyboard = Keyboard::start(sender.clone())?;
    let store = Store::of_user();
    let (recent, error) = store.recent_files();
    let mut app = App::new(settings, terminal::size(), openings, recent);
    if let Some(error) = error {
        app.update(Event::Error(error));
    }
    let theme = environment::theme(choice, Background::Unknown);
    let mut session = Session {
        app,
        choice,
        question: if environment::should_ask(choice, &theme) { Question::ToAsk } else { Question::Settled },
        theme,
        terminal,
        painter: Painter::default(),
        store,
        sender,
        receiver,
        backlog: VecDeque::new(),
        keyboard,
        signals,
        expects_sigcont: false,
        writers: Vec::new(),
        ending: None,
    };

    let outcome = session.run();
    let Session { mut app, terminal, writers, ending, .. } = session;
    app.stop();
    drop(terminal);
    if let Some(recorder) = recorder {
        recorder.finish();
    }
    let deadline = Instant::now() + FAREWELL;
    while writers.iter().any(|writer| !writer.is_finished()) && Instant::now() < deadline {
        thread::sleep(Duration::from_millis(2));
    }
    // The process is about to end, and freeing a large profile takes a while.
    std::mem::forget(app);
    match ending {
        Some(Ending::Failed(errors)) => Ok(errors),
        Some(Ending::Signal(signal)) => emulate_default_handler(signal).map(|()| Vec::new()),
        Some(Ending::Quit) | None => outcome.map(|()| Vec::new()),
    }
}

impl Session {
    fn run(&mut self) -> io::Result<()> {
        let mut next_tick = Instant::now() + TICK;
        // The first frame comes before any worker can take a core.
        self.draw()?;
        self.perform_effects()?;
        while self.ending.is_none() {
            // A running background job gets no signal from `fg`, so without the terminal the loop must poll.
            if !self.app.scene().jobs.are_busy() && terminal::is_taken() && self.backlog.is_empty() {
                self.backlog.extend(self.receiver.recv().ok());
                next_tick = Instant::now() + TICK;
            } else if self.backlog.is_empty() {
                let wait = next_tick.saturating_duration_since(Instant::now());
                self.backlog.extend(self.receiver.recv_timeout(wait).ok());
            }
            if Instant::now() >= next_tick {
                next_tick = Instant::now() + TICK;
                self.app.update(Event::Tick);
            }
            self.backlog.extend(self.receiver.try_iter());
            let patience = Instant::now() + CATCHING_UP;
            while let Some(message) = self.backlog.pop_front() {
                self.handle(message)?;
                if self.backlog.is_empty() && self.app.is_catching_up() {
                    self.backlog.extend(
                        self.receiver.recv_timeout(patience.saturating_duration_since(Instant::now())).ok(),
                    );
                }
            }
            self.draw()?;
        }
        if matches!(self.ending, Some(Ending::Quit)) {
            self.await_reply();
        }
        Ok(())
    }

    /// Asks once there is something to show: a file that cannot be read ends the program before a reply could come.
    fn ask_for_background(&mut self) -> io::Result<()> {
        let tabs = self.app.scene().tabs;
        if self.question == Question::ToAsk
            && (tabs.all().is_empty() || tabs.all().iter().any(|tab| tab.explorer().is_some()))
        {
            self.question = Question::Asked(Instant::now());
            self.terminal.write(background::QUESTION)?;
        }
        Ok(())
    }

    fn await_reply(&mut self) {
        let Question::Asked(asked) = self.question else { return };
        while let Some(wait) = ROUND_TRIP.checked_sub(asked.elapsed()).filter(|_| terminal::is_taken()) {
            self.keyboard.ask();
            match self.receiver.recv_timeout(wait) {
                Ok(Message::Background(_)) | Err(_) => break,
                Ok(Message::Input(_)) => self.keyboard.answered(),
                Ok(_) => {}
            }
        }
    }

    /// Takes the terminal if it is ours to take, shows the app, and asks for keys.
    fn draw(&mut self) -> io::Result<()> {
        if self.ending.is_some() || !terminal::is_taken() && terminal::is_in_background() {
            return Ok(());
        }
        if !terminal::is_taken() {
            self.terminal.take_again()?;
            let (columns, rows) = terminal::size();
            self.app.update(Event::Resize(columns, rows));
            self.painter.forget();
            self.perform_effects()?;
        }
        self.ask_for_background()?;
        self.terminal.set_mouse(self.app.scene().settings.mouse)?;
        self.terminal.write(&self.painter.paint(&ui::draw(&self.app, &self.theme)))?;
        self.keyboard.ask();
        Ok(())
    }

    fn handle(&mut self, message: Message) -> io::Result<()> {
        match message {
            Message::Input(events) => {
                self.keyboard.answered();
                let deadline = Instant::now() + if events.len() > 1 { GRACE_FOR_TYPE_AHEAD } else { GRACE };
                for event in events {
                    // A terminal that is resized rearranges its text, even if it ends at the same size.
                    if matches!(event, Event::Resize(..)) {
                        self.painter.forget();
                    }
                    self.update(event, deadline)?;
                }
            }
            Message::Background(background) => {
                self.question = Question::Settled;
                self.theme = environment::theme(self.choice, background);
            }
            Message::Done(done) => self.update(Event::Done(done), Instant::now() + GRACE)?,
            Message::Error(error) => self.update(Event::Error(error), Instant::now())?,
            Message::Signal(SIGTSTP) => self.stop(|| raise(SIGSTOP))?,
            Message::Signal(SIGCONT) if self.expects_sigcont => self.expects_sigcont = false,
            // After a stop without warning, a shell may have changed the modes and the screen.
            Message::Signal(SIGCONT) => terminal::give_back(),
            Message::Signal(signal) => self.ending = Some(Ending::Signal(signal)),
        }
        Ok(())
    }

    /// Applies an event, and until `deadline` the results of the jobs that it starts.
    fn update(&mut self, event: Event, deadline: Instant) -> io::Result<()> {
        if self.ending.is_some() {
            return Ok(());
        }
        self.app.update(event);
        let started = self.perform_effects()?;
        while started && self.app.expects_quick_jobs() && self.ending.is_none() {
            match self.receiver.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(Message::Done(done)) => {
                    self.app.update(Event::Done(done));
                    self.perform_effects()?;
                }
                Ok(other) => self.backlog.push_back(other),
                Err(_) => break,
            }
        }
        Ok(())
    }

    /// Returns whether a job was started.
    fn perform_effects(&mut self) -> io::Result<bool> {
        let mut started = false;
        for effect in self.app.take_effects() {
            let sender = self.sender.clone();
            match effect {
                Effect::Run(job) => {
                    let is_writer = job.task() == Task::Export;
                    let work = move || drop(sender.send(Message::Done(job.run())));
                    let worker = thread::Builder::new().stack_size(8 << 20).spawn(work)?;
                    self.writers.extend(is_writer.then_some(worker));
                    started = true;
                }
                Effect::Discard(large) => drop(thread::Builder::new().spawn(move || drop(large))),
                Effect::Remember(path) => {
                    let store = self.store.clone();
                    let write =
                        move || store.remember(&path).map_err(|error| sender.send(Message::Error(error)));
                    self.writers.push(thread::Builder::new().spawn(move || drop(write()))?);
                }
                Effect::Copy(text) => self.terminal.copy(&text)?,
                Effect::Edit(path, line) => self.edit(&path, line),
                Effect::Redraw => self.painter.forget(),
                Effect::Suspend if getsid(None).is_ok_and(|leader| leader == getpgrp()) => {
                    self.app.update(Event::Error("there is no shell to suspend to".into()));
                }
                // The whole group, so that the rest of a pipeline stops too.
                Effect::Suspend => self.stop(|| Ok(kill_current_process_group(Signal::STOP)?))?,
                Effect::Quit => self.ending = Some(Ending::Quit),
                Effect::Fail(errors) => self.ending = Some(Ending::Failed(errors)),
            }
        }
        self.writers.retain(|writer| !writer.is_finished());
        Ok(started)
    }

    /// The terminal is given back first, since the shell takes it as soon as its own child has stopped.
    fn stop(&mut self, send_sigstop: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
        terminal::give_back();
        self.expects_sigcont = true;
        send_sigstop()
    }

    fn edit(&mut self, path: &Path, line: usize) {
        // If a job led here and not a key, the keyboard is being read, and would take the editor's input.
        if self.keyboard.interrupt() {
            while !self.backlog.iter().any(|message| matches!(message, Message::Input(_))) {
                let Ok(message) = self.receiver.recv_timeout(HANDOVER) else { break };
                self.backlog.push_back(message);
            }
        }
        let edited = self.signals.lend(|| {
            terminal::give_back();
            super::editor::edit(path, line)
        });
        if let Err(error) = edited {
            self.app.update(Event::Error(error));
        }
    }
}
