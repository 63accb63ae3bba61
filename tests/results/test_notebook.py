import os
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.slow

# Raises the signal that a notebook's stop button sends, once the training loop is running.
INTERRUPT = """
import signal, sys, threading, time, traceback

def interrupt_training():
    main = threading.main_thread().ident
    while "fit_loop" not in str(traceback.extract_stack(sys._current_frames()[main])):
        time.sleep(0.005)
    signal.raise_signal(signal.SIGINT)

threading.Thread(target=interrupt_training, daemon=True).start()
VADTM(num_topics=12, seed=0).fit(corpus)
"""
AFTERWARDS = """
assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
assert (VADTM(num_topics=12, seed=0).fit(corpus).doc_topic == model.doc_topic).all()
"""


def test_the_guide_runs_and_survives_an_interrupted_fit(tmp_path):
    notebook = nbformat.read(ROOT / "docs" / "guide.ipynb", as_version=4)
    interrupted = nbformat.v4.new_code_cell(INTERRUPT, metadata={"tags": ["raises-exception"]})
    notebook.cells += [interrupted, nbformat.v4.new_code_cell(AFTERWARDS)]
    client = NotebookClient(notebook, timeout=180)
    client.execute(cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(ROOT)})

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("application/vnd.plotly.v1+json" in out.get("data", {}) for out in outputs) == 3
    assert [out.ename for out in outputs if out.output_type == "error"] == ["KeyboardInterrupt"]
    assert (tmp_path / "speeches-topics" / "report.html").is_file()
