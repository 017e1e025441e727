//! Real playback, into an ALSA device that is a file.

use std::fs;
use std::io::Read;
use std::path::PathBuf;

use backchannel_testkit::{Host, Mcp, World, write};
use serde_json::json;

use super::{logged, sounding, strike};

const RATE: usize = 48_000;

/// A world whose default device writes mono floats to a file. Each opening of the device makes a file of its own.
fn recording() -> World {
    let world = sounding();
    fs::create_dir(tapes(&world)).unwrap();
    connect(&world, &format!("file \"{}/tape\" truncate false", tapes(&world).display()));
    world.configure("audio.min_gap_seconds", "0");
    world.configure("audio.hourly_budget", "99");
    world.configure("audio.hourly_budget_attention", "99");
    world
}

fn connect(world: &World, output: &str) {
    let file = format!("type file format raw {output} slave.pcm {{ type null }}");
    let device =
        format!("pcm.default {{ type plug slave {{ pcm {{ {file} }} format FLOAT_LE rate {RATE} channels 1 }} }}");
    write(&world.home.join("alsa.conf"), device);
}

fn tapes(world: &World) -> PathBuf {
    world.home.join("tapes")
}

/// The sounds since the last call, each without the silence around it.
fn heard(world: &World) -> Vec<Vec<f32>> {
    let sound = |tape: PathBuf| {
        let bytes = fs::read(&tape).unwrap();
        fs::remove_file(tape).unwrap();
        let samples = bytes.as_chunks().0;
        let is_sound = |sample: &[u8; 4]| f32::from_le_bytes(*sample) != 0.0;
        let (first, last) = (samples.iter().position(is_sound)?, samples.iter().rposition(is_sound)?);
        Some(samples[first..=last].iter().copied().map(f32::from_le_bytes).collect())
    };
    fs::read_dir(tapes(world)).unwrap().filter_map(|tape| sound(tape.unwrap().path())).collect()
}

/// The peak and the seconds of the one sound since the last call.
#[track_caller]
fn measure(world: &World) -> (f32, f32) {
    let [sound]: [Vec<f32>; 1] = heard(world).try_into().map_err(|sounds: Vec<_>| sounds.len()).unwrap();
    (sound.iter().fold(0.0, |peak, sample| sample.abs().max(peak)), sound.len() as f32 / RATE as f32)
}

/// A square wave at full scale, which is what overshoots most when it is resampled.
fn square_wav(world: &World, samples: u32) -> String {
    let wave = (0..samples).flat_map(|nth| if nth / 10 % 2 == 0 { i16::MAX } else { i16::MIN }.to_le_bytes());
    let format = [16, 0x0001_0001, 8000, 16_000, 0x0010_0002u32].map(u32::to_le_bytes).concat();
    let [whole, data] = [36 + 2 * samples, 2 * samples].map(u32::to_le_bytes);
    let header = [&b"RIFF"[..], &whole, b"WAVEfmt ", &format, b"data", &data].concat();
    world.write("my sound.WAV", header.into_iter().chain(wave).collect::<Vec<_>>()).display().to_string()
}

#[test]
fn the_volume_scales_the_samples_and_stops_at_the_ceiling() {
    let mut world = recording();
    for (variable, asked, played, ceiling) in [
        ("100", Some(10), 10, 50),
        ("100", Some(40), 40, 50),
        ("100", Some(100), 50, 50),
        ("30", Some(100), 30, 30),
        ("30", None, 30, 30),
    ] {
        world.set_env("CLAUDIO_VOLUME_CEILING", variable);
        let reply = strike(&mut world.server("claudio"), "attention", asked).ok();
        assert!(reply.starts_with(&format!("struck 'attention' at volume {played} (ceiling {ceiling}) — ledger #")));
        let ((peak, seconds), expected) = (measure(&world), played as f32 / 100.0);
        assert!(peak <= expected + 1e-4 && peak > expected * 0.98, "{peak} at volume {played}");
        assert!((seconds - 0.7).abs() < 0.02, "{seconds} s");
    }
    assert_eq!(logged(&world, "played_volume"), json!([10, 40, 50, 30, 30]));
}

#[test]
fn eight_processes_striking_at_once_make_one_sound() {
    let world = recording();
    world.cli(&["config", "unset", "audio.min_gap_seconds"]);
    let mut servers: Vec<Mcp> = (0..8).map(|_| world.server("claudio")).collect();
    assert_eq!(fs::read_dir(tapes(&world)).unwrap().count(), 0, "the device is opened only to play");
    let calls: Vec<_> =
        servers.iter_mut().map(|server| server.begin("strike", json!({ "leitmotif": "spark" }))).collect();
    let replies: Vec<_> = servers.iter_mut().zip(calls).map(|(server, call)| server.finish(call).unwrap()).collect();
    assert_eq!(replies.iter().filter(|reply| reply.text.contains("minimum gap")).count(), 7, "{replies:?}");
    for server in &servers {
        let open = fs::read_dir(format!("/proc/{}/fd", server.pid)).unwrap().flatten();
        assert!(!open.flat_map(|file| fs::read_link(file.path())).any(|path| path.starts_with(tapes(&world))));
    }
    let (peak, seconds) = measure(&world);
    assert!((peak - 0.6 * 0.25).abs() < 0.005 && seconds < 0.5, "{peak} for {seconds} s");
    assert_eq!(logged(&world, "outcome").to_string().matches("refused").count(), 7);
}

