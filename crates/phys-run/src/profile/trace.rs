//! A trace file in Chrome's format, with a track for each thread and for each count.

use std::{
    fs::File,
    io::{self, BufWriter, Read, Write},
    path::{Path, PathBuf},
};

use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use phys_comm::Communicator;
use serde_json::json;

use super::{
    handle::Profile,
    span::{Span, Value},
    tape::{StepRange, Tape, TraceLevel},
};

/// A step has few stages, and to write them at once would cost more in cold caches than in work.
const STEPS_PER_WRITE: u32 = 32;

enum Sink {
    Plain(File),
    Compressed(Box<GzEncoder<File>>),
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Plain(file) => file.write(bytes),
            Self::Compressed(encoder) => encoder.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A trace of what a [`Profile`] sees, for <https://ui.perfetto.dev>.
pub struct Trace {
    path: PathBuf,
    profile: Profile,
    comm: Communicator,
    /// Only the leading rank has it.
    file: Option<BufWriter<Sink>>,
    /// How many threads it has named.
    named: usize,
    /// How many calls to write are put off at a time, and how many have been.
    patience: u32,
    put_off: u32,
    text: Vec<u8>,
}

pub(crate) fn is_trace(path: &Path) -> bool {
    let starts_well = |reader: &mut dyn Read| {
        let mut start = [0; 3];
        reader.read_exact(&mut start).is_ok() && matches!(&start, b"[\n{" | b"[\n\n")
    };
    File::open(path).is_ok_and(|mut file| match is_compressed(path) {
        true => starts_well(&mut GzDecoder::new(file)),
        false => starts_well(&mut file),
    })
}

fn is_compressed(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"))
}

impl Trace {
    /// Begins a file, which is compressed if its name ends in `.gz`. From now on `profile` keeps the
    /// spans of these `steps` until they are [written](Self::write).
    pub fn create(
        path: impl AsRef<Path>,
        profile: &Profile,
        level: TraceLevel,
        steps: StepRange,
    ) -> io::Result<Self> {
        Self::create_among(path.as_ref(), profile, level, steps, &Communicator::default())
    }

    /// One file, in which each rank is a process.
    pub(crate) fn create_among(
        path: &Path,
        profile: &Profile,
        level: TraceLevel,
        steps: StepRange,
        comm: &Communicator,
    ) -> io::Result<Self> {
        let begin = || {
            let file = File::create(path)?;
            let mut sink = match is_compressed(path) {
                true => Sink::Compressed(GzEncoder::new(file, Compression::fast()).into()),
                false => Sink::Plain(file),
            };
            write!(sink, "[\n{}", name_of("process", 0, 0, "phys"))?;
            // What a killed run leaves is then still known for a trace.
            if let Sink::Compressed(encoder) = &mut sink {
                encoder.flush()?;
            }
            Ok(BufWriter::with_capacity(1 << 16, sink))
        };
        let file = comm.is_leader().then(begin).transpose().map_err(phys_disk::naming(path));
        let file = comm.agree(file, io::Error::other)?;
        let mut text = Vec::new();
        if !comm.is_alone() {
            write!(
                text,
                ",\n{}",
                name_of("process", comm.rank(), 0, &format!("rank {}", comm.rank()))
            )?;
        }
        profile.0.books().tape = Some(Tape::new(level, steps));
        Ok(Self {
            path: path.to_owned(),
            profile: profile.clone(),
            comm: comm.clone(),
            file,
            named: 0,
            patience: if level == TraceLevel::Stages { STEPS_PER_WRITE } else { 0 },
            put_off: 0,
            text,
        })
    }

    /// Call it after each step. It writes the spans that have ended, once there are enough of them.
    pub fn write(&mut self) -> io::Result<()> {
        self.put_off += 1;
        if self.put_off > self.patience { self.write_now() } else { Ok(()) }
    }

    fn write_now(&mut self) -> io::Result<()> {
        self.put_off = 0;
        self.format()?;
        let own = Some(std::mem::take(&mut self.text)).filter(|text| !text.is_empty());
        let mut pages = self.comm.relay(own.into_iter());
        let written = pages
            .try_for_each(|page| self.file.iter_mut().try_for_each(|file| file.write_all(&page)));
        drop(pages);
        self.comm.agree(written.map_err(phys_disk::naming(&self.path)), io::Error::other)
    }

    /// Writes the rest, and closes the file.
    pub fn finish(mut self) -> io::Result<()> {
        self.write_now()?;
        let close = |mut file: BufWriter<Sink>| {
            file.write_all(b"\n]\n")?;
            phys_disk::close(match file.into_inner()? {
                Sink::Plain(file) => file,
                Sink::Compressed(encoder) => encoder.finish()?,
            })
        };
        let closed = self.file.take().map_or(Ok(()), close);
        self.comm.agree(closed.map_err(phys_disk::naming(&self.path)), io::Error::other)
    }

    fn format(&mut self) -> io::Result<()> {
        let (watch, rank, text) = (&self.profile.0, self.comm.rank(), &mut self.text);
        let (spans, books) = (watch.take_traced(), &mut *watch.books());
        let Some(tape) = &mut books.tape else { return Ok(()) };
        for (thread, name) in books.thread_names.iter().enumerate().skip(self.named) {
            write!(text, ",\n{}", name_of("thread", rank, thread, name))?;
        }
        self.named = books.thread_names.len();
        for Span { name, thread, start, end, fields, .. } in spans {
            write!(text, ",\n{{\"ph\":\"X\",\"name\":\"{name}\",\"pid\":{rank},\"tid\":{thread}")?;
            phys_disk::number(text, ",\"ts\":", start as f64 / 1e3)?;
            phys_disk::number(text, ",\"dur\":", (end - start) as f64 / 1e3)?;
            for (place, (key, value)) in fields.iter().enumerate() {
                write!(text, "{}\"{key}\":", if place == 0 { ",\"args\":{" } else { "," })?;
                match value {
                    Value::Count(count) => serde_json::to_writer(&mut *text, count),
                    Value::Number(number) => serde_json::to_writer(&mut *text, number),
                    Value::Text(words) => serde_json::to_writer(&mut *text, words),
                }?;
            }
            text.extend(if fields.is_empty() { &b"}"[..] } else { b"}}" });
        }
        for (name, time, value) in tape.readings.drain(..) {
            write!(
                text,
                ",\n{{\"ph\":\"C\",\"name\":\"{name}\",\"pid\":{rank},\"args\":{{\"value\":{value}}}"
            )?;
            phys_disk::number(text, ",\"ts\":", time as f64 / 1e3)?;
            text.push(b'}');
        }
        Ok(())
    }
}

/// The event that names a `kind` of track.
fn name_of(kind: &str, rank: usize, thread: usize, name: &str) -> serde_json::Value {
    json!({ "ph": "M", "name": format!("{kind}_name"), "pid": rank, "tid": thread, "args": { "name": name } })
}

/// The profile keeps no more spans for it.
impl Drop for Trace {
    fn drop(&mut self) {
        self.profile.0.stop_tracing();
    }
}

impl std::fmt::Debug for Trace {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Trace").field("path", &self.path).finish_non_exhaustive()
    }
}
