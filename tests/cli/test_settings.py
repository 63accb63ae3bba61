import re
import signal
import subprocess
import sys

import pytest
from hydra import compose, initialize_config_dir
from hydra.core.override_parser.overrides_parser import OverridesParser
from hypothesis import given
from hypothesis import strategies as st
from omegaconf import OmegaConf

from vadtm import cli
from vadtm.model.catalog import MODELS
from vadtm.overrides import quote
from vadtm.training.settings import Settings


def composed(*overrides):
    with initialize_config_dir(str(cli.CONF), version_base="1.3"):
        values = OmegaConf.to_container(compose("config", list(overrides)), resolve=True)
    return {key: values[key] for key in Settings.__annotations__}


@pytest.fixture
def main(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["vadtm"])
    monkeypatch.setenv("HYDRA_FULL_ERROR", "1")
    handler = signal.getsignal(signal.SIGTERM)
    yield lambda *arguments: cli.main([str(argument) for argument in arguments])
    signal.signal(signal.SIGTERM, handler)


@pytest.mark.parametrize("name", MODELS)
def test_the_yaml_lists_every_setting_with_the_default_that_python_has(name):
    values, defaults = (
        composed(f"model={name}"),
        Settings.parse({"model": {"name": name}}).as_dict(),
    )
    assert values["model"] == defaults["model"]
    assert values["trainer"] == defaults["trainer"]
    assert values["callbacks"] == defaults["callbacks"] | {"progress_bar": True}
    assert values["logger"] == defaults["logger"] | {"mode": "offline", "dir": "lightning_logs"}


CHOICES = [
    f"{path.parent.relative_to(cli.CONF).as_posix()}={path.stem}"
    for path in sorted(cli.CONF.glob("*/**/*.yaml"))
    if "hydra" not in path.parts[-3:]
]


@pytest.mark.parametrize("choice", CHOICES)
def test_every_choice_in_every_group_is_valid(choice):
    assert Settings.parse(composed(choice)).model.num_topics > 0


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("model.num_topic=5", "no setting model.num_topic. Did you mean model.num_topics?"),
        ("+model.typo=5", "no setting model.typo"),
        ("+typo=5", "no setting typo"),
        ("model.num_topics=0", "model.num_topics=0"),
        ("model.num_topics=many", "model.num_topics='many'"),
        ("model.num_topics=true", "model.num_topics=True"),
        ("model.num_topics=5,6", "--multirun"),
        ("model.drift_variance=nan", "model.drift_variance=nan"),
        ("data.slices=fortnight", "data.slices='fortnight'"),
        ("seed=-1", "seed=-1"),
        ("trainer=tpu", "trainer/tpu"),
        ("objective=beauty", "objective=beauty"),
        ("data.path=absent.csv", "absent.csv"),
        ("resume=absent", "absent is not a run's folder"),
        ("update=absent", "update needs data.path"),
        ("data.path=", "data.path is empty"),
        ("papers.csv", "data.path=papers.csv"),
    ],
)
def test_a_mistake_is_refused_by_name_and_leaves_no_run(main, tmp_path, override, message):
    with pytest.raises(SystemExit) as refusal:
        main("train", override)
    assert message in refusal.value.code
    assert not list(tmp_path.glob("lightning_logs/[!.]*"))


def parsed(argument, is_sweep=False):
    (override,) = OverridesParser.create().parse_overrides([quote(argument, is_sweep)])
    is_sweep = override.is_sweep_override()
    return [choice.text for choice in override.sweep_iterator()] if is_sweep else override.value()


@given(st.text("aé数 ,=()[]{}'\"\\#~*_01", min_size=1).filter(lambda s: s[0] not in "['\""))
def test_any_name_reaches_hydra_as_it_was_typed(name):
    assert parsed(f"name={name}") == name


def test_lists_and_sweeps_are_told_from_names_with_commas(tmp_path):
    assert parsed("data.text=[Title,摘要 2]") == ["Title", "摘要 2"]
    assert parsed("data.time=年,2020_01", is_sweep=True) == ["年", "2020_01"]
    (path := tmp_path / "[1] a,b.csv").touch()
    assert parsed(f"data.path={path}", is_sweep=True) == str(path)


