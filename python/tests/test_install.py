"""Each way of installing gives a command that works. Only this machine's binary is built."""

import json
import os
import shutil
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

REPOSITORY = Path(__file__).resolve().parents[2]
SDK = REPOSITORY / "python"
VERSION = tomllib.loads((SDK / "pyproject.toml").read_text())["project"]["version"]
# What installing takes from an index. `make test` fetches it once, so these tests need no network.
WHEELHOUSE = REPOSITORY / ".build" / "wheelhouse"
OFFLINE = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": WHEELHOUSE.as_uri(), "PIP_NO_CACHE_DIR": "1"}


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            skip_without(program)


def skip_without(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is missing")


def run(*command, cwd=None, succeeds=True, **variables):
    """Return all that a command prints."""
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(
        command,
        cwd=cwd,
        env=inherited | OFFLINE | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert (done.returncode == 0) == succeeds, done.stdout
    return done.stdout


class User:
    """Someone with a new virtual environment and an empty folder."""

    def __init__(self, home):
        venv.create(home / "venv", symlinks=True)
        self.bin, self.folder = home / "venv" / "bin", home / "project"
        self.cache = home / "cache"
        self.folder.mkdir()

    def install(self, *what, **how):
        return run(
            sys.executable, "-m", "pip", "--python", self.bin / "python3", "install", *what, **how
        )

    def types(self, line):
        """Run a command with nothing but the environment on PATH, so with no Go."""
        return run(
            *line.split(), cwd=self.folder, PATH=str(self.bin), XDG_CACHE_HOME=str(self.cache)
        )

    def runs_the_main_job(self):
        self.types("topohost init mobilelog")
        assert "msgpack is faster" not in self.types("topohost run --once")
        alerts = self.types("topohost scan t_mobilenet_threshold").splitlines()
        assert min(int(json.loads(row)["cells"]["STAT_INFO:COUNT"]) for row in alerts) > 2

    def imports_from(self):
        where = "import topohost;print(topohost.__file__)"
        return Path(run(self.bin / "python3", "-c", where, cwd=self.folder).strip())


@pytest.fixture
def user(tmp_path):
    if not WHEELHOUSE.is_dir():
        skip_without(f"{WHEELHOUSE}, which `make wheelhouse` fills,")
    return User(tmp_path)


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    """Run `make dist` for this machine alone."""
    need("make", "go", "gem")
    if not WHEELHOUSE.is_dir():
        skip_without(f"{WHEELHOUSE}, which `make wheelhouse` fills,")
    folder = tmp_path_factory.mktemp("dist")
    machine = "/".join(run("go", "env", "GOHOSTOS", "GOHOSTARCH").split())
    run("make", "dist", f"DIST={folder}", f"TARGETS={machine}", cwd=REPOSITORY)
    return folder


def test_the_wheel_runs_the_main_job_with_no_go(dist, user):
    user.install(*dist.glob("*.whl"), PATH=str(user.bin))
    user.runs_the_main_job()
    # topohost.testing finds the command beside the interpreter, even if it is not on PATH.
    test = "from topohost import testing; print(len(testing.run('.')['parse']), 'records')"
    said = run(user.bin / "python3", "-c", test, cwd=user.folder, PATH="", TOPOHOST_BINARY="")
    assert said.endswith("200 records\n")
    as_module = run(user.bin / "python3", "-m", "topohost", "validate", cwd=user.folder, PATH="")
    assert "mobilelog is valid" in as_module
    assert not (user.bin / "topohost").read_bytes().startswith(b"#!")
    assert user.types("topohost version").split()[1].partition("+")[0] == VERSION


def test_the_wheel_has_the_whole_package_and_nothing_else(dist):
    (wheel,) = dist.glob("*.whl")
    names = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    modules = {str(path.relative_to(SDK)) for path in (SDK / "topohost").rglob("*.py")}
    assert names == {*modules, "topohost/py.typed", f"topohost-{VERSION}.data/scripts/topohost"}


def test_the_gem_has_the_same_version_and_every_file(dist, tmp_path):
    home = {"GEM_HOME": str(tmp_path)}
    run("gem", "install", "--local", "--no-document", dist / f"topohost-{VERSION}.gem", **home)
    loaded = run("ruby", "-rtopohost", "-e", "puts Topohost.method(:bolt).source_location", **home)
    installed = tmp_path.resolve() / "gems" / f"topohost-{VERSION}"
    assert loaded.startswith(str(installed))
    assert {path.relative_to(installed) for path in installed.rglob("*.rb")} == {
        path.relative_to(REPOSITORY / "ruby") for path in REPOSITORY.glob("ruby/lib/**/*.rb")
    }


def test_a_git_url_runs_the_main_job(user, tmp_path):
    need("git", "go")
    # A repository of the files as they are now, committed or not.
    origin = tmp_path / "origin.git"
    run("git", "init", "--quiet", "--bare", origin)
    git = ["git", "--git-dir", origin, "--work-tree", ".", "-c", "commit.gpgsign=false"]
    git += ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    run(*git, "add", "--all", cwd=REPOSITORY)
    run(*git, "commit", "--quiet", "--message", "All", cwd=REPOSITORY)
    user.install(f"git+{origin.as_uri()}#subdirectory=python")
    user.runs_the_main_job()


def test_an_editable_install_has_the_command_and_the_clones_package(user):
    need("go")
    user.install("--editable", SDK)
    assert user.imports_from() == SDK / "topohost" / "__init__.py"
    assert user.types("topohost version").startswith(f"topohost {VERSION}")


def test_without_go_the_error_gives_ways_out_and_the_last_one_works(user):
    said = user.install(SDK, succeeds=False, PATH=str(user.bin))
    for way_out in ("no `go` on PATH", "https://go.dev/dl/", "make dist", "TOPOHOST_TARGET=sdk"):
        assert way_out in said
    assert "Traceback" not in said

    user.install(SDK, PATH=str(user.bin), TOPOHOST_TARGET="sdk")
    assert user.imports_from().is_relative_to(user.bin.parent)
    assert not (user.bin / "topohost").exists()


@pytest.mark.parametrize(
    ("kind", "target", "reason"),
    [
        ("wheel", "windows/amd64", "It can be linux/amd64, "),
        ("wheel", "", "the Go code is not in"),
        ("sdist", "", "Build a wheel instead"),
    ],
)
def test_a_build_that_could_not_work_is_refused(kind, target, reason, tmp_path):
    pytest.importorskip("hatchling")
    alone = shutil.copytree(SDK, tmp_path / "python")
    build = [sys.executable, "-m", "hatchling", "build", "--target", kind]
    assert reason in run(*build, cwd=alone, succeeds=False, TOPOHOST_TARGET=target)
