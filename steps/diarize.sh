#!/usr/bin/env bash
# Diarise the recordings of a data directory, in parallel jobs. <dir> gets the `rttm`, and is itself a data directory
# whose utterances are the turns and whose speakers are <recording>-<voice>. Each recording of wav.scp is taken whole.
# As in Kaldi's recipes, a file `reco2num_spk` in <data-dir> gives the number of speakers.
#
# Usage: steps/diarize.sh [options] <system-dir> <data-dir> <dir>
#  e.g.: steps/diarize.sh --nj 8 pretrained data/calls exp/calls

num_speakers=  # As for diarize_recordings.py
speakers=  # As for diarize_recordings.py
segmentation=  # As for diarize_recordings.py
channel=  # The channel to take from recordings that have several, from 0
max_skipped=  # The percentage of the recordings that may be unusable or without speech
# shellcheck source=utils/step.sh
. "$(dirname "$0")/../utils/step.sh"
system=$1 data=$2 dir=$3 counts=

require_files "$data/wav.scp"
[[ -f $dir/log/diarize.1.log || ! -f $dir/wav.scp && ! -f $dir/rttm ]] ||
  die "$dir holds lists that this step did not write; name a new directory"
[[ ! $dir -ef $data ]] || die "the result needs a directory of its own"
[[ ! -f $data/reco2num_spk ]] || counts=$data/reco2num_spk
cap_jobs "$data/wav.scp"
rm -f "$dir"/{rttm,segments,utt2spk,spk2utt}

pass_on --num-speakers="$num_speakers" --reco2num-spk="$counts" --speakers="$speakers" \
  --segmentation="$segmentation" --channel="$channel"
launch JOB=1:"$nj" "$dir/log/diarize.JOB.log" diarize_recordings.py "${passed[@]}" --job="JOB/$nj" --max-skipped=100 \
  "$system" "scp:$data/wav.scp" '>' "$dir/log/rttm.JOB"
show_warnings "$dir/log/diarize.1.log"
merge_jobs "$dir/log/rttm.JOB" "$dir/log/rttm"

pass_on --max-skipped="$max_skipped"
internal turns_to_data.py "${passed[@]}" "$data/wav.scp" "$dir/log/rttm" "$dir"
mv "$dir/log/rttm" "$dir/rttm"

log "$dir/rttm has $(count_lines "$dir/rttm") turns of $(count_lines "$dir/spk2utt") voices"
