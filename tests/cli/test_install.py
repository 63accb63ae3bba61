import os
import site
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def run(*command, cwd=None):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_vadtm_runs_the_demo_outside_the_checkout(source, tmp_path):
    pip, target = [sys.executable, "-m", "pip"], f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
        (target,) = tmp_path.glob("*.whl")
    # A new environment, which borrows this one's dependencies so as not to install torch again.
    venv.create(home := tmp_path / "env", symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", {"base": home, "platbase": home})
    python = Path(paths["scripts"], "python")
    run(*pip, "--python", home, "install", "--no-deps", target)
    Path(paths["purelib"], "borrowed.pth").write_text("\n".join(site.getsitepackages()))

    assert str(home) in run(python, "-c", "import vadtm; print(vadtm.__file__)", cwd=tmp_path)
    output = run(Path(paths["scripts"], "vadtm"), "train", "name=demo", cwd=tmp_path)
    assert "1790" in output
    assert (tmp_path / "lightning_logs/demo/report.html").exists()
