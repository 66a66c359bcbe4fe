"""Pictures by id: the collection's images, and uploads, which stay in memory unless a shortlist keeps them."""

import math
import threading
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import numpy as np
from fastapi import HTTPException

from scmfa.canvas.crop import parse_crop
from scmfa.canvas.reader import Painting
from scmfa.dataset.digests import file_digest
from scmfa.dataset.previews import jpeg, reduced
from scmfa.dataset.text import tidy
from scmfa.storage.files import key_of
from scmfa.web.server.session import Session

_UPLOADS_KEPT = 8
_CHECKED_SIDE = 64
_ZOOM_SIDE = 8192  # an original is reduced by a whole factor that leaves at least this
_ZOOM_BYTES = 500_000_000
_WORTH_CACHING = 500_000  # bytes of a file, past which its small copies are kept in the workspace's cache
_CACHED_SIDES = (200, 400, 800)


class Picture(NamedTuple):
    id: str
    name: str
    image: Path | bytes

    def stamp(self) -> str:
        """It changes with the picture."""
        if isinstance(self.image, bytes):
            return self.id
        status = self.image.stat()
        return key_of(self.id, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


class Images:
    def __init__(self, session: Session) -> None:
        self._session, self._lock, self._zooming = session, threading.Lock(), threading.Lock()
        self._uploads: dict[str, Picture] = {}
        self._originals: dict[str, np.ndarray] = {}

    def add(self, content: bytes, name: str) -> Picture:
        """An upload's id is its digest, as it is on a shortlist."""
        name = tidy(PureWindowsPath(name).name)[-200:] or "the picture"
        reduced(content, _CHECKED_SIDE, name)
        picture = Picture(file_digest(content), name, content)
        with self._lock:
            self._uploads.pop(picture.id, None)
            self._uploads = dict([*self._uploads.items(), (picture.id, picture)][-_UPLOADS_KEPT:])
        return picture

    def get(self, picture: str) -> Picture:
        now = self._session.now
        if picture in now.rows:
            if not (path := now.collection.paths[now.rows[picture]]).is_file():
                raise HTTPException(404, f"{now.file(picture)} is gone, or its disk is not plugged in.")
            return Picture(picture, now.file(picture), path)
        if upload := self._uploads.get(picture):
            return upload
        if picture.isalnum() and (kept := self._session.shortlists().picture(picture)):
            return Picture(picture, *kept)
        raise HTTPException(404, "There is no such picture. If it is one that you chose, choose it again.")

    def render(self, picture: Picture, side: int, region: str | None, crop: str) -> bytes:
        """A JPEG of the whole picture, of a `region` of its original, or of the painting within `crop`."""
        if region:
            return jpeg(self._detail(picture, region), side)
        if (painting := Painting(picture.image, crop, picture.name)).corners:
            return jpeg(painting.pixels(side), side)
        kept = next((each for each in _CACHED_SIDES if each >= side), None)
        if kept and isinstance(picture.image, Path) and picture.image.stat().st_size > _WORTH_CACHING:
            content = self._cached(picture.image, picture.name, kept)
            return content if side == kept else jpeg(reduced(content, side), side)
        return jpeg(reduced(picture.image, side, picture.name), side)

    def _detail(self, picture: Picture, region: str) -> np.ndarray:
        if isinstance(corners := parse_crop(region), str):
            raise HTTPException(400, "A region is left, top, right and bottom, as shares from 0 to 1.")
        with self._zooming:  # the other requests for this original wait for the one decoding
            if (pixels := self._originals.get(stamp := picture.stamp())) is None:
                last = list(self._originals.items())[-1:]  # it may be on the other side of a comparison
                self._originals = {key: kept for key, kept in last if kept.nbytes < _ZOOM_BYTES}
                pixels = self._originals[stamp] = reduced(picture.image, _ZOOM_SIDE, picture.name)
        (left, top), (right, bottom) = np.array([np.min(corners, 0), np.max(corners, 0)]) * pixels.shape[1::-1]
        return pixels[int(top) : math.ceil(bottom), int(left) : math.ceil(right)]

    def _cached(self, path: Path, name: str, side: int) -> bytes:
        """An entry is named after the file's digest, so it goes when the file does."""
        workspace = self._session.workspace
        namespace, digest = workspace.cache.namespace(f"previews-{side}"), workspace.database.digest(path)
        if content := namespace.get(digest):
            return bytes(content)
        made = jpeg(reduced(path, side, name), side)
        with suppress(OSError):  # the cache is being cleared, or the disk is full
            namespace.put(digest, made)
        return made
