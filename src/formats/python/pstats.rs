//! The file that `python -m cProfile -o FILE` writes: one dictionary, in `marshal`'s encoding. Times are in seconds.
//!
//! ```text
//! {("app.py", 4, "load"): (primitive calls, calls, tottime, cumtime,
//!                          {("app.py", 8, "main"): (calls, primitive calls, tottime, cumtime)})}
//! ```

use super::marshal::{Reader, Scalar, Value};
use super::stats::{self, Calls, Row, Stats};
use crate::formats::shared::json::Number;
use crate::formats::shared::units::SECOND;
use crate::formats::{Confidence, Format, Parser};
use crate::input::Input;
use crate::model::WarningKind::{LeftOut, Recovered};
use crate::model::{Budget, Builder, FrameId, Limit, Result};
use crate::text::escape::decode;

pub const FORMAT: Format = Format {
    name: "pstats",
    producer: "Python",
    cleanups: &[],
    detect: |head| Confidence::Structure.when(detect(head.bytes)),
    parse: Parser::Whole(parse),
};

/// There is no signature, so the first entry must start as one does.
fn detect(head: &[u8]) -> bool {
    let mut reader = Reader::new(head);
    reader.begin_dictionary().is_ok()
        && reader.key().is_ok_and(|key| key.as_ref().and_then(function).is_some())
        && reader.begin_tuple(5).is_ok()
}

fn parse(bytes: &[u8], _: &Input, builder: &mut Builder) -> Result<()> {
    let names = Budget::new(Limit::NAME_USES, bytes.len());
    let mut file = File { reader: Reader::new(bytes), names, stats: Stats::default(), builder };
    let outcome = file.read();
    let File { reader, stats, builder, .. } = file;
    match outcome {
        Err(error) if stats.rows.is_empty() || !error.is_damage() => return Err(error),
        Err(error) => {
            builder.warn(None, Recovered(error));
            builder.set_partial();
        }
        Ok(()) if stats.rows.is_empty() => return Err(reader.expected("a function")),
        Ok(()) if reader.is_at_end() => {}
        Ok(()) => {
            let message = "more follows the first profile, and was not read; open several files with --merge";
            builder.warn(None, LeftOut(message.into()));
        }
    }
    stats.add_to(builder);
    Ok(())
}

/// The file, the line and the name in a key.
fn function<'a>(key: &Value<'a>) -> Option<(&'a [u8], i64, &'a [u8])> {
    let Value::Tuple(items) = key else { return None };
    let [Scalar::Text(file), Scalar::Integer(line), Scalar::Text(name)] = items[..] else { return None };
    Some((file, line, name))
}

struct File<'a, 'b> {
    reader: Reader<'a>,
    names: Budget,
    stats: Stats,
    builder: &'b mut Builder,
}

impl File<'_, '_> {
    fn read(&mut self) -> Result<()> {
        self.reader.begin_dictionary()?;
        while let Some(key) = self.reader.key()? {
            // A key of one word, such as `("__sampled__",)`, is a flag.
            if matches!(&key, Value::Tuple(items) if items.len() == 1) {
                self.reader.value()?;
                continue;
            }
            let frame = self.frame(&key)?;
            self.reader.begin_tuple(5)?;
            let _counts = [self.reader.scalar()?, self.reader.scalar()?];
            let times = [self.reader.scalar()?, self.reader.scalar()?];
            let row = Row { frame, self_time: self.time(times[0])?, total: self.time(times[1])? };
            self.stats.rows.push(row);
            self.read_callers(frame)?;
        }
        Ok(())
    }

    fn read_callers(&mut self, callee: FrameId) -> Result<()> {
        self.reader.begin_dictionary()?;
        while let Some(key) = self.reader.key()? {
            let caller = self.frame(&key)?;
            let (count, times) = match self.reader.value()? {
                Value::Scalar(Scalar::Integer(count)) => (count, None),
                Value::Tuple(items) if let [Scalar::Integer(count), _, self_time, total] = items[..] => {
                    (count, Some((self.time(self_time)?, self.time(total)?)))
                }
                _ => return Err(self.reader.expected("the counts and times of a caller")),
            };
            self.stats.calls.push(Calls { caller, callee, count: count.max(0), times });
        }
        Ok(())
    }

