"""The saved model: one safetensors file of arrays and JSON, with no pickle and no documents."""

from __future__ import annotations

import json
import zlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file, save_file

from vadtm.errors import VadtmError
from vadtm.files import replacing

if TYPE_CHECKING:
    from vadtm.results.result import Result

FORMAT_VERSION = 1
MODEL_FILE = "model.safetensors"
EXCERPTS_FILE = "excerpts.json"  # beside the model in a run's folder, never inside it


def without_repeats(components: np.ndarray) -> np.ndarray:
    """The one slice that a static model repeats, or else all slices."""
    return components[:1] if components.strides[0] == 0 else components


def fingerprint(result: Result) -> int:
    """Tells one fit from another, whatever its topics are called."""
    return zlib.crc32(np.ascontiguousarray(result.passage_topic).data)


def read_header(path: Path) -> dict[str, Any]:
    try:
        with safe_open(path, "numpy") as file:
            header = json.loads((file.metadata() or {})["vadtm"])
        version = int(header["version"])
    except (OSError, SafetensorError, KeyError, TypeError, ValueError):
        raise VadtmError(f"{path} is not a saved vadtm model, or it was cut off.") from None
    if version > FORMAT_VERSION:
        raise VadtmError(
            f"{path} has format {version}, and this vadtm reads up to {FORMAT_VERSION}. "
            "Upgrade vadtm."
        )
    return header


def save(result: Result, path: Path) -> None:
    if path.is_dir():
        raise VadtmError(
            f"{path} is a folder. Give save() a file's name, or use export() to write a folder."
        )
    if path.exists() and path.stat().st_size:
        try:
            read_header(path)
        except VadtmError as error:
            raise VadtmError(f"Nothing was saved; choose another path. {error}") from None
    corpus_arrays, corpus_facts = result.corpus.to_state()
    arrays = {
        "components": without_repeats(result.components),
        "passage_topic": result.passage_topic,
        **{f"corpus/{name}": array for name, array in corpus_arrays.items()},
        **{f"weights/{name}": array for name, array in result.weights.items()},
    }
    header = {
        "version": FORMAT_VERSION,
        "background_share": result.background_share,
        "about": result.about,
        "fit": fingerprint(result),
        "labels": sorted(result.given_labels.items()),
        "hidden": sorted(result.hidden),
    }
    # The header has a size limit, which the kept columns of a large corpus would pass.
    arrays["corpus.json"] = np.frombuffer(json.dumps(corpus_facts).encode(), np.uint8)
    with replacing(path) as partial:
        contiguous = {name: np.asarray(array, order="C") for name, array in arrays.items()}
        partial.touch()
        mode = partial.stat().st_mode  # safetensors would make it readable by its owner alone
        try:
            save_file(contiguous, partial, {"vadtm": json.dumps(header)})
        except SafetensorError as error:
            raise VadtmError(f"Cannot write {path}: {error}.") from error
        partial.chmod(mode)


def load(path: Path) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The arguments of `Result`, and the network's weights."""
    from vadtm.data.corpus import Corpus

    if path.is_dir():
        path = path / MODEL_FILE
    if not path.is_file():
        raise VadtmError(f"There is no saved model at {path}. Give a finished run or a saved file.")
    header = read_header(path)
    arrays = load_file(path)

    def under(prefix: str) -> dict[str, np.ndarray]:
        return {n.removeprefix(prefix): a for n, a in arrays.items() if n.startswith(prefix)}

    try:
        corpus = Corpus.from_state(under("corpus/"), json.loads(arrays["corpus.json"].tobytes()))
        components = arrays["components"]
        shape = (len(corpus.slices), len(corpus.vocabulary), components.shape[2])
        if components.shape != shape:
            components = np.broadcast_to(components, shape)
        arguments = {
            "corpus": corpus,
            "components": components,
            "passage_topic": arrays["passage_topic"],
            "background_share": header["background_share"],
            "about": header["about"],
            "labels": dict(header["labels"]),
            "hidden": header["hidden"],
            "excerpts": _excerpts_beside(path, header["fit"]),
        }
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise VadtmError(f"The saved model {path} is damaged: {error!r}.") from error
    return arguments, under("weights/")


def _excerpts_beside(path: Path, fit: int) -> dict[int, str]:
    """Only this fit's own: another's would quote the wrong documents."""
    file = path.with_name(EXCERPTS_FILE)
    saved = json.loads(file.read_bytes()) if file.is_file() else {}
    return dict(saved["excerpts"]) if saved.get("fit") == fit else {}
