//! Ending the process in time when it is stuck.

use std::time::Duration;

use crate::failures::Failure;

/// The person is waiting on this process.
const TIME_LIMIT: Duration = Duration::from_millis(1800);

/// At the limit, notes `failure` and exits 0. A thread that only waited would cost a twentieth of a usual run.
#[cfg(unix)]
#[allow(unsafe_code)]
pub fn set(failure: Option<Failure>) {
    static FAILURE: std::sync::OnceLock<Failure> = std::sync::OnceLock::new();
    extern "C" fn give_up(_: libc::c_int) {
        FAILURE.get().map(Failure::append);
        // SAFETY: this may be called in a signal's handler, as `exit` may not.
        unsafe { libc::_exit(0) }
    }
    failure.map(|failure| FAILURE.set(failure));
    let it_value = libc::timeval { tv_sec: TIME_LIMIT.as_secs() as _, tv_usec: TIME_LIMIT.subsec_micros() as _ };
    let once = libc::itimerval { it_value, it_interval: libc::timeval { tv_sec: 0, tv_usec: 0 } };
    // SAFETY: each pointer is to a live value of the right type, and the handler only opens and writes a file.
    unsafe {
        libc::signal(libc::SIGALRM, give_up as *const () as libc::sighandler_t);
        // A host's blocked signals are inherited.
        let mut none = std::mem::zeroed();
        libc::sigemptyset(&mut none);
        libc::sigprocmask(libc::SIG_SETMASK, &none, std::ptr::null_mut());
        libc::setitimer(libc::ITIMER_REAL, &once, std::ptr::null_mut());
    }
}

/// At the limit, notes `failure` and exits 0.
#[cfg(not(unix))]
pub fn set(failure: Option<Failure>) {
    std::thread::spawn(move || {
        std::thread::sleep(TIME_LIMIT);
        failure.inspect(Failure::append);
        std::process::exit(0);
    });
}
