// Spends CPU time in an inlined method, below a generic function, on a second thread.
mod work {
    pub struct Mixer(pub u64);

    impl Mixer {
        #[inline(always)]
        fn mix(&mut self) {
            self.0 = (self.0 ^ self.0 << 13).wrapping_mul(self.0 ^ self.0 >> 7) | 1;
        }
    }

    #[inline(never)]
    pub fn churn<T: Into<u64>>(seed: T) -> u64 {
        let mut mixer = Mixer(seed.into());
        for _ in 0..60_000_000 {
            mixer.mix();
        }
        mixer.0
    }
}

fn main() {
    let seed = std::env::args().count() as u32;
    let worker = std::thread::spawn(move || work::churn(seed) + 1);
    println!("{}", worker.join().unwrap());
}
