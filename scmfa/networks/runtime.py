"""A tower's graph, built once and loaded into ONNX Runtime on a device."""

import hashlib
import logging
import os
import re
import shutil
import threading
from pathlib import Path
from typing import Any

import numpy as np

from scmfa.errors import UserError
from scmfa.networks.cache import cached_folder
from scmfa.networks.checkpoint import Checkpoint

GRAPH_VERSION = 1  # raise it whenever the same checkpoint would give another graph
_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
_GPU_BATCH = 32
_gpu = threading.Lock()


class Session:
    """One tower, ready to run from any number of threads.

    Parameters
    ----------
    checkpoint : Checkpoint
    tower : {"image", "text"}
    precision, merge
        As in `Network`.
    gpu : int or None
        The number of a CUDA device, or None for the CPU.
    """

    def __init__(self, checkpoint: Checkpoint, tower: str, precision: str, merge: int, gpu: int | None) -> None:
        self.checkpoint, self._gpu = checkpoint, gpu
        arithmetic = "simulated-int8" if precision == "int8" and gpu is not None else precision
        recipe = (GRAPH_VERSION, checkpoint.digest, tuple(checkpoint.towers[tower]), merge)
        name = f"networks/{tower}-{arithmetic}-{hashlib.sha256(repr(recipe).encode()).hexdigest()[:16]}"

        def build(folder: Path) -> None:
            from scmfa.networks.towers import write_tower

            try:
                write_tower(folder / "tower.onnx", checkpoint, tower, arithmetic, merge)
            except UserError:
                raise
            except ValueError as error:
                raise UserError(f"{checkpoint.path} does not match its config.json. Download both again.") from error

        for last_try in (False, True):
            folder = cached_folder(name, build)
            try:
                self._session = _load(folder / "tower.onnx", gpu)
                break
            except UserError:
                raise
            except Exception as error:  # the runtime's errors have no narrower base
                shutil.rmtree(folder, ignore_errors=True)  # it may be damaged, and takes seconds to build again
                if last_try:
                    remedy = f"Check that its config.json belongs to its weights, and delete {folder} if it is there."
                    raise UserError(f"Cannot load {checkpoint.name} ({_cause(error)}). {remedy}") from error

    def run(self, inputs: list[np.ndarray]) -> list[tuple[np.ndarray, ...]]:
        """The graph's outputs for each input: one by one on the CPU, and in batches of one shape on a GPU."""
        if self._gpu is None:
            return [self._run([one])[0] for one in inputs]
        outputs: dict[int, tuple[np.ndarray, ...]] = {}
        for shape in {one.shape for one in inputs}:
            rows = [row for row, one in enumerate(inputs) if one.shape == shape]
            for start in range(0, len(rows), _GPU_BATCH):
                batch = rows[start : start + _GPU_BATCH]
                with _gpu:
                    outputs.update(zip(batch, self._run([inputs[row] for row in batch]), strict=True))
        return [outputs[row] for row in range(len(inputs))]

    def _run(self, batch: list[np.ndarray]) -> list[tuple[np.ndarray, ...]]:
        try:
            return list(zip(*self._session.run(None, {"input": np.stack(batch)}), strict=True))
        except Exception as error:
            remedy = "Check its config.json, and the free memory." if self._gpu is None else "Use --device cpu."
            raise UserError(f"Cannot run {self.checkpoint.name} ({_cause(error)}). {remedy}") from error


def gpu_number(device: str) -> int | None:
    """The CUDA device that `device` names, or None if it runs on the CPU."""
    if device == "mps":
        logging.getLogger(__name__).warning("ONNX Runtime has no mps device, so the network runs on the CPU.")
    if device in ("cpu", "mps"):
        return None
    if not (match := re.fullmatch(r"cuda(?::(\d+))?", device)):
        raise UserError(f"There is no device {device!r}. Use --device cpu, cuda or cuda:N.")
    if _CUDA not in _onnxruntime().get_available_providers():
        raise UserError(
            f"The device {device!r} needs ONNX Runtime's GPU build. Use --device cpu, or run: "
            "pip uninstall onnxruntime && pip install 'onnxruntime-gpu[cuda,cudnn]'"
        )
    return int(match[1] or 0)


def _onnxruntime() -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # it is read as the library starts
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime


def _load(path: Path, gpu: int | None) -> Any:
    runtime = _onnxruntime()
    options = runtime.SessionOptions()
    # Pictures run side by side on the caller's threads, so a vector never depends on how its work was divided.
    options.intra_op_num_threads = 1
    options.log_severity_level = 4  # errors are raised, and need not be printed too
    if gpu is None:
        return runtime.InferenceSession(path, options, providers=[_CPU], enable_fallback=False)
    refusal = f"Cannot start CUDA on GPU {gpu}. Check the driver and that GPU's free memory, or use --device cpu."
    # TensorFloat-32 keeps ten bits of each factor, which would part a GPU's vectors from a CPU's.
    providers = [(_CUDA, {"device_id": gpu, "use_tf32": 0}), _CPU]
    with _gpu:
        runtime.preload_dlls()
        try:
            session = runtime.InferenceSession(path, options, providers=providers, enable_fallback=False)
        except Exception as error:
            if "cuda" in str(error).lower():
                raise UserError(refusal) from error
            raise
    if _CUDA not in session.get_providers():  # without CUDA's libraries, the runtime moves to the CPU unasked
        raise UserError(refusal)
    return session


def _cause(error: Exception) -> str:
    return " ".join(str(error).split())[-120:]
