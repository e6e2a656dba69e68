//! The threads that wait for keys, for signals and for the terminal's end. Nobody joins them.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use crossterm::event::{self, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEventKind};
use rustix::event::{PollFd, PollFlags, poll};
use signal_hook::consts::{SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGSTOP, SIGTERM, SIGTSTP};
use signal_hook::low_level::{emulate_default_handler, raise};

use super::terminal::sane_size;
use crate::app::{Done, Event, Key, Mouse};

const DOUBLE_CLICK: Duration = Duration::from_millis(400);
/// How long the main thread gets to tidy up. It may be stuck writing to a connection that has stalled.
const LAST_CHANCE: Duration = Duration::from_secs(2);
/// With the `use-dev-tty` feature, a poll of no time at all never finds anything.
const ALREADY_THERE: Duration = Duration::from_millis(if cfg!(target_os = "macos") { 1 } else { 0 });

/// All that wakes the event loop.
pub enum Message {
    /// What was typed at once. No more is read until the loop asks, so that an editor can have the keyboard.
    Input(Vec<Event>),
    Done(Done),
    Trouble(String),
    Signal(i32),
}

/// Starts reading the terminal. Returns the way to ask for the next batch.
pub fn read_input(messages: Sender<Message>) -> Sender<()> {
    let (next, asked): (_, Receiver<()>) = channel();
    std::thread::spawn(move || {
        let mut last_click = None;
        let read = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| -> io::Result<()> {
            loop {
                let mut batch = Vec::new();
                translate(event::read()?, &mut last_click, &mut batch);
                while batch.len() < 4096 && event::poll(ALREADY_THERE)? {
                    translate(event::read()?, &mut last_click, &mut batch);
                }
                if messages.send(Message::Input(batch)).is_err() || asked.recv().is_err() {
                    return Ok(());
                }
            }
        }));
        if !matches!(read, Ok(Ok(()))) {
            let _ = messages.send(Message::Signal(SIGHUP));
        }
    });
    next
}

fn translate(event: event::Event, last_click: &mut Option<(Instant, u16, u16)>, batch: &mut Vec<Event>) {
    match event {
        event::Event::Key(pressed) if pressed.kind != KeyEventKind::Release => {
            // Esc and a key that arrive together, as they do over a slow line, look like Alt.
            if pressed.modifiers.contains(KeyModifiers::ALT)
                && !matches!(pressed.code, KeyCode::Up | KeyCode::Down | KeyCode::Left | KeyCode::Right)
            {
                batch.push(Event::Key(Key::Esc));
            }
            batch.extend(key(pressed).map(Event::Key));
        }
        event::Event::Mouse(mouse) => batch.extend(match (mouse.kind, mouse.column, mouse.row) {
            (MouseEventKind::Down(MouseButton::Left), x, y) => {
                let is_double = last_click.is_some_and(|(when, column, row)| {
                    (column, row) == (x, y) && when.elapsed() < DOUBLE_CLICK
                });
                *last_click = (!is_double).then(|| (Instant::now(), x, y));
                Some(Event::Mouse(Mouse::Click { x, y, is_double }))
            }
            (MouseEventKind::ScrollUp, ..) => Some(Event::Mouse(Mouse::WheelUp)),
            (MouseEventKind::ScrollDown, ..) => Some(Event::Mouse(Mouse::WheelDown)),
            _ => None,
        }),
        event::Event::Resize(columns, rows) => {
            let (columns, rows) = sane_size((columns, rows));
            batch.push(Event::Resize(columns, rows));
        }
        _ => {}
    }
}

fn key(pressed: KeyEvent) -> Option<Key> {
    let is_control = pressed.modifiers.contains(KeyModifiers::CONTROL);
    Some(match pressed.code {
        KeyCode::Char('j') if is_control => Key::Enter,
        KeyCode::Char(letter) if is_control => Key::Ctrl(letter),
        KeyCode::Char(character) => Key::Char(character),
        KeyCode::F(number) => Key::Function(number),
        KeyCode::Up => Key::Up,
        KeyCode::Down => Key::Down,
        KeyCode::Left => Key::Left,
        KeyCode::Right => Key::Right,
        KeyCode::PageUp => Key::PageUp,
        KeyCode::PageDown => Key::PageDown,
        KeyCode::Home => Key::Home,
        KeyCode::End => Key::End,
        KeyCode::Enter => Key::Enter,
        KeyCode::Esc => Key::Esc,
        KeyCode::Tab => Key::Tab,
        KeyCode::BackTab => Key::BackTab,
        KeyCode::Backspace => Key::Backspace,
        KeyCode::Delete => Key::Delete,
        _ => return None,
    })
}

/// Passes signals on. Returns a flag to set while another program has the terminal, whose keys are then its own.
pub fn forward_signals(messages: Sender<Message>) -> io::Result<Arc<AtomicBool>> {
    let mut signals =
        signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGCONT])?;
    let flag = Arc::<AtomicBool>::default();
    let is_lent = Arc::clone(&flag);
    std::thread::spawn(move || {
        for signal in signals.forever() {
            match (signal, is_lent.load(Ordering::SeqCst)) {
                (SIGINT | SIGQUIT | SIGCONT, true) => {}
                (SIGTSTP, true) => drop(raise(SIGSTOP)),
                (SIGTSTP | SIGCONT, false) => drop(messages.send(Message::Signal(signal))),
                _ => {
                    let _ = messages.send(Message::Signal(signal));
                    std::thread::sleep(LAST_CHANCE);
                    let _ = emulate_default_handler(signal);
                }
            }
        }
    });
    Ok(flag)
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
