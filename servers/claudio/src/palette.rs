//! The five leitmotifs. Each differs from the others in register, contour and rhythm, so none needs a good ear.

use std::f32::consts::TAU;
use std::num::NonZero;

use backchannel_schema::config::Key;
use backchannel_schema::{keys, vocabulary};

use crate::Clip;
use crate::clip::ease;

const RATE: u32 = 48_000;

vocabulary! {
    /// A meaning that a sound can have.
    Leitmotif {
        SessionOpen = "session-open", QuietCompletion = "quiet-completion", Attention = "attention",
        NeedBlocked = "need-blocked", Spark = "spark",
    }
}

struct Score {
    /// Each note's start in seconds, MIDI pitch and length in seconds.
    notes: &'static [(f32, u8, f32)],
    /// The strength of each harmonic, from the fundamental up.
    harmonics: &'static [f32],
    /// Seconds that a note takes to swell.
    attack: f32,
    /// How many times a note falls by a factor of e over its length.
    decay: f32,
    peak: f32,
}

impl Leitmotif {
    pub fn meaning(self) -> &'static str {
        match self {
            Self::SessionOpen => "a greeting",
            Self::QuietCompletion => "long work is done",
            Self::Attention => "look now",
            Self::NeedBlocked => "the agent can't go on without you",
            Self::Spark => "delight",
        }
    }

    /// The setting that names the person's own sound for it.
    pub fn replacement(self) -> &'static Key {
        match self {
            Self::SessionOpen => &keys::WAV_SESSION_OPEN,
            Self::QuietCompletion => &keys::WAV_QUIET_COMPLETION,
            Self::Attention => &keys::WAV_ATTENTION,
            Self::NeedBlocked => &keys::WAV_NEED_BLOCKED,
            Self::Spark => &keys::WAV_SPARK,
        }
    }

    fn score(self) -> Score {
        let (notes, harmonics, attack, decay, peak): (&[_], &[_], _, _, _) = match self {
            // A major triad, rising and left to ring.
            Self::SessionOpen => {
                (&[(0.0, 60, 0.6), (0.16, 64, 0.6), (0.32, 67, 0.8)], &[1.0, 0.35, 0.1], 0.015, 3.0, 0.8)
            }
            // A soft fall of a fifth, coming to rest.
            Self::QuietCompletion => (&[(0.0, 76, 0.5), (0.28, 69, 0.7)], &[1.0, 0.08], 0.04, 3.5, 0.6),
            // Three bright calls on one pitch.
            Self::Attention => {
                (&[(0.0, 83, 0.14), (0.2, 83, 0.14), (0.4, 83, 0.3)], &[1.0, 0.3, 0.25], 0.008, 1.2, 1.0)
            }
            // Two low knocks, and a tritone that is left hanging. The harmonics carry it on a laptop's speakers.
            Self::NeedBlocked => {
                (&[(0.0, 50, 0.18), (0.22, 50, 0.18), (0.52, 56, 0.75)], &[1.0, 0.7, 0.5, 0.25], 0.01, 2.0, 0.9)
            }
            // A quick, high glitter.
            Self::Spark => {
                (&[(0.0, 88, 0.2), (0.055, 93, 0.2), (0.11, 97, 0.2), (0.165, 100, 0.3)], &[1.0, 0.1], 0.006, 4.0, 0.6)
            }
        };
        Score { notes, harmonics, attack, decay, peak }
    }

    /// Its built-in sound, at full volume.
    pub fn synthesise(self) -> Clip {
        const RELEASE: f32 = 0.05;
        let Score { notes, harmonics, attack, decay, peak } = self.score();
        let frames = |seconds: f32| (seconds * RATE as f32) as usize;
        let mut samples = Vec::new();
        for &(start, pitch, length) in notes {
            samples.resize(samples.len().max(frames(start) + frames(length)), 0.0);
            let hertz = 440.0 * ((f32::from(pitch) - 69.0) / 12.0).exp2();
            for (frame, sample) in samples[frames(start)..][..frames(length)].iter_mut().enumerate() {
                let time = frame as f32 / RATE as f32;
                let tone =
                    (1u8..).zip(harmonics).map(|(nth, level)| level * (TAU * hertz * f32::from(nth) * time).sin());
                let envelope = ease(time / attack) * (-decay * time / length).exp() * ease((length - time) / RELEASE);
                *sample += envelope * tone.sum::<f32>();
            }
        }
        let mut clip = Clip { channels: NonZero::<u16>::MIN, rate: const { NonZero::new(RATE).unwrap() }, samples };
        let loudest = clip.peak();
        clip.samples.iter_mut().for_each(|sample| *sample = *sample / loudest * peak);
        clip
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The largest eighth difference, which passes only what is far above the highest harmonic: a click's edge.
    fn sharpest_edge(samples: &[f32]) -> f32 {
        let padded = [&[0.0; 8], samples, &[0.0; 8]].concat();
        let difference = |wave: Vec<f32>, _| wave.windows(2).map(|pair| (pair[1] - pair[0]) / 2.0).collect();
        (0..8).fold(padded, difference).into_iter().fold(0.0, |most, edge| edge.abs().max(most))
    }

    /// The power at each semitone, as a vector of length one.
    fn pitches(clip: &Clip) -> Vec<f32> {
        let strength = |pitch: u8| {
            let turn = 2.0 * (TAU * 440.0 * ((f32::from(pitch) - 69.0) / 12.0).exp2() / RATE as f32).cos();
            let (a, b) = clip.samples.iter().fold((0.0, 0.0), |(a, b), sample| (sample + turn * a - b, a));
            a * a + b * b - turn * a * b
        };
        let all: Vec<f32> = (48..104).map(strength).collect();
        let length = all.iter().map(|power| power * power).sum::<f32>().sqrt();
        all.iter().map(|power| power / length).collect()
    }

    #[test]
    fn each_leitmotif_is_short_audible_and_free_of_clicks() {
        for leitmotif in Leitmotif::ALL {
            let clip = leitmotif.synthesise();
            assert!((300..=1500).contains(&clip.duration().as_millis()), "{leitmotif}");
            let peak = clip.peak();
            assert!((0.5..=1.0).contains(&peak), "{leitmotif}");
            assert!(sharpest_edge(&clip.samples) < 1e-4, "{leitmotif}: {}", sharpest_edge(&clip.samples));
            let loudest = clip.samples.iter().position(|sample| sample.abs() == peak).unwrap();
            assert!(sharpest_edge(&clip.samples[..loudest]) > 0.05, "the measure hears a note that is cut off");
        }
    }

    #[test]
    fn no_two_leitmotifs_share_their_pitches() {
        let all: Vec<_> = Leitmotif::ALL.iter().map(|leitmotif| pitches(&leitmotif.synthesise())).collect();
        for (index, one) in all.iter().enumerate() {
            for other in &all[..index] {
                assert!(one.iter().zip(other).map(|(a, b)| a * b).sum::<f32>() < 0.1);
            }
        }
    }
}
