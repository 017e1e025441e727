"""Real hosts in a scratch HOME, each talking to a scripted model with a dummy key.

`Rig.install` runs our installer and answers what the host would ask the person. `Rig.turn` runs one headless turn, and
`Rig.terminal` opens the host's terminal UI under tmux. See mock_model.py for the form of a script.
"""

import contextlib
import json
import os
import re
import shlex
import shutil
import signal
import sqlite3
import subprocess
import tempfile
import time
from pathlib import Path

from mock_model import Mock, full_name

HOSTS = Path(os.environ["HOSTS"]).resolve()
PROGRAMS = Path(os.environ["PROGRAMS"]).resolve()
KEY = "dummy-key-for-the-scripted-model"

READY = {"claude": r"for shortcuts|shift\+tab", "gemini": r"Type your message", "codex": r"for shortcuts|~/app"}

CODEX_CONFIG = """model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false

[features]
apps = false
remote_plugin = false
daemon_updates = false

[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
wire_api = "responses"
env_key = "MOCK_KEY"

[projects."{project}"]
trust_level = "trusted"
"""


def signed(text, stem="flow; going well"):
    """A step that ends the turn with this text and a closing signature."""
    return {"say": f"{text}\n\n`[3:07 pm UTC]` 🙂 🧩 - test `»` {stem}"}


def eventually(condition, seconds=90, explain=lambda: ""):
    """Returns the first true value of `condition`."""
    deadline = time.time() + seconds
    while not (value := condition()):
        assert time.time() < deadline, f"waited {seconds} s\n{explain()}"
        time.sleep(0.1)
    return value


class Model(Mock):
    """The scripted model of one host. Steps can be added at any time."""

    def add(self, *steps):
        with self.lock:
            self.script.extend(dict(step) for step in steps)
            self.lanes |= {step["lane"] for step in steps if "lane" in step}

    def next_step(self, api, body):
        # Codex asks for a thread's title with all the tools on offer, so it looks like a turn.
        if any("single-line task title" in text for _, text in api.read(body)[0]):
            return {"say": "title"}
        return super().next_step(api, body)

    def context(self, lane=None):
        """All the text of the latest request."""
        return "\n".join(text for _, text in [e for e in self.exchanges if e["lane"] == lane][-1]["context"])

    def results(self, tool):
        """What each call of a tool returned, as far as the model has been told."""
        told = {key: text for e in self.exchanges for key, text in e["results"].items() if key}
        steps = [e["step"] for e in self.exchanges if e["step"].get("tool") == tool and not e["step"].get("discovery")]
        return [text for step in steps for key, text in told.items() if key.endswith(step["id"])]

    def offered(self):
        return {full_name(tool) for e in self.exchanges for tool in e["tools"]}


