//! The read-only world that every handler may look at during a drain.

use fastrand::Rng;

/// The side of the square map, whose edges wrap round.
pub const SIZE: i32 = 1024;
/// The distance between two hilltops.
const HILL: i32 = 16;
const EYE_HEIGHT: i32 = 24;
const SAMPLES: i32 = 32;

pub type Point = (i32, i32);

pub struct Terrain {
    heights: Vec<u8>,
}

impl Terrain {
    /// Rolling hills: random heights on a coarse grid, blended in between.
    pub fn generate(rng: &mut Rng) -> Terrain {
        let grid = SIZE / HILL;
        let tops: Vec<i32> = (0..grid * grid).map(|_| rng.i32(0..256)).collect();
        let top = |x: i32, y: i32| tops[(y / HILL % grid * grid + x / HILL % grid) as usize];
        let blend = |a: i32, b: i32, at: i32| a + (b - a) * (at % HILL) / HILL;
        let row = |x: i32, y: i32| blend(top(x, y), top(x + HILL, y), x);
        let points = (0..SIZE).flat_map(|y| (0..SIZE).map(move |x| (x, y)));
        let heights = points.map(|(x, y)| blend(row(x, y), row(x, y + HILL), y) as u8);
        Terrain { heights: heights.collect() }
    }

    fn height(&self, (x, y): Point) -> i32 {
        self.heights[(y.rem_euclid(SIZE) * SIZE + x.rem_euclid(SIZE)) as usize].into()
    }

    /// Casts a ray from `a` to `b`, and counts the samples at which the ground blocks it.
    pub fn cover(&self, a: Point, b: Point) -> i32 {
        let (a_z, b_z) = (self.height(a) + EYE_HEIGHT, self.height(b) + EYE_HEIGHT);
        let blocked = |&i: &i32| {
            let along = |a: i32, b: i32| a + (b - a) * i / SAMPLES;
            self.height((along(a.0, b.0), along(a.1, b.1))) > along(a_z, b_z)
        };
        (0..SAMPLES).filter(blocked).count() as i32
    }
}
