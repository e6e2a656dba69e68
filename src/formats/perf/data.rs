//! perf.data, which only perf can turn into names: it knows the build ids, the kernel's symbols and how to unwind.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::Arc;

use itertools::Itertools;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use tempfile::NamedTempFile;

use super::modules::Modules;
use super::script;
use crate::input::Input;
use crate::model::WarningKind::Tool;
use crate::model::{Builder, Error, ErrorKind, Result};
use crate::text::escape::decode;
use crate::work::Progress;

/// How much of perf's standard error is kept, in bytes.
const MAX_MESSAGE: u64 = 1000;
/// How long a silent perf can delay a cancellation.
const POLL_INTERVAL: Timespec = Timespec { tv_sec: 0, tv_nsec: 20_000_000 };

/// The magic number in either byte order, or that of the first version.
pub fn detect(head: &[u8]) -> bool {
    [b"PERFILE2", b"2ELIFREP", b"PERFFILE"].iter().any(|magic| head.starts_with(*magic))
}

/// Reads what `perf script` prints for the input.
pub fn read(perf: Command, input: &mut Input, builder: &mut Builder) -> Result<()> {
    match plain_file(input) {
        Some(path) => run(perf, &path, input.progress(), builder),
        None => run(perf, copy(input)?.path(), input.progress(), builder),
    }
}

/// The input's file, if perf can read it as it is. The path is absolute, so it is neither an option nor `-`.
fn plain_file(input: &Input) -> Option<PathBuf> {
    let path = input.path()?.canonicalize().ok()?;
    let mut magic = [0; 8];
    File::open(&path).ok()?.read_exact(&mut magic).ok()?;
    detect(&magic).then_some(path)
}

/// perf seeks in its input, so a pipe or a compressed file has to become a plain file first.
fn copy(input: &mut Input) -> Result<NamedTempFile> {
    let attempt = "copy it to a temporary file for perf to read";
    let failed =
        |error: io::Error| Error::new(ErrorKind::Io(attempt, format!("{error}. Try another TMPDIR")));
    let mut file = NamedTempFile::new().map_err(failed)?;
    let mut buffer = vec![0; 1 << 20];
    let mut copied = 0;
    loop {
        let length = input.fill(&mut buffer)?;
        if length == 0 {
            return Ok(file);
        }
        copied += length;
        input.check_expansion(copied)?;
        file.write_all(&buffer[..length]).map_err(failed)?;
    }
}

fn run(mut perf: Command, path: &Path, progress: &Arc<Progress>, builder: &mut Builder) -> Result<()> {
    let mut plain = Command::new(perf.get_program());
    plain.args(perf.get_args()).args(["script", "--no-inline", "--ns", "-i"]).arg(path);
    plain.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let plain = OnDemand { command: Some(plain), progress: Arc::clone(progress), running: None };
    let modules = Some(Modules::new(BufReader::new(plain)));

    perf.args(["script", "--header", "--ns", "-i"]).arg(path);
    perf.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = Running(perf.spawn().map_err(cannot_run)?);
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
    let outcome = match status.success() {
        false => format!("`perf script` failed ({status}){said}"),
        true if samples == 0 => format!("`perf script` found no samples in it{said}"),
        true => format!("`perf script` warns{said}"),
    };
    if samples == 0 {
        return Err(Error::new(ErrorKind::Tool(outcome.into())));
    } else if !status.success() {
        builder.warn(None, Tool(format!("samples may be missing: {outcome}").into()));
    } else if !said.is_empty() {
        builder.warn(None, Tool(outcome.into()));
    }
    Ok(())
}

fn cannot_run(error: io::Error) -> Error {
    let cause = match error.kind() {
        io::ErrorKind::NotFound => "perf is not on PATH".into(),
        _ => format!("perf cannot be run: {error}"),
    };
    let message = format!(
        "it is a perf.data file, which only perf can read, and {cause}. Install perf, or run \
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
    use crate::formats::testing::{stacks, warnings};
    use crate::model::{Origin, Profile};

    /// Stands in for perf: its fifth argument is the file, which holds the text after a line of magic.
    const PRINT: &str = r#"tail -n +2 "$5""#;
    const DATA: &str = "PERFILE2\napp 1 1.000000: 7 cycles:\n\t1 f (/a)\n";

    fn with_perf(script: &str, mut input: Input) -> Result<Profile> {
        let mut perf = Command::new("sh");
        let mut builder = Builder::default();
        perf.args(["-c", script, "perf"]);
        read(perf, &mut input, &mut builder)?;
        builder.finish("perf-script")
    }

    #[test]
    fn a_file_is_passed_whatever_its_name_and_a_pipe_is_copied() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("-x; $(exit) 'a");
        std::fs::write(&path, DATA).unwrap();
        for input in [Input::open(&Origin::File(path), Arc::default()).unwrap(), Input::of(DATA)] {
            let profile = with_perf(PRINT, input).unwrap();
            assert_eq!((stacks(&profile, "cycles"), warnings(&profile)), (vec!["f 7".into()], String::new()));
        }
    }

    #[test]
    fn an_error_comes_with_the_message_of_perf() {
        let fail = "echo 'bad\nrecord' >&2; exit 3";
        let error = with_perf(fail, Input::of(DATA)).unwrap_err();
        assert_eq!(error.message(), "`perf script` failed (exit status: 3): bad record");
        let partial = with_perf(&format!("{PRINT}; {fail}"), Input::of(DATA)).unwrap();
        assert_eq!(stacks(&partial, "cycles"), ["f 7"]);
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
        let profile = with_perf(script, Input::of(DATA)).unwrap();
        let frames = profile.symbols.frames().map(|frame| profile.symbols.frame(frame));
        let modules = frames.map(|frame| format!("{} {}", frame.name, frame.module)).collect_vec();
        assert_eq!(modules, ["other /other", "main /app", "fold /lib", "mix /lib"]);
    }

    #[test]
    fn a_missing_perf_is_named() {
        let missing = read(Command::new("/nonexistent/perf"), &mut Input::of(DATA), &mut Builder::default());
        assert!(missing.unwrap_err().message().contains("perf is not on PATH"));
    }

    #[test]
    fn cancelling_ends_a_silent_perf() {
        let input = Input::of(DATA);
        let folder = tempfile::tempdir().unwrap();
        let progress = Arc::clone(input.progress());
        let note = folder.path().join("pid");
        let script = format!("echo $$ > '{}'; exec sleep 600", note.display());
        let load = std::thread::spawn(move || with_perf(&script, input).map(drop));
        let started = || std::fs::read_to_string(&note).ok()?.trim().parse().ok();
        let pid = std::iter::repeat_with(started).flatten().next().unwrap();
        progress.cancel();
        assert_eq!(load.join().unwrap().unwrap_err().message(), "cancelled");
        assert!(rustix::process::test_kill_process(rustix::process::Pid::from_raw(pid).unwrap()).is_err());
    }
}
