"""Decoding through FFmpeg's libraries, with a count of what they pass over in silence."""

import io
import math
from bisect import bisect_left
from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import accumulate
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from sv.arrays import FloatArray
from sv.errors import UnusableError
from sv.io.audio.excerpts import excerpt, is_filler, length_of, read_at
from sv.io.audio.lengths import (
    BLOCK_FRAMES,
    NOTICEABLE_SECONDS,
    Blocks,
    check_limit,
    check_whole,
    is_noticeable,
    is_too_long,
)

if TYPE_CHECKING:
    from av import AudioFrame, AudioStream
    from av.container import InputContainer

_MAX_FLAC_FRAME, _FLAC_SURPLUS = 1 << 18, 8  # In bytes. Every FFmpeg ignores so many after a frame.
# FFmpeg's playlist formats, which would open other files and URLs, are not among these.
_CONTAINERS = "aac,ac3,aiff,amr,ape,asf,au,avi,caf,eac3,flac,flv,matroska,mov,mp3,mpeg,mpegts,nistsphere,ogg,w64,wav,wv"
_BARE = ("aac", "ac3", "amr", "eac3", "mp3")  # Their length is a guess from the bit rate.
_MAY_PAUSE = ("flv", "matroska", "mov", "mpeg", "mpegts", "ogg")
_TIMED_FROM_ZERO = ("asf", "flv", "matroska")  # These declare when the last track ends, not how long each lasts.
_LARGEST_FRAMING = 128  # More bytes than this between two packets of Matroska or FLV were unreadable.
_PROBE_BYTES = 1 << 10, 1 << 12, 1 << 15  # FFmpeg knows a bare stream if it fills half of what it is shown.
_AMR_SECONDS, _AMR_UNUSED_BITS = 0.02, 0x83
_AMR_FIRST_SILENT_TYPE = {"amr_nb": 8, "amr_wb": 9}


def _not_audio(stream: IO[bytes]) -> UnusableError:
    return UnusableError(
        f"damaged, or not audio in a known format: it starts with {read_at(stream, 0, 16)!r}; for headerless telephone "
        "audio, convert it or list it in wav.scp with 'sox -t ul -r 8000 -c 1 FILE -b 16 -t wav - |' "
        "(-t al for A-law, -t s16 for PCM, -t gsm for GSM)"
    )


def _open(stream: IO[bytes]) -> "InputContainer":
    import av

    stream.seek(0)
    try:
        return av.open(stream, "r", options={"format_whitelist": _CONTAINERS}, metadata_errors="ignore")
    except (av.FFmpegError, OSError):
        if read_at(stream, 4, 4) == b"ftyp":
            raise UnusableError("truncated or corrupt: the MP4 index is missing, as when a recorder stops") from None
        raise _not_audio(stream) from None


def _choose_track(container: "InputContainer", number: int) -> "AudioStream":
    tracks = container.streams.audio
    if not tracks:
        raise UnusableError("has no audio track")
    if number >= len(tracks):
        raise UnusableError(f"has no audio track {number}: it has {len(tracks)}, numbered from 0")
    defaults = [track for track in tracks if track.disposition & type(track.disposition).default]
    track = tracks[number] if number >= 0 else (defaults or tracks)[0]
    if not track.codec_context:
        raise UnusableError("its audio is in a coding that FFmpeg cannot decode")
    return track


def _opus_decoder(track: "AudioStream") -> Any:
    """FFmpeg's own Opus decoder turns some valid packets into loud bursts."""
    import av

    try:
        decoder: Any = av.CodecContext.create("libopus", "r")
    except ValueError:
        raise UnusableError("Opus needs an FFmpeg with libopus, as in the wheels of 'pip install av'") from None
    decoder.extradata, decoder.layout = track.codec_context.extradata, track.layout
    decoder.options = {"request_sample_fmt": "flt"}
    return decoder


