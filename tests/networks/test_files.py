"""Checkpoints in folders, the cache of graphs, settings and devices."""

import hashlib
import json
import subprocess
import sys
from dataclasses import asdict

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from scmfa.errors import UserError
from scmfa.networks import runtime
from scmfa.networks.cache import cached_folder
from scmfa.networks.network import Network, _session

BLACK = np.zeros((20, 30, 3), np.uint8)


def pooled_after_restart(folder):
    _session.cache_clear()
    return Network(str(folder)).image(BLACK)[0].tolist()


def test_pinning_records_the_digest_and_hashes_once(siglip, monkeypatch):
    pinned = Network(str(siglip)).pinned()
    assert pinned.digest == hashlib.sha256((siglip / "model.safetensors").read_bytes()).hexdigest()
    monkeypatch.delattr(hashlib, "file_digest")
    assert Network(**json.loads(json.dumps(asdict(pinned)))).pinned() == pinned


def test_other_weights_are_refused(siglip):
    pinned = Network(str(siglip)).pinned()
    with (siglip / "model.safetensors").open("r+b") as file:
        file.seek(-4, 2)
        file.write(b"\0\0\0\0")
    with pytest.raises(UserError, match="not those that the model was trained with"):
        pinned.image(BLACK)


def test_a_name_is_found_under_scmfa_weights(siglip, monkeypatch):
    monkeypatch.setenv("SCMFA_WEIGHTS", str(siglip.parent))
    assert Network(f"someone/{siglip.name}").pinned().digest == Network(str(siglip)).pinned().digest


@pytest.mark.parametrize("share", [0, 0.5])
@pytest.mark.parametrize("name", ["config.json", "model.safetensors", "tokenizer.model"])
def test_a_cut_file_is_named(siglip, name, share):
    whole = (siglip / name).read_bytes()
    (siglip / name).write_bytes(whole[: int(share * len(whole))])
    with pytest.raises(UserError, match=f"{name} is .* download it again"):
        Network(str(siglip)).texts(["winter"])


def test_a_checkpoint_with_other_keys_is_refused(siglip, cache):
    path = siglip / "model.safetensors"
    save_file({key.replace("fc2", "down"): value for key, value in load_file(path).items()}, path)
    with pytest.raises(UserError, match=r"has no tensor .*fc2"):
        Network(str(siglip)).image(BLACK)
    assert not list(cache.rglob("tower.*"))


@pytest.mark.parametrize("change", [{"image_size": 48}, {"hidden_size": 48}, {"num_attention_heads": 5}])
def test_another_networks_config_is_refused(siglip, change):
    config = json.loads((siglip / "config.json").read_text())
    config["vision_config"] |= change
    (siglip / "config.json").write_text(json.dumps(config))
    with pytest.raises(UserError, match="config"):
        Network(str(siglip)).image(BLACK)


def test_an_unsupported_folder_is_refused_before_its_weights_are_asked_for(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "clip"}')
    with pytest.raises(UserError, match="is a 'clip' model"):
        Network(str(tmp_path)).pinned()


def test_a_graph_is_built_once(siglip, monkeypatch):
    expected = pooled_after_restart(siglip)
    monkeypatch.delattr("scmfa.networks.towers.write_tower")
    assert pooled_after_restart(siglip) == expected


@pytest.mark.parametrize("name", ["tower.onnx", "tower.weights"])
def test_a_damaged_graph_is_built_again(siglip, cache, name):
    expected = pooled_after_restart(siglip)
    _session.cache_clear()
    (path,) = cache.rglob(name)
    path.write_bytes(path.read_bytes()[:5000])
    assert pooled_after_restart(siglip) == expected


def test_a_cache_that_cannot_be_written_is_done_without(siglip, monkeypatch):
    expected = pooled_after_restart(siglip)
    monkeypatch.setenv("SCMFA_CACHE", str(siglip / "config.json" / "cache"))  # permissions would not stop root
    assert pooled_after_restart(siglip) == expected


def test_an_interrupted_build_leaves_nothing():
    def interrupted(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cached_folder("graph", interrupted)
    assert [path.name for path in cached_folder("graph", lambda folder: (folder / "whole").touch()).iterdir()] == [
        "whole"
    ]


def test_two_processes_share_one_build_without_torch(siglip, cache):
    script = f"""
import sys, numpy
from scmfa.networks.network import Network
assert not {{"onnxruntime", "huggingface_hub", "sentencepiece"}} & set(sys.modules)
print(Network({str(siglip)!r}).image(numpy.zeros((20, 30, 3), "uint8"))[0].tolist())
assert "torch" not in sys.modules
"""
    processes = [subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) for _ in range(2)]
    assert [json.loads(process.communicate()[0]) for process in processes] == [pooled_after_restart(siglip)] * 2
    assert [process.returncode for process in processes] == [0, 0]
    assert len(list(cache.rglob("tower.onnx"))) == 1


@pytest.mark.parametrize(
    "setting", [{"revision": "../main"}, {"digest": 5}, {"precision": "half"}, {"resample": "box"}, {"merge": -1}]
)
def test_a_wrong_setting_is_named(setting):
    with pytest.raises(UserError, match=f"{next(iter(setting))} must be"):
        Network("google/siglip2-base-patch16-224", **setting)


def test_absent_devices_are_named(siglip, monkeypatch):
    monkeypatch.setattr(runtime._onnxruntime(), "get_available_providers", lambda: ["CPUExecutionProvider"])
    for device, remedy in (("cuda", "onnxruntime-gpu"), ("cuda:1", "onnxruntime-gpu"), ("tpu", "--device cpu")):
        with pytest.raises(UserError, match=remedy):
            Network(str(siglip)).image(BLACK, device)


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_gpu_that_does_not_start_is_not_replaced_in_silence(siglip, monkeypatch):
    monkeypatch.setattr(runtime._onnxruntime(), "get_available_providers", lambda: ["CUDAExecutionProvider"])
    with pytest.raises(UserError, match="Cannot start CUDA on GPU 99"):
        Network(str(siglip)).image(BLACK, "cuda:99")


def test_mps_runs_on_the_cpu_and_says_so_once(siglip, caplog):
    for _ in range(2):
        assert Network(str(siglip)).image(BLACK, "mps")[0].tolist() == Network(str(siglip)).image(BLACK)[0].tolist()
    assert caplog.text.count("runs on the CPU") == 1
