#!/usr/bin/env python3
"""Write the sample rate whose band the training audio fills, up to the highest rate that the streams work at.

Usage: find_band.py <highest-rate> <data-dir> <band-out>
"""

from sv import cli
from sv.frontend.band import TELEPHONE_RATE, common_band
from sv.io.lists.datadir import DataDir
from sv.io.text import write_lines
from sv.recipe.copies import openings

SAMPLED_UTTERANCES = 100


def main(highest_rate: str, data_dir: str, band_out: str) -> None:
    band = highest = int(highest_rate)
    if highest > TELEPHONE_RATE and "wav.scp" in (data := DataDir.read(data_dir)).tables:
        utts = list(data.utt2spk)
        band = common_band(openings(data, utts[:: -(-len(utts) // SAMPLED_UTTERANCES)]), highest)
    if band < highest:
        cli.log.warning("The training audio holds nothing above %d Hz, so all audio is cut to that band", band // 2)
    write_lines(band_out, [str(band)])


if __name__ == "__main__":
    cli.run(main, echo=False)
