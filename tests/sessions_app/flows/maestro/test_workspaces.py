"""Which of a folder's flows `task test` runs, and in what order."""

import json

from tests.sessions_app.flows.support import keys_pressed, written

CONFIG = """
flows: ["*", "more/*"]
excludeTags: [wip]
testOutputDir: out
platform: {android: {disableAnimations: true}, ios: {disableAnimations: true}}
executionOrder:
  continueOnFailure: false
  flowsOrder: [First, b, lost, a, c]
"""


def flow(*commands, header=""):
    return f"appId: a.b\n{header}\n---\n" + "".join(f"- {command}\n" for command in commands)


def press(key):
    return f"pressKey: Remote Dpad {key}"


def test_a_workspace_chooses_its_flows_orders_them_and_names_the_rest(server, phone, tmp_path):
    (tmp_path / "more" / "old").mkdir(parents=True)
    written(
        tmp_path,
        config_yaml=CONFIG,
        a_yaml=flow("assertTrue: ${1 > 2}"),
        b_yml=flow(press("Down")),
        c_yaml=flow("back"),
        d_yaml=flow("back", header="tags: [wip]"),
        z_yaml=flow(press("Up"), header="name: First"),
        compose_yml="services: {}",
    )
    written(
        tmp_path / "more",
        e_yaml=flow("runFlow: ../b.yml", "takeScreenshot: e-numbat", header="env: {PASSWORD: numbat}"),
    )
    written(tmp_path / "more" / "old", f_yaml=flow("back"))

    ran = server.cli("task", "test", "config.yaml", "--json", cwd=tmp_path)

    reply = json.loads(ran.stdout)
    assert [(each["source_name"], each.get("verdict", each["status"])) for each in reply["flows"]] == [
        *(("z.yaml", "passed"), ("b.yml", "passed"), ("a.yaml", "failed")),
        *(("c.yaml", "skipped"), ("more/e.yaml", "passed")),
    ]
    assert (ran.returncode, keys_pressed(phone)) == (1, [19, 20, 20])
    assert reply["left_out"] == {
        "compose.yml": "as no steps were found in it",
        "d.yaml": "by its tags",
        "more/old/f.yaml": "by `flows`",
    }
    assert reply["warnings"][0].endswith("flowsOrder: lost")
    assert (tmp_path / "out" / "e-numbat.png").is_file()
    assert any("window_animation_scale 0" in request.name for request in phone.requests)


def test_a_folders_settings_are_validated_with_its_flows(server, tmp_path):
    written(tmp_path, config_yml="flows: ['[']", a_yaml=flow("back", "assertVisible: Pay"))

    ran = server.cli("task", "validate", ".", cwd=tmp_path)

    assert ran.returncode == 1
    assert "config.yml:1:9: This is not a glob." in ran.stdout
    assert "✓ a.yaml: 2 steps, 1 check" in ran.stdout
