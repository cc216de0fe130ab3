"""Claude Code, Codex and Gemini CLI, each run with nothing of this machine's user."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from tests.clients.models import ScriptedModel
from tests.support.server import ROOT

PROGRAMS = ROOT / ".tools" / "clients" / "node_modules" / ".bin"
_KEY = "dummy-key"
_PROMPT = "Follow the script."
# Nothing listens there, so whatever a client would send beyond this machine fails.
_NO_WAY_OUT = dict.fromkeys(("HTTPS_PROXY", "HTTP_PROXY"), "http://127.0.0.1:9") | {"NO_PROXY": "127.0.0.1"}


class Client:
    """A user who has only just installed it. `env` is their whole environment."""

    def __init__(self, folder, agentweb, env):
        self.home, self.project = folder / "user", folder / "project"
        for made in (self.home, self.project, folder / "tmp"):
            made.mkdir()
        # The clients take the nearest repository for the project, and look no higher for settings.
        subprocess.run(["git", "init", "-q", self.project], env={"PATH": os.defpath}, check=True)
        programs = [Path(agentweb).parent, *(Path(shutil.which(name)).parent for name in ("node", "adb"))]
        self.env = {"HOME": str(self.home), "TMPDIR": str(folder / "tmp"), **_NO_WAY_OUT, **env}
        self.env["PATH"] = os.pathsep.join([*map(str, programs), os.defpath])

    def shell(self, *words, env=None):
        options = {"env": self.env | (env or {}), "cwd": self.project, "stdin": subprocess.DEVNULL}
        ran = subprocess.run(words, **options, capture_output=True, text=True, timeout=900)
        assert ran.returncode == 0, ran.stdout + ran.stderr
        return ran.stdout + ran.stderr

    def play(self, script, *options):
        """Runs it unattended until the script has ended, and returns the model."""
        with ScriptedModel(script) as model:
            printed = self._run(model.url, options)
        if model.fault:
            raise model.fault
        assert model.has_ended, printed
        return model

    def write(self, name, text):
        (self.home / name).parent.mkdir(exist_ok=True)
        (self.home / name).write_text(text)


class Claude(Client):
    name = "claude"

    def __init__(self, *arguments):
        super().__init__(*arguments)
        off = ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER")
        self.env |= dict.fromkeys(off, "1")

    def mcp(self, *words):
        return self.shell(PROGRAMS / "claude", "mcp", *words)

    def _run(self, url, options):
        env = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": _KEY}
        return self.shell(PROGRAMS / "claude", "-p", _PROMPT, *options, env=env)


class Codex(Client):
    name = "codex"

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.write(
            ".codex/config.toml",
            'model = "scripted"\ncheck_for_update_on_startup = false\ncli_auth_credentials_store = "file"\n'
            'mcp_oauth_credentials_store = "file"\n'
            "[analytics]\nenabled = false\n[feedback]\nenabled = false\n[features]\nplugins = false\n",
        )

    def _run(self, url, options):
        provider = f'model_providers.scripted={{name="scripted", base_url="{url}/v1", env_key="MODEL_KEY"}}'
        settings = ["-c", provider, "-c", "model_provider=scripted"]
        return self.shell(PROGRAMS / "codex", "exec", *settings, *options, _PROMPT, env={"MODEL_KEY": _KEY})


class Gemini(Client):
    name = "gemini"

    def __init__(self, *arguments):
        super().__init__(*arguments)
        settings = {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
        }
        self.write(".gemini/settings.json", f"// The user's own.\n{json.dumps(settings, indent=2)}\n")
        self.write(".gemini/trustedFolders.json", json.dumps({str(self.project): "TRUST_FOLDER"}))

    def _run(self, url, options):
        env = {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": _KEY, "GEMINI_FORCE_FILE_STORAGE": "true"}
        return self.shell(PROGRAMS / "gemini", "-m", "gemini-2.5-flash", "-p", _PROMPT, *options, env=env)
