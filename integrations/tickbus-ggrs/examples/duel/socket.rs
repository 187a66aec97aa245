//! A UDP socket on loopback that behaves like a bad connection.

use std::io;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::time::{Duration, Instant};

use tickbus_ggrs::ggrs::{Message, NonBlockingSocket};

/// The duel runs a frame a millisecond, so this is two to six frames each way.
const DELAY_MICROS: std::ops::Range<u64> = 2000..6000;
const LOST_IN_100: u8 = 10;

pub struct BadSocket {
    socket: UdpSocket,
    random: fastrand::Rng,
    delayed: Vec<(Instant, SocketAddr, Vec<u8>)>,
}

impl BadSocket {
    pub fn bind(seed: u64) -> io::Result<Self> {
        let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?;
        socket.set_nonblocking(true)?;
        Ok(Self { socket, random: fastrand::Rng::with_seed(seed), delayed: Vec::new() })
    }

    pub fn address(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }
}

impl NonBlockingSocket<SocketAddr> for BadSocket {
    fn send_to(&mut self, message: &Message, to: &SocketAddr) {
        if self.random.u8(..100) >= LOST_IN_100 {
            let due = Instant::now() + Duration::from_micros(self.random.u64(DELAY_MICROS));
            self.delayed.push((
                due,
                *to,
                postcard::to_allocvec(message).expect("it is plain data"),
            ));
        }
    }

    fn receive_all_messages(&mut self) -> Vec<(SocketAddr, Message)> {
        let now = Instant::now();
        for (_, to, packet) in self.delayed.extract_if(.., |(due, ..)| *due <= now) {
            // A packet that cannot be sent is one more that is lost.
            _ = self.socket.send_to(&packet, to);
        }
        let (mut messages, mut packet) = (Vec::new(), [0; 4096]);
        while let Ok((length, from)) = self.socket.recv_from(&mut packet) {
            messages.extend(postcard::from_bytes(&packet[..length]).map(|message| (from, message)));
        }
        messages
    }
}
