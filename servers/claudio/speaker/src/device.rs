//! Playing on the system's default output, through rodio.

use std::sync::mpsc::{self, Sender};
use std::time::Duration;

use backchannel_claudio_server::Clip;
use backchannel_claudio_server::limits::PLAYING_LIMIT;
use backchannel_serve::Cancel;
use rodio::buffer::SamplesBuffer;
use rodio::cpal::ErrorKind;
use rodio::source::{EmptyCallback, UniformSourceIterator};
use rodio::{DeviceSinkBuilder, MixerDeviceSink, Player};

/// Seconds of silence around a clip. An output that was asleep drops the start, and closing drops what is buffered.
const MARGINS: [f32; 2] = [0.1, 0.3];

type Ending = Result<(), String>;

pub fn play(clip: Clip, cancel: &Cancel) -> Ending {
    let (end, ending) = mpsc::channel();
    let (release, released) = mpsc::channel::<()>();
    let (closing, closed) = mpsc::channel::<()>();
    let cancelled = end.clone();
    cancel.on_cancel(move || drop(cancelled.send(Ok(()))));
    // A driver can hang, so the device lives on a thread that we can walk away from.
    std::thread::spawn(move || {
        match start(&clip, &end, || released.try_recv() == Err(mpsc::TryRecvError::Empty)) {
            Ok(_open) => _ = released.recv(),
            Err(problem) => _ = end.send(Err(problem)),
        }
        drop(closing);
    });
    let stuck = || Err(format!("the audio device had not finished after {} s", PLAYING_LIMIT.as_secs()));
    let outcome = ending.recv_timeout(PLAYING_LIMIT).unwrap_or_else(|_| stuck());
    drop(release);
    // The next sound may need the device to itself.
    let _ = closed.recv_timeout(Duration::from_millis(500));
    outcome
}

/// Opens the device and queues the clip, if it is still wanted by then. Sound stops when the result is dropped.
fn start(clip: &Clip, end: &Sender<Ending>, is_wanted: impl Fn() -> bool) -> Result<(Player, MixerDeviceSink), String> {
    let (failed, finished) = (end.clone(), end.clone());
    let on_error = move |error: rodio::cpal::Error| {
        if matches!(error.kind(), ErrorKind::DeviceNotAvailable | ErrorKind::StreamInvalidated) {
            let _ = failed.send(Err(format!("the audio device failed while playing ({error})")));
        }
    };
    // Only the default: another output could be the loudspeakers of someone who wears headphones.
    let opened = DeviceSinkBuilder::from_default_device()
        .and_then(|device| device.with_error_callback(on_error).open_sink_or_fallback());
    let mut sink = opened.map_err(|error| {
        let cause = std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string);
        format!("no audio device could be opened ({cause})")
    })?;
    sink.log_on_drop(false);

    let (channels, rate) = (sink.config().channel_count(), sink.config().sample_rate());
    let silence = |seconds| std::iter::repeat_n(0.0, (seconds * rate.get() as f32) as usize * channels.get() as usize);
    let source = SamplesBuffer::new(clip.channels, clip.rate, clip.samples.as_slice());
    // Resampling can overshoot, and the ceiling is a promise.
    let peak = clip.peak();
    let sound = UniformSourceIterator::new(source, channels, rate).map(|sample| sample.clamp(-peak, peak));
    let samples: Vec<f32> = silence(MARGINS[0]).chain(sound).chain(silence(MARGINS[1])).collect();
    let player = Player::connect_new(sink.mixer());
    if is_wanted() {
        player.append(SamplesBuffer::new(channels, rate, samples));
        player.append(EmptyCallback::new(Box::new(move || drop(finished.send(Ok(()))))));
    }
    Ok((player, sink))
}
