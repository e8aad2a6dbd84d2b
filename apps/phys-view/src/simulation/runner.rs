//! Steps a simulation in real time on a thread of its own, so that the window never waits for it.

use std::{
    sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, TryRecvError},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, bail};

use super::{Command, Report, Simulation};

/// How often the scene's file is looked at.
const WATCH: Duration = Duration::from_millis(150);

/// A simulation that falls further behind the clock than this gives up the time.
const MOST_ARREARS: Duration = Duration::from_millis(50);

/// A step waits no longer than this for its time, however long it is.
const LONGEST_WAIT: f64 = 1.0;

enum Message {
    Command(Command),
    /// The window has taken the last report. Making more than it can show would be wasted.
    ReadyForReport,
}

/// The window's end. The thread stops when this is dropped.
pub(crate) struct Runner {
    messages: Sender<Message>,
    reports: Receiver<Report>,
}

impl Runner {
    pub(crate) fn start(simulation: Simulation) -> Self {
        let ((messages, inbox), (outbox, reports)) = (mpsc::channel(), mpsc::channel());
        thread::spawn(move || serve(simulation, &inbox, &outbox));
        Self { messages, reports }
    }

    /// A thread that has died shows in [`Self::report`].
    pub(crate) fn send(&self, command: Command) {
        let _ = self.messages.send(Message::Command(command));
    }

    /// The next report, if it is ready. It does not wait.
    pub(crate) fn report(&self) -> Result<Option<Report>> {
        match self.reports.try_recv() {
            Ok(report) => {
                let _ = self.messages.send(Message::ReadyForReport);
                Ok(Some(report))
            }
            Err(TryRecvError::Empty) => Ok(None),
            Err(TryRecvError::Disconnected) => bail!("the physics thread has stopped"),
        }
    }
}

fn serve(mut simulation: Simulation, inbox: &Receiver<Message>, outbox: &Sender<Report>) {
    let (mut next_step, mut next_look) = (Instant::now(), Instant::now());
    let (mut has_news, mut is_wanted) = (false, true);
    loop {
        let wake = if simulation.is_running() { next_step.min(next_look) } else { next_look };
        let first = match inbox.recv_timeout(wake.saturating_duration_since(Instant::now())) {
            Err(RecvTimeoutError::Disconnected) => return,
            message => message.ok(),
        };
        // Only those that are here now, or a stream of slow ones would leave no time to report.
        for message in first.into_iter().chain(inbox.try_iter()).collect::<Vec<_>>() {
            match message {
                Message::Command(command) => {
                    simulation.obey(command);
                    has_news = true;
                }
                Message::ReadyForReport => is_wanted = true,
            }
        }
        let now = Instant::now();
        if now >= next_look {
            has_news |= simulation.follow_file();
            next_look = Instant::now() + WATCH;
        }
        if simulation.is_running() && now >= next_step {
            simulation.step();
            has_news = true;
            let wait = (simulation.scene.dt / simulation.speed).min(LONGEST_WAIT);
            next_step = if now > next_step + MOST_ARREARS { now } else { next_step }
                + Duration::from_secs_f64(wait);
        }
        if has_news && is_wanted {
            (has_news, is_wanted) = (false, false);
            if outbox.send(simulation.report()).is_err() {
                return;
            }
        }
    }
}
