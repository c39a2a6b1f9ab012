"""The header of NIST SPHERE files."""

import re
from typing import IO, NamedTuple

from sv.errors import UnusableError

MAGIC = b"NIST_1A"
_FIELD = re.compile(r"^(\w+) +-(?:i|r|s[0-9]+) +(.*?)\s*$", re.MULTILINE)
_G711 = {"ulaw": "ULAW", "mu-law": "ULAW", "mulaw": "ULAW", "alaw": "ALAW", "a-law": "ALAW"}
_BYTE_ORDERS = {"01": "LITTLE", "10": "BIG"}


class SphereHeader(NamedTuple):
    size: int
    rate: int
    channels: int
    frames: int
    subtype: str
    endian: str
    is_shortened: bool

    @property
    def declared_end(self) -> int:
        """The byte up to which the header vouches for the file. It gives no size for shortened samples."""
        frame_bytes = self.channels * (2 if self.subtype == "PCM_16" else 1)
        return self.size if self.is_shortened else self.size + self.frames * frame_bytes

    def for_ffmpeg(self) -> bytes:
        """The header of shortened PCM in the one spelling that FFmpeg accepts. It takes the version from the stream."""
        coding = "pcm,embedded-shorten-v2.00"
        text = (
            f"NIST_1A\n   1024\nchannel_count -i {self.channels}\nsample_count -i {self.frames}\n"
            f"sample_rate -i {self.rate}\nsample_n_bytes -i 2\n"
            f"sample_byte_format -s2 01\nsample_coding -s{len(coding)} {coding}\nend_head\n"
        )
        return text.encode().ljust(1024)


def read_sphere_header(stream: IO[bytes]) -> SphereHeader:
    """Read the header. The coding and byte order come back under soundfile's names for them."""
    stream.seek(0)
    try:
        size = int(stream.read(16).removeprefix(MAGIC))
        text, _ = stream.read(max(0, size - 16)).decode("latin-1").lower().split("\nend_head", 1)
        fields = dict(_FIELD.findall(text))
        rate, channels = round(float(fields["sample_rate"])), int(fields["channel_count"])
        is_shortened = stream.read(4) == b"ajkg"
        frames = int(fields["sample_count"] if is_shortened else fields.get("sample_count", 0))
    except KeyError as error:
        raise UnusableError(f"the SPHERE header has no {error.args[0]}") from None
    except (ValueError, OverflowError):
        raise UnusableError("the SPHERE header is truncated or corrupt") from None
    if not (1 <= channels <= 256 and 0 < rate < 2**31):
        raise UnusableError(f"the SPHERE header is corrupt: it declares {channels} channels at {rate} Hz")
    declared = fields.get("sample_coding", "pcm")
    coding, _, compression = declared.partition(",")
    if coding not in ("pcm", *_G711) or (compression and not compression.startswith("embedded-shorten-")):
        raise UnusableError(f"SPHERE coding '{declared}' is not supported; PCM, mu-law, A-law and shorten are")
    if compression and not is_shortened:
        raise UnusableError(f"corrupt: the SPHERE header declares '{declared}', but no shorten stream follows")
    if coding in _G711:
        return SphereHeader(size, rate, channels, frames, _G711[coding], "FILE", is_shortened)
    width, order = fields.get("sample_n_bytes", "2"), fields.get("sample_byte_format", "none")
    if width != "2" or not (is_shortened or order in _BYTE_ORDERS):
        raise UnusableError(f"SPHERE PCM must have 2-byte samples in byte format 01 or 10, not {width} and {order}")
    return SphereHeader(size, rate, channels, frames, "PCM_16", _BYTE_ORDERS.get(order, "FILE"), is_shortened)
