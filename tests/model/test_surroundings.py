"""The agent's home, its environment, and the recipes."""

import json
import tomllib
from pathlib import Path

import pytest

import wireproof_golden
from chores.released_agents import AGENTS
from wireproof.core.errors import InputError
from wireproof.model.recipes import Recipe, load_recipe, recipe_names
from wireproof.model.surroundings import MODEL_KEY, prepare_surroundings

RECIPES = Path(wireproof_golden.__file__).parent / "acp" / "recipes"
URL = "http://127.0.0.1:1"


def test_the_agent_gets_the_models_variables_and_none_of_the_users(tmp_path):
    private = ["OPENAI_API_KEY", "HOME", "XDG_CONFIG_HOME", "HTTPS_PROXY", "SSH_AUTH_SOCK", "ODD"]
    user_env = dict.fromkeys(private, "private") | {"PATH": "/bin"}
    env = prepare_surroundings([], Recipe(), URL, tmp_path, user_env).env
    assert "private" not in env.values()
    assert (env["PATH"], env["HOME"]) == ("/bin", str(tmp_path))
    assert env["OPENAI_BASE_URL"] == f"{URL}/v1"
    assert env["ANTHROPIC_BASE_URL"] == env["GOOGLE_GEMINI_BASE_URL"] == URL
    assert env["OPENAI_API_KEY"] == env["ANTHROPIC_API_KEY"] == env["GEMINI_API_KEY"] == MODEL_KEY
    assert list(tmp_path.iterdir()) == []


def test_placeholders_are_filled_in_the_command_the_variables_and_the_files(tmp_path):
    text = "${MODEL_URL} ${MODEL_KEY} ${HOME} ${OTHER} $HOME"
    filled = f"{URL} {MODEL_KEY} {tmp_path.as_posix()} ${{OTHER}} $HOME"
    recipe = Recipe(env={"OPENAI_BASE_URL": text}, files={".agent\\deep/config": text})
    surroundings = prepare_surroundings(["agent", text], recipe, URL, tmp_path)
    assert surroundings.command == ("agent", filled)
    assert surroundings.env["OPENAI_BASE_URL"] == filled
    assert (tmp_path / ".agent" / "deep" / "config").read_text() == filled


@pytest.mark.parametrize("path", ["../out", "a/../../out", "..\\out", "/out", "C:/out", "~/a", ""])
def test_a_recipe_cannot_name_a_file_outside_the_home(tmp_path, path):
    (tmp_path / "mine.toml").write_text(f"[files]\n'{path}' = 'text'")
    with pytest.raises(InputError, match=r"mine.toml \[files\]: .* is not under the agent's home"):
        load_recipe("mine", tmp_path)


@pytest.mark.parametrize("path", ["../out", "link/out"])
def test_nothing_is_written_when_one_file_would_leave_the_home(tmp_path, path):
    home = tmp_path / "home"
    home.mkdir()
    (home / "link").symlink_to(tmp_path)
    with pytest.raises(InputError, match="is not under the agent's home"):
        prepare_surroundings([], Recipe(files={"fine": "", path: ""}), URL, home)
    assert not (tmp_path / "out").exists()
    assert not (home / "fine").exists()


def test_the_users_keys_come_before_the_recipes():
    recipe = Recipe({"A": "1", "B": "1"}, {"f": "1", "g": "1"}, "ask")
    both = recipe.overridden_by(Recipe({"B": "2"}, {"g": "2"}))
    assert both == Recipe({"A": "1", "B": "2"}, {"f": "1", "g": "2"}, "ask")
    assert recipe.overridden_by(Recipe(mode="auto")).mode == "auto"


def test_a_wrong_name_or_key_is_named_with_the_nearest_right_one(tmp_path):
    assert load_recipe(" Claude", RECIPES) == load_recipe("claude", RECIPES)
    with pytest.raises(InputError, match="none named 'gemini'; did you mean 'gemini-cli'"):
        load_recipe("gemini", RECIPES)
    (tmp_path / "mine.toml").write_text("mod = 'ask'")
    with pytest.raises(InputError, match="unknown key 'mod'; did you mean 'mode'"):
        load_recipe("mine", tmp_path)


def test_each_released_agent_has_a_recipe():
    assert recipe_names(RECIPES) == sorted(AGENTS)


@pytest.mark.parametrize("name", AGENTS)
def test_a_recipes_files_are_well_formed_once_filled(tmp_path, name):
    recipe = load_recipe(name, RECIPES)
    env = prepare_surroundings([], recipe, URL, tmp_path, {}).env
    assert "${" not in json.dumps(env)
    for path in recipe.files:
        text = (tmp_path / path).read_text()
        assert "${" not in text
        if path.endswith(".json"):
            assert json.loads(text)
        if path.endswith(".toml"):
            assert tomllib.loads(text)
