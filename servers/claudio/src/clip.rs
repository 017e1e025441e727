//! A sound held in memory.

use std::f32::consts::PI;
use std::io::{self, Read};
use std::num::NonZero;
use std::time::Duration;

use hound::{SampleFormat, WavReader};

use crate::limits::LONGEST;

/// Samples from -1 to 1, the channels interleaved.
#[derive(Clone, Debug, PartialEq)]
pub struct Clip {
    pub channels: NonZero<u16>,
    pub rate: NonZero<u32>,
    pub samples: Vec<f32>,
}

impl Clip {
    /// Reads a WAV as far as [`LONGEST`] allows, and tells whether there was more.
    pub(crate) fn from_wav(wav: impl Read) -> Result<(Self, bool), String> {
        let unreadable = |error| format!("not a PCM WAV file that can be read ({error})");
        let wav = without_tags(wav).map_err(Into::into).and_then(WavReader::new).map_err(unreadable)?;
        let spec = wav.spec();
        let channels = NonZero::new(spec.channels).filter(|channels| channels.get() <= 2);
        let rate = NonZero::new(spec.sample_rate).filter(|rate| (4000..=192_000).contains(&rate.get()));
        let (Some(channels), Some(rate), 8..=32) = (channels, rate, spec.bits_per_sample) else {
            return Err(format!(
                "{} channels of {} bits at {} Hz; 1 or 2 channels of 8 to 32 bits at 4000 to 192000 Hz are accepted",
                spec.channels, spec.bits_per_sample, spec.sample_rate
            ));
        };
        let most = LONGEST.as_secs() as usize * rate.get() as usize * usize::from(channels.get());
        let (is_cut, full_scale) = (wav.len() as usize > most, 2f32.powi(i32::from(spec.bits_per_sample) - 1));
        let samples: Result<Vec<f32>, _> = match spec.sample_format {
            SampleFormat::Float => wav.into_samples().take(most).collect(),
            SampleFormat::Int => {
                wav.into_samples().take(most).map(|sample| sample.map(|level: i32| level as f32 / full_scale)).collect()
            }
        };
        let mut samples = samples.map_err(unreadable)?;
        if samples.is_empty() {
            return Err("it has no samples".into());
        }
        samples.iter_mut().for_each(|sample| *sample = if sample.is_nan() { 0.0 } else { sample.clamp(-1.0, 1.0) });
        Ok((Self { channels, rate, samples }, is_cut))
    }

    pub fn duration(&self) -> Duration {
        Duration::from_secs_f64(self.frames() as f64 / f64::from(self.rate.get()))
    }

    pub fn peak(&self) -> f32 {
        self.samples.iter().fold(0.0, |peak, sample| peak.max(sample.abs()))
    }

    /// The clip at `volume` hundredths of its amplitude, its ends eased so that it starts and stops without a click.
    pub(crate) fn at_volume(mut self, volume: u8) -> Self {
        let (last, ramp) = (self.frames() - 1, self.rate.get() as f32 * 0.005);
        for (index, frame) in self.samples.chunks_exact_mut(self.channels.get().into()).enumerate() {
            let gain = f32::from(volume) / 100.0 * ease(index.min(last - index) as f32 / ramp);
            frame.iter_mut().for_each(|sample| *sample *= gain);
        }
        self
    }

    fn frames(&self) -> usize {
        self.samples.len() / usize::from(self.channels.get())
    }
}

/// A WAV with only its format and its samples. hound loses its place after any other chunk of odd length.
fn without_tags(wav: impl Read) -> io::Result<impl Read> {
    const LARGEST_FILE: u64 = 64 << 20;
    let (mut wav, mut kept, mut header) = (wav.take(LARGEST_FILE), vec![0; 12], [0; 8]);
    wav.read_exact(&mut kept)?;
    while kept.starts_with(b"RIFF") && !header.starts_with(b"data") {
        wav.read_exact(&mut header)?;
        let [name @ .., a, b, c, d] = header;
        let mut body = wav.by_ref().take(u64::from(u32::from_le_bytes([a, b, c, d])).next_multiple_of(2));
        match &name {
            b"data" => kept.extend(header),
            b"fmt " => _ = header.chain(body).read_to_end(&mut kept)?,
            _ => _ = io::copy(&mut body, &mut io::sink())?,
        }
    }
    Ok(io::Cursor::new(kept).chain(wav))
}

/// Rises smoothly from 0 to 1 as `progress` does, and stays there.
pub(crate) fn ease(progress: f32) -> f32 {
    if progress >= 1.0 { 1.0 } else { (1.0 - (PI * progress).cos()) / 2.0 }
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn wav<S: hound::Sample>(format: SampleFormat, bits: u16, samples: impl IntoIterator<Item = S>) -> Vec<u8> {
        let spec = hound::WavSpec { channels: 1, sample_rate: 8000, bits_per_sample: bits, sample_format: format };
        let mut bytes = Cursor::new(Vec::new());
        let mut writer = hound::WavWriter::new(&mut bytes, spec).unwrap();
        samples.into_iter().for_each(|sample| writer.write_sample(sample).unwrap());
        writer.finalize().unwrap();
        bytes.into_inner()
    }

    fn read(bytes: &[u8]) -> Result<(Clip, bool), String> {
        Clip::from_wav(bytes)
    }

    #[test]
    fn each_depth_reads_as_the_same_levels() {
        for bits in [8, 16, 24, 32] {
            let half = 1i32 << (bits - 2);
            assert_eq!(read(&wav(SampleFormat::Int, bits, [half, 0, -half])).unwrap().0.samples, [0.5, 0.0, -0.5]);
        }
        let wild = wav(SampleFormat::Float, 32, [0.5, 40.0, f32::NAN, f32::NEG_INFINITY]);
        assert_eq!(read(&wild).unwrap().0.samples, [0.5, 1.0, 0.0, -1.0]);
    }

    #[test]
    fn reading_stops_at_the_longest_sound() {
        for (samples, is_cut) in [(80_000, false), (80_001, true)] {
            let (clip, cut) = read(&wav(SampleFormat::Int, 16, vec![1i16; samples])).unwrap();
            assert_eq!((clip.duration(), cut), (LONGEST, is_cut));
        }
    }

    #[test]
    fn tags_before_the_samples_change_nothing() {
        let clean = wav(SampleFormat::Int, 16, [5i16, -5]);
        for tag in [&b"LIST\x04\0\0\0INFO"[..], b"iXML\x03\0\0\0<a>\0"] {
            assert_eq!(read(&[&clean[..36], tag, &clean[36..]].concat()), read(&clean));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(8), ..ProptestConfig::default() })]

        #[test]
        fn no_file_is_louder_than_the_volume(
            damage in prop::collection::vec((0..60usize, any::<u8>()), 0..4),
            volume in 0..=100u8,
        ) {
            let mut bytes = wav(SampleFormat::Int, 16, [i16::MIN, i16::MAX].repeat(60));
            damage.into_iter().for_each(|(at, byte)| bytes[at] = byte);
            if let Ok((clip, _)) = read(&bytes) {
                let clip = clip.at_volume(volume);
                prop_assert!(clip.peak() <= f32::from(volume) / 100.0);
                prop_assert_eq!((clip.samples[0], clip.samples[clip.samples.len() - 1]), (0.0, 0.0));
            }
        }
    }
}
