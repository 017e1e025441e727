//! A beacon as a named pipe. Opening one to write, without blocking, fails unless some process has it open to read.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;

pub fn hold(path: &Path) -> io::Result<File> {
    rustix::fs::mkfifoat(rustix::fs::CWD, path, Mode::RUSR | Mode::WUSR)?;
    // Being a writer too keeps the pipe from reading as ended whenever a waker closes it.
    Ok(open(path, OFlags::RDWR)?)
}

/// `None` if nobody holds it.
pub fn reach(path: &Path) -> io::Result<Option<File>> {
    match open(path, OFlags::WRONLY) {
        Err(Errno::NXIO) => Ok(None),
        opened => Ok(Some(opened?)),
    }
}

pub fn wake(mut pipe: &File) {
    // A full pipe has been woken already.
    let _ = pipe.write(&[1]);
}

pub fn wait(mut pipe: &File, limit: Duration) -> bool {
    // An interrupted sleep is only a short one.
    let _ = rustix::event::poll(&mut [PollFd::new(pipe, PollFlags::IN)], Timespec::try_from(limit).ok().as_ref());
    pipe.read(&mut [0; 4096]).is_ok()
}

fn open(path: &Path, access: OFlags) -> rustix::io::Result<File> {
    rustix::fs::open(path, access | OFlags::NONBLOCK | OFlags::CLOEXEC | OFlags::NOFOLLOW, Mode::empty())
        .map(File::from)
}
