import pytest
from typer.testing import CliRunner

from posewire import SettingsError
from posewire_launch import cli, running
from posewire_launch.launchfile import load


@pytest.mark.parametrize("command", [["track", "demo://"], ["demo"], ["node", "capture"]])
def test_each_command_that_runs_takes_the_same_options(command, monkeypatch):
    runs = []
    monkeypatch.setattr(running, "run", lambda cameras, *_: runs.append(cameras))
    options = ["--effort", "best", "--model", "my.onnx", "--3d", "--seconds", "2", "--force"]
    assert CliRunner().invoke(cli.app, command + options).exit_code == 0
    ((camera,),) = runs
    assert (camera.articulation.effort, camera.articulation.model.path) == ("best", "my.onnx")
    assert (camera.condensation.body_3d, camera.run.seconds, camera.run.force) == (True, 2, True)


def test_a_name_with_a_space_is_told_so_in_words():
    with pytest.raises(SettingsError, match="no spaces"):
        load(None, ["capture.name=front door"], {})


def test_numbers_may_be_typed_as_people_type_them():
    typed = ["ground.height_m=.95", "articulation.crops=05", "articulation.model.std=[.5,1.,2]"]
    (camera,) = load(None, typed, {})
    assert (camera.ground.height_m, camera.articulation.crops) == (0.95, 5)
    assert camera.articulation.model.std == (0.5, 1, 2)


def test_a_models_name_is_no_path_and_a_tilde_is_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", "/home/me")
    (tmp_path / "rtmpose-s").touch()
    (tmp_path / "site.toml").write_text(
        'articulation.model.path = "rtmpose-s"\nrun.source = "~/a.mp4"\nrun.out = ["~/a.csv"]'
    )
    (camera,) = load(str(tmp_path / "site.toml"), [], {})
    assert camera.articulation.model.path == "rtmpose-s"
    assert (camera.run.source, camera.run.out) == ("/home/me/a.mp4", ("/home/me/a.csv",))


@pytest.mark.parametrize(
    ("typed", "error"),
    [
        ("capture.fps=-1", "capture.fps cannot be -1: expected a number >= 0 and <= 1000"),
        ("capture.fps=nan", "capture.fps cannot be nan: expected a number >= 0 and <= 1000"),
        ("run.live=maybe", "run.live cannot be 'maybe': expected true or false"),
        ("foreground.camera=x", "foreground.camera must be one of auto, moving, static, not 'x'"),
        ("run.out=3", "run.out cannot be 3: expected a list, each item text"),
        ("capture=3", "capture cannot be 3: expected a table of settings"),
        ("capture.fsp=3", "there is no setting capture.fsp; did you mean capture.fps?"),
    ],
)
def test_a_wrong_setting_is_told_what_it_takes(typed, error):
    with pytest.raises(SettingsError) as raised:
        load(None, [typed], {})
    assert str(raised.value) == error