#[test]
fn a_session_is_greeted_once_whichever_process_asks() {
    let world = recording();
    for (session, is_refused) in [("one", false), ("two", false), ("one", true)] {
        let mut agent = world.agent(Host::Gemini, session);
        agent.start("startup");
        assert_eq!(strike(agent.server("claudio"), "session-open", None).is_error, is_refused);
    }
    assert_eq!(heard(&world).len(), 2);
}

#[test]
fn a_replacement_is_held_to_the_ceiling_and_the_longest_duration() {
    let world = recording();
    world.configure("audio.wav.spark", &square_wav(&world, 2000));
    let server = &mut world.server("claudio");
    strike(server, "spark", Some(100)).ok();
    let (peak, seconds) = measure(&world);
    assert!((0.49..=0.5).contains(&peak) && (seconds - 0.25).abs() < 0.02, "{peak} for {seconds} s");

    let path = square_wav(&world, 80_001);
    assert!(strike(server, "spark", None).refusal().contains("(audio.wav.spark): longer than 10 s"));
    fs::write(&path, "ID3 this is an mp3").unwrap();
    assert!(strike(server, "spark", None).refusal().contains("not a PCM WAV"));
    fs::remove_file(&path).unwrap();
    assert!(strike(server, "spark", None).refusal().contains("no such file"));
    assert_eq!((heard(&world).len(), logged(&world, "outcome")), (0, json!(["played", "error", "error", "error"])));
}

#[test]
fn speech_is_scaled_cut_at_ten_seconds_and_only_ever_spoken() {
    let world = recording();
    let server = &mut world.server("claudio");
    let mut say = |text: &str, volume: u8| {
        let reply = server.call("say", json!({ "text": text, "volume": volume })).ok();
        (reply, measure(&world))
    };
    let ((reply, (soft, _)), (_, (loud, _))) = (say("all done", 10), say("all done", 100));
    assert_eq!(reply, "said 8 characters at volume 10 (ceiling 50) — ledger #1");
    assert!(loud <= 0.5 && (loud / soft - 5.0).abs() < 0.1, "{soft} and {loud}");

    let (reply, (_, seconds)) = say(&"and so on ".repeat(40), 30);
    assert!(reply.ends_with("cut off at 10 s") && (9.5..10.05).contains(&seconds), "{reply}: {seconds} s");
    assert!(say("--version", 30).1.1 > 0.3);
    let marker = world.home.join("x");
    assert!(say(&format!("-w {0}; $(touch {0})", marker.display()), 30).1.1 > 1.0 && !marker.exists());
    assert_eq!(say("[[h@loU]]", 30).1, say("h@loU", 30).1);
    assert!(!fs::read_dir(&world.temp).unwrap().any(|left| left.unwrap().path().join("line.txt").exists()));
}

#[test]
fn a_missing_voice_is_named() {
    let mut world = recording();
    world.set_env("PATH", world.temp.clone());
    let refusal = world.server("claudio").call("say", json!({ "text": "hello" })).refusal();
    assert!(refusal.contains("espeak-ng") && refusal.contains("installed"), "{refusal}");
}

#[test]
fn a_sound_blocks_others_while_it_lasts_and_ends_when_its_host_goes() {
    let world = recording();
    // A pipe that is read only at first is a device that stops taking samples.
    let pipe = world.home.join("pipe");
    assert!(world.program("mkfifo").arg(&pipe).status().unwrap().success());
    connect(&world, &format!("file \"{}\"", pipe.display()));
    let _keeps_it_open = fs::File::options().read(true).write(true).open(&pipe).unwrap();
    let mut server = world.server("claudio");
    server.begin("strike", json!({ "leitmotif": "need-blocked" }));
    fs::File::open(&pipe).unwrap().read_exact(&mut [0; 4]).unwrap();
    assert!(strike(&mut world.server("claudio"), "spark", None).refusal().contains("another sound is playing"));
    server.close();
    assert!(server.wait().success());
    assert_eq!(logged(&world, "detail")[0], "stopped early");
}

#[test]
fn the_person_can_audition_softly() {
    let world = recording();
    assert!(world.cli(&["audio", "audition", "attention"]).contains("at volume 20"));
    assert!((measure(&world).0 - 0.2).abs() < 0.005);
    assert!(world.cli(&["audio"]).contains("played  attention (audition) at volume 20"));
}
