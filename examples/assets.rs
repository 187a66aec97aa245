//! An asset loader on tokio, which awaits requests from the game and replies with the files.
//!
//! `cargo run --release --example assets`

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;
use std::{fs, io, thread};

use tickbus::local::Receiver;
use tickbus::{Bus, Letter, ListenerId};

const LOADER: ListenerId = ListenerId::local("loader");
const FRAME: Duration = Duration::from_millis(16);
/// This repository's own files stand in for the assets.
const ROOT: &str = env!("CARGO_MANIFEST_DIR");

enum Message {
    Load(&'static str),
    Loaded(&'static str, io::Result<Vec<u8>>),
}

/// Runs until the bus is dropped.
async fn serve(mut requests: Receiver<Message>) {
    while let Ok(mail) = requests.recv_async().await {
        let Message::Load(name) = mail.message else { continue };
        let read = tokio::task::spawn_blocking(move || fs::read(Path::new(ROOT).join(name)));
        let bytes = read.await.expect("reading does not panic");
        // A lane holds far more than the receiver does, so this fails only if the bus is gone.
        _ = requests.reply(&mail, Message::Loaded(name, bytes));
    }
}

fn main() {
    let mut bus = Bus::<Message>::new();
    let requests = bus.add_receiver(LOADER, 64).unwrap();
    let loader = thread::spawn(|| {
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        runtime.block_on(runtime.spawn(serve(requests))).unwrap();
    });

    let (names, replies) = (["LICENSE-MIT", "examples/assets.rs", "missing.png"], bus.add_inbox());
    for name in names {
        bus.post(Letter::new(LOADER, Message::Load(name)).from_inbox(replies));
    }

    // The loading screen. Its frames go on while the files are read.
    let mut assets = BTreeMap::new();
    while assets.len() < names.len() {
        assert!(!loader.is_finished() && bus.missed_mail(LOADER) == 0);
        bus.drain(FRAME);
        while let Some(mail) = bus.take_mail(replies) {
            if let Message::Loaded(name, bytes) = mail.message {
                println!("frame {}: {name}: {:?}", mail.frame, bytes.as_ref().map(Vec::len));
                assets.insert(name, bytes.map_err(|error| error.kind()));
            }
        }
        thread::sleep(FRAME);
    }

    assert_eq!(assets["LICENSE-MIT"], Ok(include_bytes!("../LICENSE-MIT").to_vec()));
    assert_eq!(assets["examples/assets.rs"], Ok(include_bytes!("assets.rs").to_vec()));
    assert_eq!(assets["missing.png"], Err(io::ErrorKind::NotFound));

    drop(bus);
    loader.join().unwrap();
}
