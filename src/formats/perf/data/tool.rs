//! The recordings that only perf decodes, by way of the text of `perf script`.

use std::io::{self, BufReader, Read};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::Arc;

use itertools::Itertools;
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::Undecoded;
use crate::formats::perf::script;
use crate::formats::perf::uninlined::Uninlined;
use crate::input::Input;
use crate::model::WarningKind::Tool;
use crate::model::{Builder, Error, ErrorKind, Result};
use crate::text::escape::decode;
use crate::work::Progress;

/// How much of perf's standard error is kept, in bytes.
const MAX_MESSAGE: u64 = 1000;
/// How long a silent perf can delay a cancellation.
const POLL_INTERVAL: Timespec = Timespec { tv_sec: 0, tv_nsec: 20_000_000 };

/// perf unwinds only 127 frames unless it is asked for more, and prints a tracepoint with no period and no frame.
const OPTIONS: [&str; 5] =
    ["--ns", "--max-stack", "8192", "-F", "trace:comm,tid,time,period,event,ip,sym,dso"];

/// Reads what `perf script` prints for the recording at `path`. Of the user's perfconfig only the build-id `cache` counts.
pub fn read(
    perf: Command,
    path: &Path,
    cache: Option<&Path>,
    reason: Undecoded,
    progress: &Arc<Progress>,
    builder: &mut Builder,
) -> Result<()> {
    let cannot_run = |error: io::Error| match error.kind() {
        io::ErrorKind::NotFound => unavailable(reason, "perf is not on PATH"),
        _ => unavailable(reason, &format!("perf cannot be run: {error}")),
    };
    let script = |option| {
        let mut command = Command::new(perf.get_program());
        command.args(perf.get_args()).env("PERF_CONFIG", "/dev/null");
        command.args(cache.iter().flat_map(|cache| [Path::new("--buildid-dir"), cache]));
        command.args(["script", option]).args(OPTIONS).arg("-i").arg(path);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        command
    };
    let plain =
        OnDemand { command: Some(script("--no-inline")), progress: Arc::clone(progress), running: None };
    let modules = Some(Uninlined::new(BufReader::new(plain)));
    let mut child = Running(script("--header").stderr(Stdio::piped()).spawn().map_err(cannot_run)?);
    let pipes = child.0.stdout.take().zip(child.0.stderr.take());
    let (stdout, stderr) = pipes.ok_or_else(|| cannot_run(io::ErrorKind::BrokenPipe.into()))?;
    let message = std::thread::Builder::new().spawn(|| first_words(stderr)).map_err(cannot_run)?;

    let text = Input::from_reader(Output(stdout, Arc::clone(progress)), Arc::clone(progress));
    let samples =
        text.and_then(|text| script::read(&mut text.earning_for(builder.budget()), modules, builder));
    progress.check()?;
    let samples = samples?;

    let status = child.0.wait().map_err(cannot_run)?;
    let message = message.join().unwrap_or_default();
    let said = if message.is_empty() { message } else { format!(": {message}") };
    let failure = format!("`perf script` failed ({status}){said}");
    if samples == 0 {
        let cause =
            if status.success() { format!("`perf script` found no samples in it{said}") } else { failure };
        return Err(Error::new(ErrorKind::Tool(cause.into())));
    } else if !status.success() {
        builder.warn(None, Tool(format!("samples may be missing: {failure}").into()));
    } else if !said.is_empty() {
        builder.warn(None, Tool(format!("`perf script` warns{said}").into()));
    }
    Ok(())
}

/// The error for a recording that needs perf, when that is not to be had.
pub fn unavailable(reason: Undecoded, cause: &str) -> Error {
    let message = format!(
        "only perf can read this perf.data file, because {reason}, and {cause}. Install perf, or run \
         `perf script > profile.txt` where it was recorded and open that"
    );
    Error::new(ErrorKind::Tool(message.into()))
}

/// The start of a stream as one line. The rest is read too, or its writer would block.
fn first_words(mut stream: impl Read) -> String {
    let mut start = Vec::new();
    let _ = stream.by_ref().take(MAX_MESSAGE).read_to_end(&mut start);
    let _ = io::copy(&mut stream, &mut io::sink());
    decode(&start).split_whitespace().join(" ")
}

/// A child that does not outlive the load, however that ends.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// perf's output. perf can be silent for minutes while it loads symbols, so waiting for it can be cancelled.
struct Output(ChildStdout, Arc<Progress>);