    fn frame(&mut self, key: &Value) -> Result<FrameId> {
        let (file, line, name) =
            function(key).ok_or_else(|| self.reader.expected("a file, a line and a name"))?;
        self.names.spend(file.len() + name.len())?;
        self.builder.check_beside(self.reader.held() + self.stats.calls.len())?;
        let (file, name) = (decode(file), decode(name));
        if file != "~" {
            return Ok(stats::frame(&file, line.try_into().unwrap_or(0), &name, self.builder));
        }
        // pstats prints `<built-in method time.sleep>` in braces.
        let printed =
            name.strip_prefix('<').and_then(|rest| Some(format!("{{{}}}", rest.strip_suffix('>')?)));
        Ok(stats::frame("", 0, printed.as_deref().unwrap_or(&name), self.builder))
    }

    fn time(&self, seconds: Scalar) -> Result<i64> {
        match seconds {
            Scalar::Integer(seconds) => Number::Whole(seconds).times(SECOND),
            Scalar::Float(seconds) => Number::Real(seconds).times(SECOND),
            Scalar::Text(_) => Err(self.reader.expected("a time")),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::formats::shared::printed::testing::{call, self_cost, stated};
    use crate::formats::testing::{error_of, fixture, open, warnings};
    use crate::model::Shape;

    fn milliseconds(time: i64) -> i64 {
        (time + 500_000) / 1_000_000
    }

    /// The figures are those of pstats-text/all.txt, which pstats printed from this file.
    #[test]
    fn a_recording_agrees_with_pstats() {
        let profile = open(fixture("pstats/small.prof"));
        let self_time = |name| milliseconds(self_cost(&profile, "time", name));
        assert_eq!([self_time("<genexpr>"), self_time("{built-in method time.sleep}")], [95, 22]);
        let total = |name| stated(&profile, "time", name).map(milliseconds);
        assert_eq!([total("main"), total("unpack"), total("open_box")], [Some(196), Some(174), Some(112)]);
        let (count, time) = call(&profile, "open_box", "unpack").unwrap();
        assert_eq!((count, milliseconds(time)), (Some(3), 112));
        assert_eq!(
            (profile.shape, profile.bounded_totals.len(), &*warnings(&profile)),
            (Shape::Estimated, 0, "")
        );
    }

    #[test]
    fn python_2_and_the_profile_module_are_read() {
        let old = open(fixture("pstats/python-2.7.prof"));
        assert_eq!(call(&old, "unpack", "weigh").unwrap().0, Some(4));
        let pure = open(fixture("pstats/profile-module.prof"));
        let (count, time) = call(&pure, "unpack", "weigh").unwrap();
        assert_eq!((count, Some(time)), (Some(4), stated(&pure, "time", "weigh")));
        assert!(error_of(*b"{)\x03z\0Tz\0)\x05TTTT{0)\x03z\0Tc").contains("python -m cProfile"));
        assert!(warnings(&pure).contains("by their counts"));
    }

    #[test]
    fn a_cut_or_doubled_file_says_so() {
        let bytes = fixture("pstats/small.prof");
        assert!(warnings(&open(&bytes[..bytes.len() - 20])).contains("cut off"));
        assert!(warnings(&open(bytes.repeat(2))).contains("--merge"));
        assert!(error_of(*b"{)\x03z\x01ai\0\0\0\0z\x01f)\x05i\0\0").contains("cut off"));
    }

    #[test]
    fn references_cannot_multiply_a_long_name() {
        let name = [
            &b"{)\x03z\0Tz\0)\x05TTTT{0\xa9\x03z\x01ai\0\0\0\0u\0\0\x10\0"[..],
            &[b'f'; 1 << 20],
            b")\x05TTTT{",
        ]
        .concat();
        let message = error_of([name, b"r\0\0\0\0T".repeat(1000)].concat());
        assert!(message.contains("its names expand to more than"), "{message}");
    }
}
