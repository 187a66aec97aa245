//! A kettle in a web page. The loop sleeps until the page calls `switch_on`, sleeps again until a
//! timer says that the water has boiled, and quits. It reports to the console.
//!
//! Build it for `wasm32-unknown-unknown`, run `wasm-bindgen --target web` on it, and in a page:
//!
//! ```js
//! import init, { switch_on } from "./web.js";
//! await init();
//! button.onclick = () => switch_on();
//! ```

#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
fn main() {
    eprintln!("build this example with `--target wasm32-unknown-unknown`");
}

#[cfg(all(target_family = "wasm", target_os = "unknown"))]
use page::main;

#[cfg(all(target_family = "wasm", target_os = "unknown"))]
mod page {
    use std::sync::OnceLock;
    use std::time::Duration;

    use tickbus::frame::{Control, Drainable, Game, Pacing, Stepper};
    use tickbus::{Bus, Inbox, Report, SharedProducer};
    use tickbus_winit::{Runner, WindowedGame};
    use wasm_bindgen::prelude::*;
    use winit::event::Event;
    use winit::event_loop::{ActiveEventLoop, EventLoop};
    use winit::platform::web::{EventLoopExtWebSys, WindowAttributesExtWebSys};
    use winit::window::Window;

    const KETTLE: Inbox = Inbox::fixed(1);
    static INPUT: OnceLock<SharedProducer<Msg>> = OnceLock::new();

    enum Msg {
        SwitchOn,
        Boiled,
    }

    #[wasm_bindgen]
    extern "C" {
        #[wasm_bindgen(js_namespace = console)]
        fn log(text: &str);
    }

    /// A send wakes the loop. Returns false if it was refused.
    #[wasm_bindgen]
    pub fn switch_on() -> bool {
        INPUT.get().is_some_and(|input| input.send(KETTLE, Msg::SwitchOn).is_ok())
    }

    struct Kettle {
        bus: Bus<Msg>,
        window: Option<Window>,
    }

    impl Game for Kettle {
        type Event = Event<()>;

        fn bus(&mut self) -> impl Drainable {
            &mut self.bus
        }

        fn after_drain(&mut self, _: Report, control: &mut Control) {
            while let Some(mail) = self.bus.take_mail(KETTLE) {
                match mail.message {
                    Msg::SwitchOn => {
                        log("heating");
                        self.bus.send_after(Duration::from_secs(1), KETTLE, Msg::Boiled);
                    }
                    Msg::Boiled => control.quit(),
                }
            }
        }

        fn render(&mut self, _: f32, _: &mut Control) {
            log("render");
        }

        fn exit(&mut self) {
            log("boiled");
        }
    }

    impl WindowedGame for Kettle {
        fn resumed(&mut self, event_loop: &ActiveEventLoop, _: &mut Control) {
            let canvas = Window::default_attributes().with_append(true);
            self.window = event_loop.create_window(canvas).ok();
        }

        fn window(&self) -> Option<&Window> {
            self.window.as_ref()
        }
    }

    pub fn main() {
        let mut bus = Bus::new();
        bus.add_fixed_inbox(KETTLE).expect("the bus is new");
        INPUT.get_or_init(|| bus.shared_producer());

        // The browser owns the loop, so the game must outlive `main`.
        let game = Box::leak(Box::new(Kettle { bus, window: None }));
        let event_loop = EventLoop::new().expect("this is the page's only event loop");
        let runner = Runner::new(&event_loop, game, Stepper::default(), Pacing::OnDemand);
        event_loop.spawn_app(runner);
    }
}
