//! The platform's offline voice. It speaks into a file, so that speech passes the same ceiling as any other sound.

use std::fs::{self, File};
use std::io::BufReader;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use backchannel_serve::Cancel;
use backchannel_text::one_line;

use crate::Clip;
use crate::limits::VOICE_LIMIT;

/// Reads `line.txt` and writes `line.wav`. No argument varies, so no text can become an option or a command.
const SPEAK: &[&str] = if cfg!(target_os = "macos") {
    &["say", "-f", "line.txt", "-o", "line.wav", "--file-format=WAVE", "--data-format=LEI16@22050"]
} else if cfg!(windows) {
    &[
        "powershell",
        "-NoProfile",
        "-NonInteractive",
        "-Command",
        "$ErrorActionPreference = 'Stop'; Add-Type -AssemblyName System.Speech; \
         $voice = New-Object System.Speech.Synthesis.SpeechSynthesizer; $voice.SetOutputToWaveFile('line.wav'); \
         $voice.Speak([IO.File]::ReadAllText('line.txt')); $voice.Dispose()",
    ]
} else {
    &["espeak-ng", "-b", "1", "-f", "line.txt", "-w", "line.wav"]
};

/// The spoken text, and whether it ran too long and was cut.
pub fn speak(text: &str, cancel: &Cancel) -> Result<(Clip, bool), String> {
    let program = SPEAK[0];
    let spoken = || -> Result<_, Box<dyn std::error::Error>> {
        let folder = tempfile::tempdir()?;
        // Inside a text, `say` and espeak-ng obey what stands in double brackets, and espeak-ng obeys control characters.
        fs::write(folder.path().join("line.txt"), one_line(text).replace(['[', ']'], " "))?;
        let mut command = Command::new(program);
        command.args(&SPEAK[1..]).current_dir(&folder).stdin(Stdio::null()).stdout(Stdio::null());
        let mut child = command.spawn().map_err(|error| format!("{error}; is it installed?"))?;
        let started = Instant::now();
        let status = loop {
            match child.try_wait()? {
                Some(status) => break status,
                None if cancel.is_cancelled() || started.elapsed() > VOICE_LIMIT => {
                    child.kill().and_then(|()| child.wait())?;
                    return Err(format!("it was stopped after {:.1} s", started.elapsed().as_secs_f32()).into());
                }
                None => std::thread::sleep(Duration::from_millis(2)),
            }
        };
        if !status.success() {
            return Err(status.to_string().into());
        }
        Ok(Clip::from_wav(BufReader::new(File::open(folder.path().join("line.wav"))?))?)
    };
    spoken().map_err(|problem| format!("the voice ({program}) failed: {problem}"))
}
