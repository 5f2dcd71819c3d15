"""Download one file into the hub's cache, going on from wherever an earlier try stopped.

The hub's own client deletes a partial file, so this fetches the bytes and leaves it the rest.
"""

import hashlib
import re
from pathlib import Path

import httpx2
from filelock import FileLock
from huggingface_hub import (
    get_hf_file_metadata,
    get_session,
    hf_hub_download,
    hf_hub_url,
    hf_raise_for_status,
)
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

from protoagent.providers.embedded.errors import ModelUnavailable
from protoagent.providers.embedded.models import ProgressCallback
from protoagent.providers.embedded.sources import hub_cache

_SILENCE_SECONDS = 300
_REPORT_BYTES = 4_000_000


def download_file(repo: str, file: str, progress: ProgressCallback) -> Path:
    url = hf_hub_url(repo, file)
    remote = get_hf_file_metadata(url, timeout=_SILENCE_SECONDS)
    # Large files are named by their SHA-256. The others are small enough to start over.
    if remote.size and re.fullmatch(r"[0-9a-f]{64}", digest := remote.etag or ""):
        blob = hub_cache() / f"models--{repo.replace('/', '--')}" / "blobs" / digest
        blob.parent.mkdir(parents=True, exist_ok=True)
        partial = blob.with_suffix(".incomplete")
        with FileLock(blob.with_suffix(".lock")):
            if not blob.exists() and not _in_a_snapshot(blob, remote.commit_hash, file):
                _complete(url, partial, remote.size, f"Downloading {file}", progress)
                _check(partial, digest, file)
                partial.replace(blob)
    return Path(hf_hub_download(repo, file, cache_dir=hub_cache()))


def _in_a_snapshot(blob: Path, commit: str | None, file: str) -> bool:
    """Where links cannot be made, the hub's client keeps the file there and has no blob."""
    return (blob.parents[1] / "snapshots" / str(commit) / file).exists()


def _complete(url: str, partial: Path, size: int, label: str, progress: ProgressCallback) -> None:
    partial.touch()
    while (done := partial.stat().st_size) < size:
        progress(label, done, size)
        failure = None
        try:
            _append(url, partial, size, label, progress)
        except httpx2.TransportError as error:
            failure = error
        if partial.stat().st_size <= done:
            raise ModelUnavailable(
                f"The download broke off at {done / size:.0%} ({failure or 'no more data'})."
                " Run the command again to go on from there."
            )


def _append(url: str, partial: Path, size: int, label: str, progress: ProgressCallback) -> None:
    done = reported = partial.stat().st_size
    headers = build_hf_headers() | {"Accept-Encoding": "identity"}
    if done:
        headers["Range"] = f"bytes={done}-"
    with get_session().stream(
        "GET", url, headers=headers, follow_redirects=True, timeout=_SILENCE_SECONDS
    ) as response:
        hf_raise_for_status(response)
        if response.status_code != httpx2.codes.PARTIAL_CONTENT:
            done = reported = 0
        with partial.open("ab" if done else "wb") as stream:
            for chunk in response.iter_bytes():
                done += stream.write(chunk)
                if done - reported >= min(_REPORT_BYTES, size // 100) or done == size:
                    progress(label, reported := done, size)


def _check(partial: Path, digest: str, file: str) -> None:
    with partial.open("rb") as stream:
        intact = hashlib.file_digest(stream, "sha256").hexdigest() == digest
    if not intact:
        partial.unlink()
        raise ModelUnavailable(f"{file} arrived damaged, and was deleted. Run the command again.")