class _Reader:
    """Decodes one track. Times are in seconds.

    A jump in the timestamps is a pause in the recording, unless it comes with a sign of damage.
    """

    def __init__(self, container: "InputContainer", number: int) -> None:
        self._container, self.track = container, _choose_track(container, number)
        self.format = container.format.name.partition(",")[0]
        self._codec = self.track.codec.canonical_name
        self._decoder = _opus_decoder(self.track) if self._codec == "opus" else self.track.codec_context
        if self._codec == "flac":
            self._decoder.options = {"err_detect": "crccheck+explode"}
        self._ticks = [float(stream.time_base or 0) for stream in container.streams]
        self._frame_seconds = (self.track.frame_size or 1024) / max(1, self.track.rate)
        self.found = self.lost = 0.0
        self._clock = 0.0  # When the audio so far ends.
        self._others_end = 0.0
        self.read_to = 0  # The byte at which the packets so far end.
        self._is_damaged = False  # Whether anything was amiss since the last good packet.

    @property
    def declared(self) -> float:
        """The length in the header, or 0 if there is none."""
        if self.format in _BARE and not self.track.start_time:  # An MP3 with a length header also has a start time.
            return 0
        if self.track.duration and self.format not in _TIMED_FROM_ZERO:
            return self.track.duration * self._ticks[self.track.index]
        return (self._container.duration or 0) / 1e6

    def _packets(self) -> Iterator[Any]:
        ends: dict[int, int] = {}  # Packets that were stored together have one position, or none.
        ours, has_framing = self.track.index, self.format in ("flv", "matroska")
        for packet in self._container.demux():
            position = packet.pos or 0
            self._is_damaged |= has_framing and 0 < self.read_to < position - _LARGEST_FRAMING
            size = 0 if has_framing and packet.is_corrupt else packet.size  # It may have taken in another file.
            ends[packet.stream_index] = max(ends.get(packet.stream_index, 0), position) + size
            self.read_to = max(self.read_to, ends[packet.stream_index])
            self._is_damaged |= packet.is_corrupt
            if packet.stream_index == ours:
                if packet.size:
                    yield packet
            elif packet.pts is not None:
                end = (packet.pts + (packet.duration or 0)) * self._ticks[packet.stream_index]
                self._others_end = max(self._others_end, end)

    def _decode_amr(self, packet: Any) -> list["AudioFrame"]:
        """FFmpeg does not decode the frames that stand for silence."""
        import av

        frames: list[AudioFrame] = []
        # A packet of a 3GP file may hold several frames.
        for piece in self._decoder.parse(bytes(packet)) if self.format == "mov" else [packet]:
            content = bytes(piece)
            if content[0] & _AMR_UNUSED_BITS or not any(content):
                raise ValueError("not an AMR frame")  # FFmpeg would decode any bytes.
            if content[0] >> 3 & 15 < _AMR_FIRST_SILENT_TYPE[self._codec]:
                frames += self._decoder.decode(piece)
            else:
                silence = np.zeros((1, round(_AMR_SECONDS * self.track.rate)), np.float32)
                frames.append(av.AudioFrame.from_ndarray(silence, "fltp", "mono"))
                frames[-1].sample_rate = self.track.rate
        return frames

    def _flac_frame_size(self, packet: Any) -> int:
        """The last packet of FLAC takes in whatever follows it. Its frame is the least of it that decodes."""
        import av

        def decodes(size: int) -> bool:
            with suppress(av.FFmpegError):
                return bool(self._decoder.decode(av.Packet(content[:size])))
            return False

        content = bytes(packet)[:_MAX_FLAC_FRAME]
        enough = next(filter(decodes, range(_FLAC_SURPLUS, len(content), _FLAC_SURPLUS)), len(content))
        return bisect_left(range(enough), True, lo=max(1, enough - _FLAC_SURPLUS), key=decodes)

    def _decode_flac(self, packet: Any) -> Any:
        """Before av 18, a packet fails if more than a few bytes follow its frame."""
        import av

        try:
            return self._decoder.decode(packet)
        except av.FFmpegError:
            if (packet.pos or 0) + packet.size < self._container.size:
                raise
        return self._decoder.decode(av.Packet(bytes(packet)[: self._flac_frame_size(packet)]))

    def frames(self) -> Iterator["AudioFrame"]:
        import av

        decode: Any = self._decode_amr if self._codec in _AMR_FIRST_SILENT_TYPE else self._decoder.decode
        decode = self._decode_flac if self._codec == "flac" else decode
        tick, may_pause = self._ticks[self.track.index], self.format in _MAY_PAUSE
        good_bytes = bad_bytes = padding = 0
        bad_seconds = 0.0
        frames: list[AudioFrame] | None = None
        for packet in self._packets():
            try:
                frames = decode(packet)
            except (av.FFmpegError, ValueError):
                frames, self._is_damaged = None, True
                if is_filler(io.BytesIO(bytes(packet)), 0) and self.format in _BARE:
                    padding += packet.size
                elif not bytes(packet).startswith(b"TAG"):  # Joined MP3 files have tags between them.
                    bad_bytes, bad_seconds = bad_bytes + packet.size, bad_seconds + (packet.duration or 0) * tick
                continue
            if packet.pts is not None:
                gap = packet.pts * tick - self._clock if self.found else 0
                if self.format in ("asf", "flac"):  # These never pause, though the timestamps of ASF jitter.
                    self.lost += gap
                elif self._is_damaged and may_pause:
                    self.lost += max(0, gap)
                self._clock = packet.pts * tick
            self._is_damaged &= self.format == "mpegts"  # Its reports of damage come well before or after the gap.
            good_bytes += packet.size
            bad_bytes, padding = bad_bytes + padding, 0  # Only at the end is padding harmless.
            for frame in frames:
                seconds = frame.samples / frame.sample_rate
                self.found, self._clock = self.found + seconds, self._clock + seconds
                yield frame
        if self.format == "flac" and frames:
            self.read_to = int(packet.pos) + self._flac_frame_size(packet)
        for frame in self._decoder.decode(None):
            self.found += frame.samples / frame.sample_rate
            yield frame
        self.lost = max(self.lost, bad_seconds, bad_bytes * self.found / max(1, good_bytes))
        if frames is None:  # A stream may stop in mid-frame. Whether it should have gone on is for `check_end`.
            self.lost -= self._frame_seconds

    def check_end(self) -> None:
        """Compare how far the audio reached with what the header declares."""
        start = (self.track.start_time or 0) * self._ticks[self.track.index]
        if self.format in _TIMED_FROM_ZERO:
            reached = max(self._clock, self._others_end)
        else:
            reached = max(self.found, self._clock - start) if self.format in _MAY_PAUSE else self.found
        # A lossy codec's delay and padding, a few frames, may be counted in the duration.
        slack = 0 if self.track.codec.lossless else 4 * self._frame_seconds
        check_whole(reached, self.declared, slack)


