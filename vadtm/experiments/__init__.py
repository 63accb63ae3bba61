"""Studies: several fits on one corpus that end in one table.

`conf/experiment/NAME.yaml` sets `study.name` to one of the modules here. Each has the `Study` of
its settings, and `run(corpus, settings, study, folder)`, which writes and returns its table.
"""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from vadtm.errors import VadtmError
from vadtm.training.run import open_run, refuse_taken, shown
from vadtm.training.settings import Settings


def run_study(values: dict[str, Any], settings: Settings, folder: Path) -> None:
    from vadtm.job import read_corpus

    name = f"{__name__}.{values.pop('name', None)}"
    if not find_spec(name):
        raise VadtmError(f"There is no study {name.rpartition('.')[2]}. See conf/experiment.")
    module = import_module(name)
    study = module.Study.parse(values)
    refuse_taken(folder)
    corpus = read_corpus(settings)
    with open_run(folder, settings) as run:
        run.record(study=study.model_dump(mode="json"))
        table = module.run(corpus, settings, study, folder)
        run.tracker.log_table("study", table)
    print(table.to_string(index=False, float_format="{:.3f}".format))
    print(f"Written to {shown(folder)}")
