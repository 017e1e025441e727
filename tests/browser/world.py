"""The real programs in a scratch HOME, with a cleared environment."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

PROGRAMS = Path(os.environ.get("PROGRAMS") or Path(__file__).parents[2] / "target/debug").resolve()


class Mcp:
    """A client of one server, after its handshake."""

    def __init__(self, process: subprocess.Popen[str], client: str) -> None:
        self.process, self.asked = process, 0
        self.meta: dict[str, Any] = {}
        about = {"name": client, "version": "1"}
        self.answer(self.ask("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": about}))
        self.send({"method": "notifications/initialized"})

    def send(self, message: dict[str, Any]) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)

    def ask(self, method: str, params: dict[str, Any]) -> int:
        self.asked += 1
        self.send({"id": self.asked, "method": method, "params": params})
        return self.asked

    def answer(self, request: int) -> dict[str, Any]:
        assert self.process.stdout
        return next(message for message in map(json.loads, self.process.stdout) if message.get("id") == request)

    def begin(self, tool: str, /, **arguments: Any) -> int:
        """Starts a call that may wait, such as `listen`."""
        return self.ask("tools/call", {"name": tool, "arguments": arguments, "_meta": self.meta})

    def finish(self, request: int) -> str:
        """The text of a call's reply, which must not be a refusal."""
        answer = self.answer(request)
        assert "result" in answer and not answer["result"].get("isError"), answer
        return answer["result"]["content"][0]["text"]

    def call(self, tool: str, /, **arguments: Any) -> str:
        return self.finish(self.begin(tool, **arguments))

    def json(self, tool: str, /, **arguments: Any) -> Any:
        return json.loads(self.call(tool, **arguments))


class World:
    def __init__(self, top: Path) -> None:
        self.home, self.temp = top / "home", top / "tmp"
        self.temp.mkdir(parents=True)
        self.project = self.add_project("app")
        self.env = {"HOME": str(self.home), "TMPDIR": str(self.temp), "TMUX_TMPDIR": str(self.temp)}
        self.env |= {"PATH": "/usr/bin:/bin", "TZ": "UTC", "HF_HUB_OFFLINE": "1"}
        self.processes: list[subprocess.Popen[str]] = []

    def add_project(self, name: str) -> Path:
        (self.home / name / ".git").mkdir(parents=True)
        (self.home / name / ".git/HEAD").write_text("ref: refs/heads/main\n")
        return self.home / name

    def write(self, path: str, content: str | bytes) -> Path:
        """Writes a file of the project."""
        file = self.project / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return file

    def start(self, program: str, *arguments: str, cwd: Path | None = None) -> subprocess.Popen[str]:
        """Starts one of our programs, which ends with the world."""
        command, pipe = [PROGRAMS / program, *arguments], subprocess.PIPE
        process = subprocess.Popen(command, cwd=cwd or self.project, env=self.env, stdin=pipe, stdout=pipe, text=True)
        self.processes.append(process)
        return process

    def cli(self, *arguments: str) -> str:
        """Runs `backchannel`, which must succeed."""
        process = self.start("backchannel", *arguments)
        printed, _ = process.communicate()
        assert process.returncode == 0, arguments
        return printed

    def hook(self, event: str, session: str, host: str = "claude", **fields: Any) -> str:
        payload = {"hook_event_name": event, "session_id": session, "cwd": str(self.project), **fields}
        return self.start("backchannel-hook", host).communicate(json.dumps(payload))[0]

    def mcp(self, server: str, client: str = "test-client", cwd: Path | None = None) -> Mcp:
        return Mcp(self.start(f"backchannel-{server}", cwd=cwd), client)

    def close(self) -> None:
        for process in self.processes:
            process.kill()
            process.wait()


class Console:
    """A running `backchannel web`."""

    def __init__(self, world: World) -> None:
        self.process = world.start("backchannel", "web")
        assert self.process.stdout
        self.link = self.process.stdout.readline().strip()
        self.origin, self.secret = self.link.split("/#key=")
