//! Makes the exit status and the files agree: a command that fails or is interrupted leaves no output.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fs, io, thread};

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;

use crate::failure::Result;

struct State {
    /// The last signal that came, or 0. It is `None` until signals are watched.
    signal: Option<Arc<AtomicUsize>>,
    /// The outputs that go if the command does not succeed.
    written: Vec<PathBuf>,
    /// The outcome stands, and the process is about to end.
    settled: bool,
}

/// Held during each write, so that a signal takes effect between writes and never within one.
static STATE: Mutex<State> = Mutex::new(State { signal: None, written: Vec::new(), settled: false });

fn state() -> MutexGuard<'static, State> {
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Makes a write past `ulimit -f` fail like any other, where it would kill the process halfway.
pub fn prepare() {
    let _ = signal_hook::flag::register(SIGXFSZ, Arc::default());
}

/// Runs `create`, which makes the file at `path`. That is removed again unless the command succeeds.
pub fn provisionally(path: &Path, create: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    let mut state = watched()?;
    create()?;
    state.written.push(path.into());
    Ok(())
}

/// Runs work on the disk that stays whatever comes of the command. A signal waits for its end.
pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> Result<T> {
    let _state = watched()?;
    Ok(work())
}

/// Runs the command's last work, which cannot be undone. If it succeeds, no signal changes the exit code.
pub fn irrevocably<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let mut state = watched()?;
    work().inspect(|_| state.settled = true)
}

pub fn settle(succeeded: bool) {
    let mut state = state();
    // The watching thread may not have had its turn since a signal came during the last write.
    state.obey_signal();
    state.settled = true;
    if !succeeded {
        state.take_back();
    }
}

impl State {
    fn obey_signal(&mut self) {
        let signal = self.signal.as_ref().map_or(0, |signal| signal.load(Ordering::SeqCst));
        if signal != 0 && !self.settled {
            self.take_back();
            let _ = signal_hook::low_level::emulate_default_handler(signal as i32);
        }
    }

    fn take_back(&mut self) {
        self.written.drain(..).for_each(|path| drop(fs::remove_file(path)));
    }
}

/// Until the first write there is nothing to clear up, so signals keep their usual effect.
fn watched() -> io::Result<MutexGuard<'static, State>> {
    let mut guard = state();
    if guard.signal.is_none() {
        let (stops, last) = ([SIGHUP, SIGINT, SIGQUIT, SIGTERM], Arc::default());
        for signal in stops {
            signal_hook::flag::register_usize(signal, Arc::clone(&last), signal as usize)?;
        }
        let mut signals = Signals::new(stops)?;
        thread::Builder::new().spawn(move || signals.forever().for_each(|_| state().obey_signal()))?;
        guard.signal = Some(last);
    }
    Ok(guard)
}