def test_a_run_its_commands_and_its_update(main, drifting_csv, tmp_path, capsys):
    lines = drifting_csv.read_text().splitlines(keepends=True)
    (old := tmp_path / "论文 (a,b)=[1].csv").write_text(
        "".join(x for x in lines if x[:4] != "2005")
    )
    (new := tmp_path / "new.csv").write_text("".join(x for x in lines if x[:4] in ("year", "2005")))
    main("train", f"data.path={old}", "model.num_topics=4", "logger=csv", "name=2020_01")
    run, output = tmp_path / "lightning_logs/2020_01", capsys.readouterr().out
    assert "NPMI by document" in output
    assert "gensim c_npmi (window 10" in output
    files = {path: path.read_bytes() for path in run.rglob("*") if path.is_file()}
    assert {path.name for path in files} >= {
        *("config.yaml", "last.ckpt", "best.ckpt", "metrics.csv", "summary.json", "report.html"),
        *("model.safetensors", "topics.csv", "prevalence.csv", "documents.csv"),
    }

    main("train", f"resume={run}")
    assert "is finished" in capsys.readouterr().out
    for mistake, message in [
        (["name=2020_01"], "never overwritten"),
        ([f"resume={run}", "model.num_topics=5"], "model.num_topics has changed"),
        ([f"update={run}", f"data.path={new}", "model.num_topics=5"], "keeps the model's"),
        ([f"update={run}", f"data.path={new}", "model=lda"], "keeps the model's model.name"),
    ]:
        with pytest.raises(SystemExit, match=message):
            main("train", *mistake)
    main("train", f"update={run}", f"data.path={new}", "logger=csv", "name=later")
    assert "2005" in (tmp_path / "lightning_logs/later/prevalence.csv").read_text(encoding="utf-8")
    assert {path: path.read_bytes() for path in files} == files

    main("infer", run, new, "--out", "shares.csv")
    assert (tmp_path / "shares.csv").read_bytes().count(b"\n") == new.read_bytes().count(b"\n")
    with pytest.raises(SystemExit, match="would be lost"):
        main("infer", run, new, "--out", new)
    (run / "report.html").unlink()
    main("report", run)
    assert (run / "report.html").exists()


def test_excerpts_once_removed_do_not_come_back(main, drifting_csv, tmp_path):
    logs, job = tmp_path / "lightning_logs", [f"data.path={drifting_csv}", "logger=csv"]

    def quoting():
        files = [path for path in logs.glob("[!.]*/*") if path.is_file()]
        return {path.name for path in files if re.search(rb"(zo..k ){5}", path.read_bytes())}

    main("train", *job, "model.num_topics=4", "name=run")
    main("report", logs / "run/model.safetensors")
    assert quoting() == {"report.html", "typical_documents.csv", "excerpts.json"}
    main("report", logs / "run", "--no-excerpts")
    main("train", f"resume={logs / 'run'}", "trainer.max_epochs=14")
    later = tmp_path / "later.csv"
    later.write_text(drifting_csv.read_text().replace("\n200", "\n201"))
    main("train", f"update={logs / 'run'}", f"data.path={later}", "logger=csv")
    assert not quoting()


def test_a_sweep_that_was_put_right_stays_right(main, drifting_csv, tmp_path, capsys):
    job = ["model=vadtm,lda", "model.num_topics=4", "logger=csv", "name=sweep"]
    with pytest.raises(SystemExit, match="2 of the sweep's jobs failed"):
        main("train", "-m", *job, "data.path=absent.csv")
    main("train", "resume=lightning_logs/sweep", f"data.path={drifting_csv}")
    assert len(list(tmp_path.glob("lightning_logs/sweep/*/model.safetensors"))) == 2
    capsys.readouterr()
    main("train", "resume=lightning_logs/sweep")
    assert capsys.readouterr().out.count("is finished") == 2


@pytest.mark.slow
@pytest.mark.parametrize("arguments", [["--help"], ["train", "--help"], ["train", "seed=-1"]])
def test_help_and_mistakes_do_not_wait_for_torch(arguments, tmp_path):
    code = "from vadtm.cli import main; main()"
    command = [sys.executable, "-X", "importtime", "-c", code, *arguments]
    errors = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr
    imported = {line.split("|")[-1].strip() for line in errors.splitlines()}
    assert "vadtm.cli" in imported
    assert not imported & {"torch", "pandas", "wandb"}
    assert "Traceback" not in errors
