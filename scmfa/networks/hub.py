"""Downloading a publisher's files from Hugging Face, at a fixed revision, into the hub's own cache."""

import hashlib
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from scmfa.errors import UserError

# A model file names its weights, so a stranger's model could otherwise make us download anything.
HUB_NAME = re.compile(r"(facebook/dinov2|google/siglip)[\w.-]*")
# The commit of each network that a preset uses or has used, and the SHA-256 of its model.safetensors.
PINS = {
    "facebook/dinov2-small": (
        "ed25f3a31f01632728cabb09d1542f84ab7b0056",
        "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    ),
    "google/siglip2-base-patch16-224": (
        "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
        "612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b",
    ),
    "google/siglip2-large-patch16-256": (
        "787800c8990e6f058423089178e718139608408c",
        "fa34f822f016dbb167d8d0e3a8af99b5e199aa28573360d4295252b9ec418e2a",
    ),
}
_SIZES = {"google/siglip2-base-patch16-224": 1_500_800_904, "google/siglip2-large-patch16-256": 3_526_204_360}
_ANNOUNCED_SIZE = 1_000_000  # bytes: smaller files arrive without a word
_LONGEST_WAIT = 86_400  # seconds. Users of a mirror may set a timeout of years, which overflows the HTTP client's poll
_log = logging.getLogger(__name__)


def default_revision(name: str) -> str:
    """The pinned commit of a network, or else the one that its main branch had when it was first asked for."""
    if name in PINS:
        return PINS[name][0]
    note = _repository(name) / "refs" / "main"
    with _explained(name, "config.json"):
        if not note.is_file() or len(note.read_text()) != 40:
            from huggingface_hub import hf_hub_url

            commit = _metadata(hf_hub_url(name, "config.json")).commit_hash
            note.parent.mkdir(parents=True, exist_ok=True)
            note.write_text(str(commit))
        return note.read_text()


def hub_file(name: str, revision: str, file: str) -> Path:
    """The path of one file of a network. Only a file that is not yet there makes a request."""
    path = _repository(name) / "snapshots" / revision / file
    if not path.is_file():
        from filelock import FileLock

        if file == "model.safetensors" and name.startswith("google/siglip2"):
            hub_file(name, revision, "tokenizer.model")  # with the weights, so that a first search needs no connection
        with _explained(name, file):
            path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(_repository(name) / "download.lock"):
                if not path.is_file():
                    _download(name, revision, path)
    return path


def missing_bytes(name: str) -> int:
    """Of the weights of a network that a preset uses."""
    path = _repository(name) / "snapshots" / PINS[name][0] / "model.safetensors"
    with suppress(FileNotFoundError):
        return max(_SIZES.get(name, 0) - Path(f"{path}.part").stat().st_size, 0)
    return 0 if path.is_file() else _SIZES.get(name, 0)


def _repository(name: str) -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE, f"models--{name.replace('/', '--')}")


@contextmanager
def _explained(name: str, file: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the hub's errors, its HTTP client's and the disk's share no other base
        cause = (str(error).strip() or type(error).__name__).splitlines()[0][:100]
        raise UserError(
            f"Cannot download {file} of {name} from Hugging Face ({cause}). Run the command again to resume, or put "
            f"the network's files in a folder {Path(name).name} and set SCMFA_WEIGHTS to its parent."
        ) from error


def _metadata(url: str) -> Any:
    from huggingface_hub import constants, get_hf_file_metadata

    return get_hf_file_metadata(url, timeout=min(constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_WAIT))


def _download(name: str, revision: str, path: Path) -> None:
    """`hf_hub_download` deletes a partial file when it fails, so gigabytes would start again. This keeps it."""
    from huggingface_hub import constants, get_session, hf_hub_url
    from rich.console import Console
    from rich.progress import DownloadColumn, Progress

    url = hf_hub_url(name, path.name, revision=revision)
    expected = _metadata(url)
    size, part = expected.size or 0, Path(f"{path}.part")
    if announced := size >= _ANNOUNCED_SIZE:
        _log.warning(f"Downloading {path.name} of {name} ({size / 1e6:,.0f} MB), once, to {_repository(name)}.")
    console = Console(stderr=True)
    columns, hidden = (*Progress.get_default_columns(), DownloadColumn()), not (announced and console.is_terminal)
    with part.open("ab") as file, Progress(*columns, console=console, transient=True, disable=hidden) as progress:
        if not 0 < size <= file.tell():
            headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={file.tell()}-"} if file.tell() else {})
            timeout = constants.HF_HUB_DOWNLOAD_TIMEOUT
            with get_session().stream("GET", url, headers=headers, timeout=timeout, follow_redirects=True) as reply:
                reply.raise_for_status()
                if reply.status_code != 206:  # the server sends the whole file
                    file.seek(0)
                    file.truncate()
                bar = progress.add_task(path.name, total=size, completed=file.tell())
                for chunk in reply.iter_bytes():
                    progress.advance(bar, file.write(chunk))
    if part.stat().st_size < size:
        raise OSError("the connection was dropped")
    if len(expected.etag or "") == 64:  # a large file's tag is its SHA-256
        with part.open("rb") as written:
            intact = hashlib.file_digest(written, "sha256").hexdigest() == expected.etag
        if not intact:
            part.unlink()
            raise OSError("it arrived damaged")
    part.replace(path)
