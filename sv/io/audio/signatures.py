"""How audio files start. Where one of these comes again, another file was joined on.

Each is a regular expression that begins with fixed bytes, which makes the search for it ten times as quick.
"""

from sv.io.audio.tags import ID3

WAV, RIFX, RF64, BW64 = rb"RIFF....WAVE", rb"RIFX....WAVE", rb"RF64....WAVE", rb"BW64....WAVE"
AU, AIFF = rb"\.snd\0\0.{6}\0\0\0[\x01-\x1b]", rb"FORM....AIF[FC]"
W64, CAF = rb"riff\x2e\x91\xcf\x11", rb"caff\0\x01\0\0desc"
FLAC, OGG, SPHERE, _AMR = rb"fLaC[\0\x80]\0\0\x22", rb"OggS\0\x02\0{8}", rb"NIST_1A\n", rb"#!AMR(?:-WB)?\n"
AVI, ASF = rb"RIFF....AVI LIST", rb"0&\xb2\x75\x8e\x66\xcf\x11"
_MP4, _MATROSKA, _FLV = rb"\0\0\0[\x10-\xff]ftyp", rb"\x1aE\xdf\xa3.{1,8}B\x86", rb"FLV\x01.\0\0\0\x09"
_WAVPACK, _APE = rb"wvpk.{5}\x04.{6}\0{4}.{5}[\x08-\x0f\x18-\x1f]", rb"MAC .\x0f\0\0\x34\0\0\0"
_MPEG_LENGTH_FRAME = rb"\xff[\xe2-\xfb]..\0{9,34}(?:Xing|Info)"  # Bare MP3, AAC, AC-3, TS and MPG have nothing more.

# These may hold another format's signature, in a track's header or as metadata.
CONTAINERS = [FLAC, AVI, ASF, _MP4, _MATROSKA, _FLV, _WAVPACK, _APE]
FORMATS = [WAV, RIFX, RF64, BW64, AU, AIFF, W64, CAF, OGG, SPHERE, _AMR, *CONTAINERS]
ALL = [*FORMATS, ID3, _MPEG_LENGTH_FRAME]  # TS and an index may hold these two as well.
