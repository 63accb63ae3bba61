import numpy as np
import pytest

THEMES = [
    ["wetland", "carbon", "storm", "coast", "marsh", "flood", "tide", "dune"],
    ["battery", "price", "electric", "fleet", "charge", "engine", "fuel", "road"],
    ["vaccine", "measles", "clinic", "nurse", "fever", "dose", "ward", "virus"],
]


@pytest.fixture(scope="session")
def collection():
    """300 short texts from 2000 to 2009, unsorted. Only the last two years say "podcast"."""
    rng = np.random.default_rng(0)
    years = rng.permutation(np.repeat(np.arange(2000, 2010), 30))
    texts = [
        "The " + " and the ".join(rng.choice(THEMES[row % 3], 9)) + " podcast" * int(year >= 2008)
        for row, year in enumerate(years)
    ]
    return texts, years


@pytest.fixture
def write(tmp_path):
    def write(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write
