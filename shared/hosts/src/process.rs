use std::path::Path;

use backchannel_schema::sessions::ProcessKey;

/// A process, told apart from any later one that is given the same id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Process {
    pub pid: u32,
    /// Stands for its start. Good for comparing only.
    pub started: i64,
}

struct Facts {
    name: String,
    parent: u32,
    started: i64,
}

impl Process {
    pub fn with_id(pid: u32) -> Option<Self> {
        Some(Self { pid, started: system::facts(pid)?.started })
    }

    pub fn current() -> Option<Self> {
        Self::with_id(std::process::id())
    }

    /// The host that started this hook or server: its parent, past a shell that only ran the command.
    ///
    /// Looking further up would be wrong: an agent started from another agent's shell would find that one's session.
    pub fn host() -> Option<Self> {
        #[cfg(unix)]
        let pid = std::os::unix::process::parent_id();
        #[cfg(not(unix))]
        let pid = system::facts(std::process::id())?.parent;
        let parent = system::facts(pid)?;
        let name = Path::new(&parent.name).file_stem()?.to_str()?;
        let is_shell = ["sh", "bash", "dash", "zsh", "ksh", "fish", "cmd", "powershell", "pwsh"].contains(&name);
        let runs_command = |argument: &String| ["-c", "-lc", "/c", "-command"].contains(&&*argument.to_lowercase());
        if is_shell && system::arguments(pid).iter().any(runs_command) {
            return Self::with_id(parent.parent);
        }
        Some(Self { pid, started: parent.started })
    }

    pub fn is_alive(self) -> bool {
        Self::with_id(self.pid) == Some(self)
    }

    pub fn key(self) -> ProcessKey {
        (self.pid, self.started)
    }

    pub fn arguments(self) -> Vec<String> {
        system::arguments(self.pid)
    }

    /// Whether its input and output are both a terminal, where the system lets us tell.
    pub fn is_on_terminal(self) -> Option<bool> {
        let terminal = |descriptor| {
            let target = std::fs::read_link(format!("/proc/{}/fd/{descriptor}", self.pid)).ok()?;
            Some(
                target.to_str().is_some_and(|path| ["/dev/pts/", "/dev/tty"].iter().any(|kind| path.starts_with(kind))),
            )
        };
        Some(terminal(0)? && terminal(1)?)
    }
}

impl From<ProcessKey> for Process {
    fn from((pid, started): ProcessKey) -> Self {
        Self { pid, started }
    }
}

#[cfg(target_os = "linux")]
mod system {
    use std::fs;
    use std::sync::LazyLock;

    /// Start times count from boot, so they repeat after a restart.
    static BOOT: LazyLock<i64> = LazyLock::new(|| {
        let id = fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default();
        id.get(..5).and_then(|digits| i64::from_str_radix(digits, 16).ok()).unwrap_or(0) << 40
    });

    pub fn facts(pid: u32) -> Option<super::Facts> {
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        let (name, rest) = stat.split_once('(')?.1.rsplit_once(") ")?;
        let fields: Vec<_> = rest.split(' ').collect();
        let started = fields.get(19)?.parse::<i64>().ok()? + *BOOT;
        (fields[0] != "Z").then_some(super::Facts { name: name.into(), parent: fields[1].parse().ok()?, started })
    }

    pub fn arguments(pid: u32) -> Vec<String> {
        let line = fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
        String::from_utf8_lossy(&line).split_terminator('\0').map(Into::into).collect()
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

    fn look<T>(pid: u32, read: impl FnOnce(&sysinfo::Process) -> Option<T>) -> Option<T> {
        let (mut system, pid) = (System::new(), Pid::from_u32(pid));
        let wanted = ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always);
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, wanted);
        read(system.process(pid)?)
    }

    pub fn facts(pid: u32) -> Option<super::Facts> {
        look(pid, |process| {
            let name = process.name().to_string_lossy().into();
            Some(super::Facts { name, parent: process.parent()?.as_u32(), started: process.start_time() as i64 })
        })
    }

    pub fn arguments(pid: u32) -> Vec<String> {
        look(pid, |process| Some(process.cmd().iter().map(|word| word.to_string_lossy().into()).collect()))
            .unwrap_or_default()
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_process_is_alive_until_it_ends_and_only_with_its_own_start() {
        let mut child = std::process::Command::new("sleep").arg("30").spawn().unwrap();
        let process = Process::with_id(child.id()).unwrap();
        assert!(process.is_alive());
        assert!(!Process { started: process.started + 1, ..process }.is_alive());
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(!process.is_alive());
    }
}
