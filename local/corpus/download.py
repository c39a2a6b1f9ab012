"""Fetching and unpacking a corpus archive."""

import hashlib
import http.client
import shutil
import sys
import tarfile
import urllib.error
import urllib.request
from http import HTTPStatus
from pathlib import Path

from sv.errors import InputError
from sv.progress import progress

_MIB = 1 << 20


def _md5(path: Path) -> str:
    state = hashlib.md5(usedforsecurity=False)
    with open(path, "rb") as stream:
        while chunk := stream.read(_MIB):
            state.update(chunk)
    return state.hexdigest()


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _fetch_rest(url: str, path: Path) -> None:
    """Add what `path` lacks. A server that cannot resume sends it all."""
    request = urllib.request.Request(url, headers={"Range": f"bytes={_size(path)}-"} if _size(path) else {})
    try:
        response = urllib.request.urlopen(request, timeout=60)
    except urllib.error.HTTPError as error:
        if error.code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:  # Nothing is left to send.
            return
        raise
    with response, open(path, "ab" if response.status == HTTPStatus.PARTIAL_CONTENT else "wb") as stream:
        left = int(response.headers.get("Content-Length", 0))
        for chunk in progress(iter(lambda: response.read(_MIB), b""), "MiB", -(-left // _MIB) or None):
            left -= stream.write(chunk)
    if left > 0:
        raise ConnectionError(f"the connection closed with {left} bytes to go")


def download(url: str, md5: str, path: Path) -> None:
    """Complete the file, however much of it an earlier run left. It is removed if it then has another MD5."""
    print(f"{'Resuming' if _size(path) else 'Downloading'} {url}", file=sys.stderr)
    while True:
        before = _size(path)
        try:
            _fetch_rest(url, path)
            break
        except (OSError, ValueError, http.client.HTTPException) as error:
            if _size(path) > before and isinstance(error, (ConnectionError, TimeoutError, http.client.HTTPException)):
                continue  # A connection that broke after making headway is worth another try.
            raise InputError(
                f"cannot download {url}: {error}; run again to resume, or give another --mirror, "
                "or --corpus DIR if you have the corpus"
            ) from None
    if (found := _md5(path)) != md5:
        path.unlink()
        raise InputError(f"{url} has MD5 {found}, not {md5}; the download is damaged, so try again")


def unpack(archive: Path, folder: Path) -> None:
    """Extract the regular files. A name that would leave `folder` is refused."""
    with tarfile.open(archive, "r|gz") as members:
        for member in members:
            path = (folder / member.name).resolve()
            if not path.is_relative_to(folder.resolve()):
                raise InputError(f"{archive} names a file outside itself: {member.name}")
            if member.isfile() and (source := members.extractfile(member)):
                path.parent.mkdir(parents=True, exist_ok=True)
                with open(path, "wb") as stream:
                    shutil.copyfileobj(source, stream)
