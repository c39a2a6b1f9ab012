#!/usr/bin/env python3
"""Write the lists of a data directory whose utterances are the turns of an RTTM.

Usage: turns_to_data.py [options] <wav.scp> <rttm> <data-dir-out>
"""

from pathlib import Path

from sv import cli
from sv.io.lists.rttm import as_utterances, read_rttm
from sv.io.text import read_table, write_table
from sv.progress import Skips, SkipSettings


def main(wav_scp: str, rttm: str, out: str, *, skip: SkipSettings) -> None:
    wavs, skips, kept = read_table(wav_scp), Skips(skip), {}
    segments, utt2spk, spk2utt = {}, {}, dict[str, list[str]]()
    for utt, speaker, (recording, start, end, channel) in sorted(as_utterances(read_rttm(rttm))):
        segments[utt] = f"{recording} {start:.3f} {end:.3f}" + (f" {channel}" if channel >= 0 else "")
        utt2spk[utt], kept[recording] = speaker, wavs[recording]
        spk2utt.setdefault(speaker, []).append(utt)
    for recording in sorted(wavs.keys() - kept.keys()):
        skips.add(recording, f"it has no turns; {out}/log says why")
    skips.close(len(kept))
    joined = {speaker: " ".join(utts) for speaker, utts in spk2utt.items()}
    for name, table in {"wav.scp": kept, "segments": segments, "utt2spk": utt2spk, "spk2utt": joined}.items():
        write_table(Path(out, name), table)


if __name__ == "__main__":
    cli.run(main, echo=False)
