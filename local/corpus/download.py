"""Fetching and unpacking a corpus archive."""

import hashlib
import http.client
import shutil
import sys
import tarfile
import urllib.request
from pathlib import Path

from sv.errors import InputError
from sv.io.streams import open_output
from sv.progress import progress

_MIB = 1 << 20


def download(url: str, md5: str, path: Path) -> None:
    """The file appears only if it is whole and has this MD5."""
    state = hashlib.md5(usedforsecurity=False)
    print(f"Downloading {url}", file=sys.stderr)
    try:
        with urllib.request.urlopen(url, timeout=60) as response, open_output(path) as stream:
            total = -(-int(response.headers.get("Content-Length", 0)) // _MIB)
            for chunk in progress(iter(lambda: response.read(_MIB), b""), "MiB", total or None):
                state.update(chunk)
                stream.write(chunk)
            if state.hexdigest() != md5:
                raise InputError(f"{url} has MD5 {state.hexdigest()}, not {md5}; the download is damaged, so try again")
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise InputError(f"cannot download {url}: {error}; if you have the corpus, give --corpus DIR") from None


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