class Rig:
    def __init__(self):
        self.top = Path(tempfile.mkdtemp()).resolve()
        self.home, self.temp, commands = self.top / "home", self.top / "tmp", self.top / "bin"
        self.project = self.home / "app"
        for folder in (self.project, self.temp, commands):
            folder.mkdir(parents=True)
        self.programs = PROGRAMS
        self.env = {"HOME": str(self.home), "PATH": f"{commands}:{os.environ['PATH']}", "LANG": "C.UTF-8"}
        self.env |= {"TERM": "xterm-256color", "HF_HUB_OFFLINE": "1"}
        self.env |= dict.fromkeys(["TMPDIR", "CLAUDE_CODE_TMPDIR", "XDG_RUNTIME_DIR", "TMUX_TMPDIR"], str(self.temp))
        self.run("git", "init", "-q", "-b", "main")
        self.models = {host: Model([]) for host in ("claude", "gemini", "codex")}
        self.terminals = 0
        for host, variables in self.prepare_hosts().items():
            # On the PATH, so that `backchannel spawn` starts the same thing.
            exports = " ".join(f"{name}={shlex.quote(value)}" for name, value in variables.items())
            (commands / host).write_text(f'#!/bin/sh\nexport {exports}\nexec {HOSTS / host} "$@"\n')
            (commands / host).chmod(0o755)

    def prepare_hosts(self):
        """Writes the settings of a person who has logged in and trusts the project. Returns each host's variables."""
        project = str(self.project)
        claude = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": [KEY[-20:]]}}
        self.write(".claude.json", claude | {"projects": {project: {"hasTrustDialogAccepted": True}}})
        self.write(".gemini/trustedFolders.json", {str(self.top): "TRUST_FOLDER"})
        gemini = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "model": {"name": "gemini-2.5-pro"},
        }
        self.write(".gemini/settings.json", gemini)
        self.write(".codex/config.toml", CODEX_CONFIG.format(url=self.models["codex"].url, project=project))
        quiet = ["DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"]
        return {
            "claude": {"ANTHROPIC_BASE_URL": self.models["claude"].url, "ANTHROPIC_API_KEY": KEY}
            | dict.fromkeys(quiet, "1"),
            "gemini": {"GOOGLE_GEMINI_BASE_URL": self.models["gemini"].url, "GEMINI_API_KEY": KEY},
            "codex": {"MOCK_KEY": KEY},
        }

    def write(self, path, content):
        (self.home / path).parent.mkdir(parents=True, exist_ok=True)
        (self.home / path).write_text(content if isinstance(content, str) else json.dumps(content, indent=2) + "\n")

    def run(self, *command, check=True, seconds=180):
        """Runs a command in the project, and returns its output."""
        with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
            streams = {"stdin": subprocess.DEVNULL, "stdout": out, "stderr": err}
            ran = subprocess.run(command, env=self.env, cwd=self.project, timeout=seconds, check=False, **streams)
            code = ran.returncode
            out.seek(0), err.seek(0)
            assert code == 0 or not check, f"{command} exited {code}\n{out.read()}\n{err.read()}"
            return out.read()

    def cli(self, *arguments):
        return self.run(self.programs / "backchannel", *arguments)

    def cli_json(self, *arguments):
        return json.loads(self.cli(*arguments, "--json"))

    def configure(self, key, value):
        self.cli("config", "set", key, value)

    def hook_failures(self):
        log = self.home / ".backchannel/hook.log"
        return log.read_text() if log.exists() else ""

    def install(self, host, *arguments):
        self.cli("install", host, *arguments)
        if host == "codex":
            self.review_codex_hooks()

    def codex_hooks(self):
        """Codex's own list of hooks, each with its key, hash and whether it is trusted."""
        hello = {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "rig", "version": "1"}}}
        requests = [hello, {"method": "initialized"}, {"id": 2, "method": "hooks/list", "params": {}}]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
        with subprocess.Popen(["codex", "app-server"], env=self.env, cwd=self.project, **pipes) as server:
            print(*map(json.dumps, requests), sep="\n", file=server.stdin, flush=True)
            reply = next(message for message in map(json.loads, server.stdout) if message.get("id") == 2)
        return [hook for place in reply["result"]["data"] for hook in place["hooks"]]

    def review_codex_hooks(self):
        """Records what Codex does when the person trusts each new hook."""
        untrusted = [hook for hook in self.codex_hooks() if hook["trustStatus"] == "untrusted"]
        with (self.home / ".codex/config.toml").open("a") as config:
            for hook in untrusted:
                config.write(f'\n[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')

    def review_in_codex(self):
        """Trusts the new hooks as the person does, in Codex's terminal UI. It is slower, and works for plugins too."""
        self.run("tmux", "-u", "new-session", "-d", "-s", "review", "-x", "160", "-y", "50", "codex")
        terminal = Terminal(self, "codex", "review")
        terminal.wait_for("Trust all")
        terminal.press("Down", "Enter")
        eventually(lambda: {hook["trustStatus"] for hook in self.codex_hooks()} == {"trusted"}, explain=terminal.screen)

    def turn(self, host, *script, prompt="hello", resume=None, extra=()):
        """Runs one headless turn to the end of its script, and returns the session's id."""
        model = self.models[host]
        model.add(*script)
        again = ["--resume", resume] if resume else []
        arguments = {
            "claude": ["-p", prompt, "--output-format", "stream-json", "--verbose", *again, *extra],
            "gemini": ["-p", prompt, "-o", "stream-json", *again, *extra],
            "codex": ["exec", "--json", *extra, *(["resume", resume] if resume else []), prompt],
        }
        output = self.run(host, *arguments[host])
        assert not model.errors and not model.script, (model.errors, model.script, output)
        return re.search(r'"(?:session|thread)_id":"([^"]+)"', output)[1]

    def terminal(self, host, *arguments):
        """Opens the host's terminal UI, and waits until it takes a prompt."""
        self.terminals += 1
        name = f"{host}-{self.terminals}"
        self.run("tmux", "-u", "new-session", "-d", "-s", name, "-x", "160", "-y", "50", shlex.join([host, *arguments]))
        return Terminal(self, host, name).ready()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        # Hosts, their daemons and tmux all have this rig's HOME, and nothing else does.
        for environ in Path("/proc").glob("[0-9]*/environ"):
            with contextlib.suppress(OSError):
                if f"HOME={self.home}".encode() in environ.read_bytes().split(b"\0"):
                    os.kill(int(environ.parent.name), signal.SIGKILL)
        for model in self.models.values():
            model.shutdown()
        shutil.rmtree(self.top, ignore_errors=True)


class Terminal:
    """A host's terminal UI, in the tmux session of this name."""

    def __init__(self, rig, host, name):
        self.rig, self.host, self.name, self.model = rig, host, name, rig.models[host]

    def screen(self):
        return self.rig.run("tmux", "capture-pane", "-p", "-J", "-S", "-500", "-t", self.name)

    def wait_for(self, pattern):
        return eventually(lambda: re.search(pattern, self.screen()), explain=self.screen)

    def ready(self):
        self.wait_for(READY[self.host])
        return self

    def press(self, *keys):
        self.rig.run("tmux", "send-keys", "-t", self.name, *keys)

    def type(self, line):
        self.press("-l", line)
        self.wait_for(re.escape(line[:40]))
        time.sleep(0.7)  # An Enter that follows at once is taken for part of a paste.
        self.press("Enter")

    def turn(self, prompt, *script):
        """Types a prompt, and waits until the script has run and the Stop hook has seen its last reply."""
        stops = self.stops()
        self.model.add(*script)
        self.type(prompt)
        eventually(lambda: not self.model.script and self.stops() > stops, explain=self.screen)
        assert not self.model.errors
        time.sleep(1)

    def stops(self):
        ledger = self.rig.home / ".backchannel/backchannel.sqlite3"
        count = "SELECT count(*) FROM turn_marks JOIN turns ON id = turn_id WHERE mark = 'stopped' AND host = ?"
        not_made_yet = contextlib.suppress(sqlite3.OperationalError)
        with not_made_yet, contextlib.closing(sqlite3.connect(f"file:{ledger}?mode=ro", uri=True)) as db:
            return db.execute(count, [self.host]).fetchone()[0]
        return 0
