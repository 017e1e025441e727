//! Seeded random choices, the same on every machine.

pub struct Dice(pub u64);

impl Dice {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        ((mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb) >> 33) as usize % bound
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// Up to `most` words, some wide, some long, and sometimes on several lines.
    pub fn words(&mut self, most: usize) -> String {
        const WORDS: [&str; 14] = [
            "ok",
            "retry",
            "a",
            "cache",
            "the queue",
            "validates",
            "注文を受付",
            "出荷🚚",
            "café",
            "<br>next",
            "max_retry_count",
            "https://example.org/a/long/path",
            "no",
            "upstream",
        ];
        (0..self.below(most + 1)).map(|_| format!(" {}", self.pick(&WORDS))).collect()
    }
}
