//! Embeddings as they are stored and compared.
//!
//! A vector is kept as one signed byte per dimension. Scanning reads only its [`Signs`], an eighth of that, and the few
//! hundred best are then compared in full.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::Likeness;

pub const DIMENSIONS: usize = 384;
pub const SIGN_BYTES: usize = DIMENSIONS / 8;

pub type Vector = [u8; DIMENSIONS];
pub type Signs = [u8; SIGN_BYTES];

/// Keeps the direction of `embedding`, which is all that a cosine needs.
pub fn quantise(embedding: &[f32; DIMENSIONS]) -> Vector {
    let largest = embedding.iter().fold(f32::MIN_POSITIVE, |largest, value| largest.max(value.abs()));
    embedding.map(|value| ((value / largest * 127.0).round() as i8).cast_unsigned())
}

/// The signs of vectors that lie end to end.
pub fn signs(vectors: &[u8]) -> Vec<u8> {
    let byte = |eight: &[u8]| eight.iter().rev().fold(0, |bits, value| bits << 1 | value >> 7);
    vectors.chunks(8).map(byte).collect()
}

fn dot(a: &Vector, b: &Vector) -> f32 {
    let product = |(a, b): (&u8, &u8)| i32::from(a.cast_signed()) * i32::from(b.cast_signed());
    a.iter().zip(b).map(product).sum::<i32>() as f32
}

/// A query's vector, ready to be compared.
pub struct Probe {
    vector: Vector,
    square: f32,
    /// For each byte of [`Signs`] and each value of it, the dot product of those eight dimensions. Keeping the query's
    /// magnitudes finds far more of the true neighbours than comparing signs with signs.
    table: Box<[[i16; 256]; SIGN_BYTES]>,
}

impl Probe {
    pub fn new(vector: Vector) -> Self {
        let mut table = Box::new([[0; 256]; SIGN_BYTES]);
        for (sums, eight) in table.iter_mut().zip(vector.chunks(8)) {
            // A set bit is a negative dimension. What all vectors have in common is left out.
            for bits in 1..256usize {
                sums[bits] = sums[bits & (bits - 1)] - i16::from(eight[bits.trailing_zeros() as usize].cast_signed());
            }
        }
        Self { square: dot(&vector, &vector), vector, table }
    }

    /// The closest of the vectors that lie end to end in `vectors`.
    pub fn likeness(&self, vectors: &[u8]) -> Option<Likeness> {
        let cosine = |other| dot(&self.vector, other) / (self.square * dot(other, other)).sqrt().max(1.0);
        let all = vectors.as_chunks().0.iter().map(cosine).enumerate();
        all.map(|(passage, cosine)| Likeness { cosine, passage }).max_by(|a, b| a.cosine.total_cmp(&b.cosine))
    }

    /// The documents of the `count` passages whose signs are closest. A document may come more than once.
    pub fn nearest<'a>(&self, passages: impl Iterator<Item = (u32, &'a Signs)>, count: usize) -> Vec<u32> {
        let mut best = BinaryHeap::with_capacity(count + 1);
        let mut floor = i32::MIN;
        for (document, signs) in passages {
            let score = self.table.iter().zip(signs).map(|(sums, &bits)| i32::from(sums[usize::from(bits)])).sum();
            if score > floor {
                best.push(Reverse((score, document)));
                if best.len() > count {
                    floor = best.pop().map_or(floor, |Reverse((score, _))| score);
                }
            }
        }
        best.into_iter().map(|Reverse((_, document))| document).collect()
    }
}