def _check_limit(stream: IO[bytes], number: int) -> None:
    """For a file that seems too long. Unless its header is exact, add up its packets, which is quick."""
    with _open(stream) as container:
        reader = _Reader(container, number)
        track = reader.track
        if reader.declared and reader.format not in ("ogg", *_TIMED_FROM_ZERO):  # These count a late start too.
            check_limit(reader.declared * track.rate, track.rate)
        frames_per_tick = float(track.time_base or 0) * track.rate
        for ticks in accumulate(packet.duration or 0 for packet in container.demux(track)):
            check_limit(ticks * frames_per_tick, track.rate)


def _as_blocks(frames: Iterator["AudioFrame"]) -> Blocks:
    """Gather frames into blocks of floats. The rate and the channels may change on the way."""
    import av

    def drained() -> Blocks:
        gathered = queue.read() if queue.samples else None
        for block in to_float.resample(gathered) if gathered else []:
            plane: Any = block.planes[0]
            samples = np.frombuffer(plane, np.float32, block.samples * block.layout.nb_channels)
            yield samples.reshape(block.samples, -1), block.sample_rate

    queue, to_float = av.AudioFifo(), av.AudioResampler("flt")
    for frame in frames:
        frame.pts = None  # The queue would refuse a pause.
        try:
            queue.write(frame)
        except ValueError:  # It takes only frames like its first.
            yield from drained()
            queue, to_float = av.AudioFifo(), av.AudioResampler("flt")
            queue.write(frame)
        if queue.samples >= BLOCK_FRAMES:
            yield from drained()
    yield from drained()


def _is_audio(stream: IO[bytes]) -> bool:
    import av

    with suppress(UnusableError, av.FFmpegError, OSError, ValueError), _open(stream) as container:
        reader = _Reader(container, -1)
        return any(reader.found > NOTICEABLE_SECONDS for _ in reader.frames())
    return False


def check_unread(stream: IO[bytes], start: int, stray_bytes: float = math.inf) -> None:
    """Audio that is left unread is an error.

    Args:
        start: From here to the end of the stream, no decoder has taken the bytes.
        stray_bytes: More than so many may be headerless audio. By default they may be an index of any size.
    """
    end = length_of(stream)
    if is_filler(stream, start):
        return
    lasts = (excerpt(stream, position, end) for position in {max(start, end - size) for size in _PROBE_BYTES})
    if end - start > stray_bytes or any(map(_is_audio, lasts)):
        raise UnusableError(
            "corrupt, or joined from files of different formats: part of it may be audio, but cannot be read"
        )


def ffmpeg_blocks(
    stream: IO[bytes], track: int = -1, *, is_whole: bool = False, skip: int = 0
) -> Generator[tuple[FloatArray, int], None, int]:
    """Decode one audio track of a file, by default the one that a player would choose. Returns where its packets end.

    Args:
        is_whole: The caller has seen that no bytes are missing, so the declared length does not matter.
        skip: The caller has so many samples already.
    """
    import av

    try:
        with _open(stream) as container:
            reader = _Reader(container, track)
            if is_too_long((container.duration or 0) / 1e6 * reader.track.rate, reader.track.rate):
                position = stream.tell()
                with suppress(av.FFmpegError):
                    _check_limit(stream, track)
                stream.seek(position)
            for block, rate in _as_blocks(reader.frames()):
                if skip < len(block):
                    yield block[skip:], rate
                skip = max(0, skip - len(block))
            if reader.format in _BARE and reader.lost >= reader.found:  # Headerless samples can pass for MP3.
                raise _not_audio(stream)
            if is_noticeable(reader.lost, whole := reader.found + reader.lost):
                raise UnusableError(f"corrupt: about {reader.lost:.2f} s of {whole:.2f} s cannot be decoded")
            if not is_whole:
                reader.check_end()
            return reader.read_to
    except (av.FFmpegError, OSError, ValueError) as error:
        raise UnusableError(f"truncated or corrupt ({getattr(error, 'strerror', error)})") from None
