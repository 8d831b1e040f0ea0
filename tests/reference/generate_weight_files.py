"""Rewrites tests/weights with the real torch.save. A safetensors twin of each file holds what must be read."""

import json
import shutil
import zipfile
from collections import OrderedDict
from pathlib import Path
from unittest import mock

import torch
from safetensors.torch import load_file, save_file

TESTS = Path(__file__).resolve().parents[1]
WEIGHTS = TESTS / "weights"
LAYOUTS = {"zip": True, "legacy": False}


def awkward_state():
    """Every way in which a tensor may lie in its storage, and every ordinary type."""
    torch.manual_seed(0)
    matrix, cube = torch.randn(5, 7), torch.randn(3, 4, 5).half()
    state = torch.nn.Sequential(torch.nn.Linear(3, 2)).state_dict()
    state.update(
        matrix=matrix,
        tied=matrix,
        rows=matrix[2:4],
        columns=matrix[1:, 2:6:2],
        transposed=matrix.T,
        permuted=cube.permute(2, 0, 1),
        position_ids=torch.arange(6).expand(1, -1),
        expanded=torch.arange(3.0).reshape(3, 1).expand(2, 3, 4),
        parameter=torch.nn.Parameter(torch.randn(4)),
        scalar=torch.tensor(2.5),
        empty=torch.empty(0, 3),
    )
    for name in ["float64", "bfloat16", "int32", "int16", "int8", "uint8", "bool"]:
        state[name] = (torch.arange(6) % 5).to(getattr(torch, name)).reshape(2, 3).T
    return state


def save(value, name, layout, **options):
    (WEIGHTS / name).parent.mkdir(parents=True, exist_ok=True)
    torch.save(value, WEIGHTS / name, _use_new_zipfile_serialization=LAYOUTS[layout], **options)


def repack(source, target, compression):
    with zipfile.ZipFile(WEIGHTS / source) as old, zipfile.ZipFile(WEIGHTS / target, "w", compression) as new:
        for name in old.namelist():
            new.writestr(zipfile.ZipInfo(name), old.read(name), compression)


def write_awkward():
    state = awkward_state()
    (WEIGHTS / "awkward").mkdir(parents=True)
    twin = {name: tensor.detach().contiguous().clone() for name, tensor in state.items()}
    save_file(twin, WEIGHTS / "awkward/model.safetensors", {"format": "pt"})
    for layout in LAYOUTS:
        for protocol in range(2, 6):
            save(state, f"awkward/{layout}-protocol{protocol}.bin", layout, pickle_protocol=protocol)
        optimizer = {"state": {0: {"exp_avg": torch.ones(3).double()}}, "lr": 0.1, "betas": (0.9, 0.99), "seed": 2**70}
        key = {"zip": "state_dict", "legacy": "model"}[layout]
        save({"epoch": 3, "optimizer": optimizer, key: state}, f"awkward/{layout}-wrapped.bin", layout)
        with mock.patch("torch.serialization.location_tag", return_value="cuda:1"):
            save(state, f"awkward/{layout}-cuda.bin", layout)
    # As in an archive above 4 GiB, every size and offset is in a zip64 extension.
    with mock.patch("zipfile.ZIP64_LIMIT", 0):
        repack("awkward/zip-protocol2.bin", "awkward/zip64.bin", zipfile.ZIP_STORED)


def write_refused():
    # The old layout would otherwise embed the class's source and its path.
    with mock.patch("torch.serialization.get_source_lines_and_file", return_value=([], 0, "linear.py")):
        for layout in LAYOUTS:
            save(torch.nn.Linear(1, 1), f"refused/{layout}-module.bin", layout)
    save({"weight": torch.ones(2), "hook": print}, "refused/function.bin", "zip", pickle_protocol=4)
    save([torch.ones(2)], "refused/list.bin", "zip")
    save({"weight": torch.ones(2)._neg_view()}, "refused/negated.bin", "zip")
    repack("refused/list.bin", "refused/compressed.bin", zipfile.ZIP_DEFLATED)


def write_model_twins():
    """The weights of the tiny DistilBERT as one old file, and as two shards."""
    state = OrderedDict(load_file(TESTS / "fixtures/distilbert/model.safetensors"))
    save(state, "distilbert-legacy/pytorch_model.bin", "legacy")
    shard_of = {name: f"pytorch_model-0000{1 + index % 2}-of-00002.bin" for index, name in enumerate(state)}
    for shard in set(shard_of.values()):
        part = {name: tensor.t().contiguous().t() for name, tensor in state.items() if shard_of[name] == shard}
        save(part, f"distilbert-sharded/{shard}", "zip")
    index = json.dumps({"metadata": {}, "weight_map": shard_of}, indent=2)
    (WEIGHTS / "distilbert-sharded/pytorch_model.bin.index.json").write_text(index + "\n")


if __name__ == "__main__":
    shutil.rmtree(WEIGHTS, ignore_errors=True)
    write_awkward()
    write_refused()
    write_model_twins()
