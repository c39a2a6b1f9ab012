import hashlib
import io
import random
import tarfile
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
import soundfile

from corpus import librispeech
from sv.errors import InputError
from sv.io.text import read_table
from tests.helpers import ROOT, refusal, run


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A server on loopback, and a function that gives it a dev-clean archive with these files."""
    (tmp_path / "served/12").mkdir(parents=True)
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def publish(files):
        path = tmp_path / "served/12/dev-clean.tar.gz"
        with tarfile.open(path, "w:gz") as archive:
            for name, content in files.items():
                member = tarfile.TarInfo(name)
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
        monkeypatch.setitem(librispeech.ARCHIVES, "dev-clean", (12, hashlib.md5(path.read_bytes()).hexdigest()))
        return path

    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}", publish
        server.shutdown()


def test_a_subset_is_downloaded_once_and_unpacked(mirror, tmp_path):
    url, publish = mirror
    audio = random.Random(0).randbytes(3 << 20)
    archive = publish({"LibriSpeech/SPEAKERS.TXT": b"1 | F |", "LibriSpeech/dev-clean/1/2/1-2-0.flac": audio})
    librispeech.fetch("dev-clean", url, tmp_path / "out")
    archive.unlink()
    librispeech.fetch("dev-clean", url, tmp_path / "out")
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["LibriSpeech"]
    assert (librispeech.find_root(tmp_path / "out") / "dev-clean/1/2/1-2-0.flac").read_bytes() == audio


def test_a_missing_or_damaged_archive_leaves_no_corpus(mirror, tmp_path):
    url, publish = mirror
    tool = [ROOT / "local/download_librispeech.py", f"--mirror={url}", tmp_path / "out"]
    assert "404" in refusal(*tool)
    publish({"LibriSpeech/dev-clean/x": b"not the real archive"})
    assert "not 42e2234ba48799c1f50f24a7926300a1" in refusal(*tool)
    assert not (tmp_path / "out/LibriSpeech").exists()


@pytest.mark.parametrize("can_resume", [True, False])
def test_an_interrupted_download_resumes(mirror, tmp_path, can_resume):
    audio = random.Random(0).randbytes(3000)
    archive = mirror[1]({"LibriSpeech/dev-clean/a.flac": audio}).read_bytes()
    allowed, starts = iter([1000, 0, 1500, len(archive)]), []

    class Breaking(BaseHTTPRequestHandler):
        def do_GET(self):
            start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if can_resume else 0
            starts.append(start)
            self.send_response(206 if start else 200)
            self.send_header("Content-Length", str(len(archive) - start))
            self.end_headers()
            self.wfile.write(archive[start:][: next(allowed)])

    with HTTPServer(("127.0.0.1", 0), Breaking) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        fetch = partial(librispeech.fetch, "dev-clean", f"http://127.0.0.1:{server.server_port}/", tmp_path / "out")
        with pytest.raises(InputError, match="run again to resume"):
            fetch()
        fetch()
        server.shutdown()
    assert starts == ([0, 1000, 1000, 2500] if can_resume else [0] * 4)
    assert (tmp_path / "out/LibriSpeech/dev-clean/a.flac").read_bytes() == audio


def test_an_archive_cannot_write_outside_its_folder(mirror, tmp_path):
    url, publish = mirror
    publish({"../../escaped": b""})
    with pytest.raises(InputError, match="outside itself"):
        librispeech.fetch("dev-clean", url, tmp_path / "out")
    assert not (tmp_path / "escaped").exists()


def test_chapters_are_cut_at_their_limit_and_the_lowest_numbered_one_enrols(here):
    for subset, speaker, chapters in (
        ("dev-clean", 1, [100, 99]),
        ("dev-clean", 2, [5]),
        ("dev-other", 3, [7]),
        ("train-clean-5", 3, [7]),
    ):
        for chapter in chapters:
            (folder := here / subset / str(speaker) / str(chapter)).mkdir(parents=True)
            for number in range(4):
                soundfile.write(folder / f"{speaker}-{chapter}-{number:04}.flac", np.zeros(25 * 16000), 16000)
    (here / "SPEAKERS.TXT").write_text(";ID |SEX\r\n1 | F | a\r\n2 | F | b | c\r\n3 | M | d\r\n")
    run(ROOT / "local/prepare_librispeech.py", ".", "data")
    assert list(read_table("data/train/utt2spk")) == ["3-7-0000", "3-7-0001"]
    assert list(read_table("data/dev_clean_enroll/utt2spk")) == ["1-99-0000", "1-99-0001", "1-99-0002"]
    expected = [f"1 1-100-000{n} target" for n in range(3)] + [f"1 2-5-000{n} nontarget unknown" for n in range(3)]
    assert (here / "data/dev_clean/trials").read_text().splitlines() == expected


def test_the_recipe_downloads_from_the_mirror_that_it_is_given(tmp_path):
    mirror = (tmp_path / "no mirror").as_uri()
    assert mirror in refusal(ROOT / "egs/librispeech/run.sh", "--mirror", mirror, "--work", tmp_path / "work")