impl Read for Output {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while poll(&mut [PollFd::new(&self.0, PollFlags::IN)], Some(&POLL_INTERVAL))? == 0 {
            self.1.check().map_err(|_| io::Error::other("cancelled"))?;
        }
        self.0.read(buffer)
    }
}

/// The output of a perf that is started by the first read, since most files have no need of it.
struct OnDemand {
    command: Option<Command>,
    progress: Arc<Progress>,
    running: Option<(Output, Running)>,
}

impl Read for OnDemand {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let Some(mut command) = self.command.take() {
            let mut child = Running(command.spawn()?);
            self.running =
                child.0.stdout.take().map(|stdout| (Output(stdout, Arc::clone(&self.progress)), child));
        }
        self.running.as_mut().map_or(Ok(0), |(output, _)| output.read(buffer))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::testing::{frames, stacks, warnings};
    use crate::model::Profile;

    /// Stands in for perf. Its last argument is the recording.
    const PRINT: &str =
        r#"for path; do :; done; printf 'app 1 1.000000: 7 cycles:\n\t1 %s (%s)\n' "$PERF_CONFIG" "$path""#;
    const PATH: &str = "/-x; $exit 'a";

    fn with_perf(script: &str, progress: &Arc<Progress>) -> Result<Profile> {
        let mut perf = Command::new("sh");
        let mut builder = Builder::default();
        perf.args(["-c", script, "perf"]);
        read(perf, Path::new(PATH), None, Undecoded::Trace, progress, &mut builder)?;
        builder.finish("perf-script")
    }

    #[test]
    fn perf_gets_the_path_whatever_it_is_and_no_configuration() {
        let profile = with_perf(PRINT, &Arc::default()).unwrap();
        assert_eq!(
            frames(&profile).map(|frame| (frame.name, frame.module)).collect_vec(),
            [("/dev/null", PATH)]
        );
        assert_eq!(warnings(&profile), "");
    }

    #[test]
    fn an_error_comes_with_the_message_of_perf() {
        let fail = "echo 'bad\nrecord' >&2; exit 3";
        let error = with_perf(fail, &Arc::default()).unwrap_err();
        assert_eq!(error.message(), "`perf script` failed (exit status: 3): bad record");
        let partial = with_perf(&format!("{PRINT}; {fail}"), &Arc::default()).unwrap();
        assert_eq!(stacks(&partial, "cycles"), ["/dev/null 7"]);
        assert!(warnings(&partial).ends_with("bad record"));
    }

    #[test]
    fn a_function_that_is_printed_only_as_inlined_gets_its_module_from_a_second_perf() {
        let script = r#"
            printf 'app 1 1.000000: 7 cycles:\n\t11 other (/other)\n\napp 1 2.000000: 7 cycles:\n'
            case $2 in
                --no-inline) printf '\t11 fold.constprop.0 (/lib)\n';;
                *) printf '\t11 mix (inlined)\n\t11 fold (inlined)\n';;
            esac
            printf '\t22 main (/app)\n\n'"#;
        let profile = with_perf(script, &Arc::default()).unwrap();
        let frames = profile.symbols.frames().map(|frame| profile.symbols.frame(frame));
        let modules = frames.map(|frame| format!("{} {}", frame.name, frame.module)).collect_vec();
        assert_eq!(modules, ["other /other", "main /app", "fold /lib", "mix /lib"]);
    }

    #[test]
    fn a_missing_perf_is_named() {
        let perf = Command::new("/nonexistent/perf");
        let missing =
            read(perf, Path::new(PATH), None, Undecoded::Trace, &Arc::default(), &mut Builder::default());
        assert!(missing.unwrap_err().message().contains("such as Intel PT's, and perf is not on PATH"));
    }

    #[test]
    fn cancelling_ends_a_silent_perf() {
        let folder = tempfile::tempdir().unwrap();
        let progress = Arc::<Progress>::default();
        let shared = Arc::clone(&progress);
        let note = folder.path().join("pid");
        let script = format!("echo $$ > '{}'; exec sleep 600", note.display());
        let load = std::thread::spawn(move || with_perf(&script, &shared).map(drop));
        let started = || std::fs::read_to_string(&note).ok()?.trim().parse().ok();
        let pid = std::iter::repeat_with(started).flatten().next().unwrap();
        progress.cancel();
        assert_eq!(load.join().unwrap().unwrap_err().message(), "cancelled");
        assert!(rustix::process::test_kill_process(rustix::process::Pid::from_raw(pid).unwrap()).is_err());
    }
}
