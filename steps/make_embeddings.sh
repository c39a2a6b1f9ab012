#!/usr/bin/env bash
# Compute the embedding of each utterance with a pretrained network, as <embedding-dir>/<name of data-dir>.scp.
# Utterances that get none are added to the data directory's file `skipped`.
#
# Usage: steps/make_embeddings.sh [options] <model> <data-dir> <embedding-dir>
#  e.g.: steps/make_embeddings.sh --nj 8 voxceleb_resnet34.onnx data/test exp/network

max_skipped=  # As for extract_embeddings.py, but over the whole directory
speech_only=  # This and the rest are as for extract_embeddings.py
half_seconds=  # Makes the length of each embedding show its duration
network_rate=  # The network's sample rate
network_bins=  # Its number of mel bins
network_window=  # The window of its features
network_scale=  # The scale of its samples
# shellcheck source=utils/step.sh
. "$(dirname "$0")/../utils/step.sh"
model=$1 data=$2 dir=$3 name=$(basename "$2")

require_files "$data/utt2spk"
[[ -f $data/wav.scp ]] || die "a network needs audio, and $data has no wav.scp"
cap_audio_jobs "$data"
mkdir -p "$dir"
rm -f "$dir/$name".{scp,[0-9]*}

pass_on --speech-only="$speech_only" --half-seconds="$half_seconds" --network-rate="$network_rate" \
  --network-bins="$network_bins" --network-window="$network_window" --network-scale="$network_scale"
launch JOB=1:"$nj" "$dir/log/$name.JOB.log" \
  extract_embeddings.py "${passed[@]}" --band="$(band_of "$data" 0)" --job="JOB/$nj" --segments="$segments" \
  --max-skipped=100 "$model" "scp:$data/wav.scp" "ark,scp:$dir/$name.JOB.ark,$dir/$name.JOB.scp" "$dir/$name.JOB.counts"
merge_jobs "$dir/$name.JOB.counts" "$dir/$name.counts"

pass_on --max-skipped="$max_skipped"
launch "$dir/log/$name.summary.log" steps/internal/count_losses.py "${passed[@]}" "$data" "$dir/$name.counts"
show_warnings "$dir/log/$name.summary.log"
merge_jobs "$dir/$name.JOB.scp" "$dir/$name.scp"

log "$dir/$name.scp has $(grep -c . "$dir/$name.scp") embeddings"
