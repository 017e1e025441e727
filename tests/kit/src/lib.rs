//! Runs the real binaries for the end-to-end tests and the benchmarks.
//!
//! A [`World`] is a scratch HOME with one project in it, and a cleared environment. From it come an [`Mcp`] client for
//! any server, runs of the command line, a [`console`], and [`Agent`]s: stand-ins for a host, each a process of its own that starts the
//! hook and the servers, writes a transcript, and identifies itself as that host does.

mod agent;
pub mod console;
mod mcp;
pub mod usage;

use std::ffi::OsString;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

pub use agent::{Agent, HookOutput};
pub use backchannel_hosts::Host;
use backchannel_schema::{Home, databases};
pub use mcp::{Mcp, Reply};
use serde_json::Value;

pub const SERVERS: [&str; 8] = ["ledger", "charts", "messages", "brane", "mind", "desk", "dwelling", "claudio"];

pub struct World {
    _folder: tempfile::TempDir,
    pub home: PathBuf,
    /// A git working tree named `app`, and each program's working directory.
    pub project: PathBuf,
    pub data: Home,
    /// The programs' temp directory. The project and HOME are outside it.
    pub temp: PathBuf,
    pub env: Vec<(String, OsString)>,
}

/// The path of a built binary: `backchannel`, or `backchannel-<name>` given just the name.
pub fn binary(name: &str) -> PathBuf {
    let name = if name.starts_with("backchannel") { name.to_owned() } else { format!("backchannel-{name}") };
    std::env::current_exe().unwrap().parent().unwrap().with_file_name(name)
}

impl Default for World {
    fn default() -> Self {
        Self::new()
    }
}

impl World {
    pub fn new() -> Self {
        Self::within(tempfile::tempdir().unwrap())
    }

    /// A world that takes over this folder.
    pub fn within(folder: tempfile::TempDir) -> Self {
        let top = folder.path().canonicalize().unwrap();
        let (home, temp) = (top.join("home"), top.join("tmp"));
        fs::create_dir(&temp).unwrap();
        let mut env = vec![("HOME".to_owned(), home.clone().into()), ("TMPDIR".into(), temp.clone().into())];
        env.extend(
            [("PATH", "/usr/bin:/bin"), ("TZ", "UTC"), ("HF_HUB_OFFLINE", "1")]
                .map(|(name, value)| (name.into(), value.into())),
        );
        let mut world = Self {
            _folder: folder,
            data: Home::at(home.join(".backchannel")),
            project: PathBuf::new(),
            home,
            temp,
            env,
        };
        world.project = world.add_project("app");
        world
    }

    /// Makes another git working tree under HOME.
    pub fn add_project(&self, path: &str) -> PathBuf {
        write(&self.home.join(path).join(".git/HEAD"), "ref: refs/heads/main\n");
        self.home.join(path)
    }

    /// Writes a file of the project.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        write(&self.project.join(&path), content);
        self.project.join(path)
    }

    /// Sets a variable for every program started from now on.
    pub fn set_env(&mut self, name: &str, value: impl Into<OsString>) {
        self.env.push((name.into(), value.into()));
    }

    /// One of our binaries, ready to run in the project.
    pub fn command(&self, name: &str) -> Command {
        self.program(binary(name))
    }

    pub fn program(&self, path: impl AsRef<Path>) -> Command {
        let mut command = Command::new(path.as_ref());
        command.env_clear().envs(self.env.iter().cloned()).current_dir(&self.project);
        command
    }

    /// A server started by a client with no hooks, after its handshake.
    pub fn server(&self, name: &str) -> Mcp {
        Mcp::spawn(self.command(name)).initialized("test-client")
    }

    /// A session of `host` in the project, not yet started.
    pub fn agent(&self, host: Host, session: &str) -> Agent {
        Agent::new(self, host, session, &self.project)
    }

    /// Runs the command line, which must succeed, and returns what it printed.
    pub fn cli(&self, arguments: &[&str]) -> String {
        (1..=arguments.len()).for_each(|words| usage::note("command", &arguments[..words].join(" ")));
        let output = run(self.command("backchannel").args(arguments), b"");
        assert!(output.status.success(), "backchannel {arguments:?}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// The same, with `--json`.
    pub fn cli_json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.cli(&[arguments, &["--json"]].concat())).unwrap()
    }

    /// Runs the command line, which must fail, and returns its complaint.
    pub fn cli_error(&self, arguments: &[&str]) -> String {
        let output = run(self.command("backchannel").args(arguments), b"");
        assert!(matches!(output.status.code(), Some(1 | 2)), "backchannel {arguments:?}: {output:?}");
        String::from_utf8(output.stderr).unwrap()
    }

    pub fn configure(&self, key: &str, value: &str) {
        self.cli(&["config", "set", key, value]);
    }

    /// Switches on every feature but sound.
    pub fn switch_all_on(&self) {
        for name in ["dwelling", "desk"] {
            fs::create_dir_all(self.home.join(name)).unwrap();
            self.configure(&format!("{name}.path"), self.home.join(name).to_str().unwrap());
        }
        for key in ["dwelling.enabled", "mailbox.enabled", "share.enabled", "brane.capture"] {
            self.configure(key, "true");
        }
        self.cli(&["mind", "init", "--yes"]);
    }

    /// SQLite's own check of each database that is there.
    pub fn assert_sound(&self) {
        let files = databases::ALL.map(|database| self.data.join(database.file));
        for path in files.iter().chain([&self.home.join("dwelling/dwelling.sqlite3")]).filter(|path| path.exists()) {
            let database = rusqlite::Connection::open(path).unwrap();
            let verdict: String = database.query_row("PRAGMA integrity_check", [], |row| row.get(0)).unwrap();
            assert_eq!(verdict, "ok", "{}", path.display());
        }
    }

    /// A direct connection to a database in the data directory.
    pub fn database(&self, file: &str) -> rusqlite::Connection {
        rusqlite::Connection::open(self.data.join(file)).unwrap()
    }

    /// The files under HOME, other than git's, whose bytes include `text`.
    pub fn files_holding(&self, text: &str) -> Vec<PathBuf> {
        let holds = |path: &PathBuf| fs::read(path).unwrap().windows(text.len()).any(|part| part == text.as_bytes());
        files_under(&self.home)
            .into_iter()
            .filter(|path| !path.iter().any(|part| part == ".git"))
            .filter(holds)
            .collect()
    }

    /// What the hook has logged as failed.
    pub fn hook_failures(&self) -> String {
        fs::read_to_string(self.data.join("hook.log")).unwrap_or_default()
    }
}

/// Runs a program to its end with this input.
pub fn run(command: &mut Command, input: &[u8]) -> Output {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // A program may exit without reading.
    let _ = child.stdin.take().unwrap().write_all(input);
    child.wait_with_output().unwrap()
}

/// Waits for something that another process is doing.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(180);
    while !holds() {
        assert!(Instant::now() < deadline, "never: {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Writes a file, and the folders above it.
pub fn write(path: &Path, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

/// Every regular file under a folder.
pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_file() { vec![path] } else { files_under(&path) }).collect()
}

/// Holds a file of the repository to what generates it. With `UPDATE_DOCS` set, rewrites the file.
#[track_caller]
pub fn assert_generated(path: impl AsRef<Path>, generated: &str) {
    let path = repository().join(path);
    if std::env::var_os("UPDATE_DOCS").is_some() {
        write(&path, generated);
    }
    let found = fs::read_to_string(&path).unwrap_or_default();
    assert!(found == generated, "{} is out of date; run the tests with UPDATE_DOCS=1", path.display());
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}
