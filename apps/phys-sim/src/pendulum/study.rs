//! Runs one integrator on the pendulum, at the chosen step and at shorter ones.

use phys_core::{Integrator, Pendulum, tolerance};

/// A swing keeps about this many samples, however many steps it has.
const SAMPLES: u64 = 2000;

/// The chosen step is halved this many times, to see the order.
const HALVINGS: u32 = 6;
const MAX_LADDER_STEPS: f64 = 8e6;

/// An error below this share of the amplitude is mostly rounding, and shows no order.
const ROUNDING: f64 = 1e-11;

#[derive(Clone, Copy, Default)]
pub(super) struct Sample {
    pub(super) time: f64,
    pub(super) angle: f64,
    pub(super) energy_error: f64,
}

pub(super) struct Trial {
    pub(super) method: Integrator,
    /// At the chosen step, from start to end.
    pub(super) swing: Vec<Sample>,
    /// Each step tried, longest first, and the greatest error in angle that it gave.
    pub(super) ladder: Vec<(f64, f64)>,
    /// `None` if rounding hides it.
    pub(super) observed_order: Option<f64>,
}

impl Trial {
    pub(super) fn run(pendulum: &Pendulum, method: Integrator, dt: f64, duration: f64) -> Self {
        let steps = (0..=HALVINGS).map(|halvings| dt.min(duration) / f64::from(1 << halvings));
        let worst = |dt| {
            let errors = swing(pendulum, method, dt, duration)
                .into_iter()
                .map(|sample| (sample.angle - pendulum.angle(sample.time)).abs());
            (dt, errors.fold(0.0, f64::max))
        };
        let ladder: Vec<_> =
            steps.filter(|dt| duration / dt <= MAX_LADDER_STEPS).map(worst).collect();
        let finest = ladder
            .windows(2)
            .take_while(|pair| pair[1].1 > ROUNDING * pendulum.start().position.abs())
            .last();
        let observed_order = finest.map(|pair| (pair[0].1 / pair[1].1).log2());
        Self { method, swing: swing(pendulum, method, dt, duration), ladder, observed_order }
    }

    pub(super) fn end(&self) -> Sample {
        self.swing.last().copied().unwrap_or_default()
    }
}

fn swing(pendulum: &Pendulum, method: Integrator, dt: f64, duration: f64) -> Vec<Sample> {
    let steps = ((duration / dt - tolerance::WHOLE_STEPS).ceil() as u64).max(1);
    let mut state = pendulum.start();
    let mut samples = vec![Sample { angle: state.position, ..Sample::default() }];
    for step in 1..=steps {
        let start = (step - 1) as f64 * dt;
        let (length, time) =
            if step == steps { (duration - start, duration) } else { (dt, step as f64 * dt) };
        pendulum.step(method, &mut state, length);
        if step % steps.div_ceil(SAMPLES) == 0 || step == steps {
            samples.push(Sample {
                time,
                angle: state.position,
                energy_error: pendulum.energy_error(&state),
            });
        }
    }
    samples
}
