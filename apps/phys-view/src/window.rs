//! Opens the window, and runs its frames.

use std::{env, panic, time::Instant};

use anyhow::{Result, anyhow};
use egui::{Id, LayerId, Ui, UiBuilder};
use kiss3d::{color::Color, post_processing::Tonemap, renderer::Renderer3d, window::Window};

use crate::{
    paint::{BACKDROP, Painter},
    panels,
    simulation::{Command, Origin, Report, Runner},
    viewer::{View, Viewer},
};

const SIZE: [u32; 2] = [1280, 800];

pub(crate) fn open() -> Result<Window> {
    let advice = "`phys-sim run SCENE --out DIR --frames png` draws pictures without a window";
    let needs_server = cfg!(all(unix, not(target_vendor = "apple")));
    let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    if needs_server && !["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"].into_iter().any(is_set) {
        return Err(anyhow!(
            "there is no display: neither DISPLAY nor WAYLAND_DISPLAY is set\n{advice}"
        ));
    }
    // kiss3d has no other way to say that the display or the graphics driver has refused it.
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let window = panic::catch_unwind(|| {
        pollster::block_on(Window::new_with_size("phys-view", SIZE[0], SIZE[1]))
    });
    panic::set_hook(hook);
    window.map_err(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str);
        let cause = cause.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no reason given");
        anyhow!("the display or its graphics driver cannot open a window: {cause}\n{advice}")
    })
}

/// Returns once the window is closed.
pub(crate) fn run(mut window: Window, mut viewer: Viewer, runner: &Runner) -> Result<()> {
    let [red, green, blue] = BACKDROP;
    window.set_background_color(Color::new(red, green, blue, 1.0));
    window.set_tonemap(Tonemap::None);
    panels::set_style(window.egui_context());
    let mut painter = Painter::new(window.samples());
    painter.load(&viewer.report.picture);
    log(&viewer.report);

    let mut last_frame = Instant::now();
    loop {
        if let Some(report) = runner.report()? {
            log(&report);
            painter.load(&report.picture);
            viewer.receive(report);
        }
        take_input(&mut window, &mut viewer);
        let now = Instant::now();
        viewer.advance((now - std::mem::replace(&mut last_frame, now)).as_secs_f64());
        window.draw_ui(|gui| {
            let whole = UiBuilder::new().layer_id(LayerId::background());
            let mut ui =
                Ui::new(gui.clone(), Id::new("window"), whole.max_rect(gui.content_rect()));
            panels::show(&mut ui, &mut viewer);
        });
        viewer.commands.drain(..).for_each(|command| runner.send(command));

        let scene = (viewer.view == View::Scene && viewer.stage.is_positive()).then(|| {
            painter.aim(&viewer.camera, &viewer.report.picture, viewer.stage);
            &mut painter as &mut dyn Renderer3d
        });
        if !pollster::block_on(window.render(None, None, None, None, scene, None)) {
            return Ok(());
        }
    }
}

fn take_input(window: &mut Window, viewer: &mut Viewer) {
    // Left to itself, kiss3d polls before it draws, and the input is a frame old.
    window.canvas_mut().poll_events();
    for event in window.events().iter() {
        viewer.handle(event.value, window.egui_context());
    }
    if let Some(path) = window.dropped_files().pop() {
        viewer.commands.push(Command::Open(Origin::file(path)));
        viewer.show(View::Scene);
    }
}

/// `.ci/window` reads these lines.
fn log(report: &Report) {
    tracing::debug!(
        time = report.time,
        paused = report.is_paused,
        head_x = report.picture.heads.first().map(|head| head.position.x),
        strands = report.tuning.hairs.first().map(|hair| hair.1.strands),
        errors = report.errors.len(),
        "report"
    );
}
