import json
import zipfile

import numpy as np
import pytest

from core import api
from core.errors import InputError
from tests.helpers import FORMAT_1

RUN = FORMAT_1 / "q-learning"


def spoil(kind, good, path):
    arrays = dict(np.load(good))
    about = json.loads(arrays["about"].item())
    if kind in ("empty", "cut"):
        path.write_bytes(good.read_bytes()[: 500 * (kind == "cut")])
    elif kind == "bomb":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr("q.npy", bytes(70 * 2**20))
    else:
        changes = {
            "pickle": {"q": np.array([print], object)},
            "nan": {"q": arrays["q"] * np.nan},
            "shape": {"q": np.zeros(3)},
            "later": {"about": json.dumps(about | {"format": 99})},
            "replay": {"about": json.dumps(about | {"kind": "replay"})},
        }
        np.savez(path, **arrays | changes[kind])


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        *[(kind, "is damaged") for kind in ("empty", "cut", "pickle")],
        ("bomb", "unpacks to more than"),
        ("nan", "not finite"),
        ("shape", r"no array 'q' of shape \(24, 4\)"),
        ("later", "format 99.*Upgrade"),
        ("replay", "is a replay, not a policy"),
    ],
)
def test_a_bad_policy_is_refused_with_the_reason(kind, words, tmp_path):
    spoil(kind, RUN / "policy.npz", tmp_path / "bad.npz")
    with pytest.raises(InputError, match=words):
        api.Policy.load(tmp_path / "bad.npz").agent_for(api.load_experiment("boss-duel"))


def test_a_policy_for_another_task_is_refused():
    with pytest.raises(
        InputError, match="for the boss-duel task, whose features and actions differ"
    ):
        api.Policy.load(RUN).agent_for(api.load_experiment("one-zombie"))
