#!/usr/bin/env bash
# Denoise, compute MFCCs and choose frames. Adds feats.scp, vad.scp, utt2num_frames, utt2num_voiced and skipped to the
# data directory. A directory that has features and no wav.scp keeps them: they are only checked and counted.
#
# Usage: steps/make_features.sh [options] <data-dir> <feat-dir>
#  e.g.: steps/make_features.sh --mfcc-config conf/mfcc.conf data/train exp/mfcc

mfcc_config=conf/mfcc.conf  # Options of extract_features.py: MFCC, VAD and denoising
max_skipped=  # As for extract_features.py, but over the whole directory
subfolder=  # Keep the features of a further front end in this folder inside <data-dir>
. "$(dirname "$0")/../utils/step.sh"
data=$1 dir=$2

require_files "$data/utt2spk"
pass_on --max-skipped="$max_skipped"
band=$(band_of "$data" 0)
# Directories that share a base name may share <feat-dir> too.
path=$(cd "$data" && pwd -P)
name=$(printf %s "${path##*/}" | tr -c 'A-Za-z0-9_-' _).$(cksum <<< "$path${subfolder:+/$subfolder}" | cut -d ' ' -f 1)
if [[ -n $subfolder ]]; then
  [[ -f $data/wav.scp ]] || die "streams with different front ends need audio, and $data has no wav.scp"
  passed+=(--parent="$data")
  mkdir -p "$data/$subfolder"
  for file in utt2spk utt2uniq wav.scp segments; do
    rm -f "$data/$subfolder/$file"
    [[ ! -f $data/$file ]] || cp "$data/$file" "$data/$subfolder/"
  done
  data=$data/$subfolder
fi

if [[ -f $data/wav.scp ]]; then
  require_files "$mfcc_config"
  cap_audio_jobs "$data"
  mkdir -p "$dir" "$data/.backup"
  for file in feats.scp vad.scp utt2num_frames utt2num_voiced skipped; do
    [[ ! -f $data/$file ]] || mv "$data/$file" "$data/.backup/"
  done
  [[ $mfcc_config -ef $dir/$name.conf ]] || cat "$mfcc_config" > "$dir/$name.conf"

  launch JOB=1:"$nj" "$dir/log/$name.JOB.log" \
    extract_features.py --config="$mfcc_config" --band="$band" --job="JOB/$nj" --segments="$segments" \
    --max-skipped=100 \
    "scp:$data/wav.scp" "ark,scp:$dir/$name.mfcc.JOB.ark,$dir/$name.mfcc.JOB.scp" \
    "ark,scp:$dir/$name.vad.JOB.ark,$dir/$name.vad.JOB.scp" "$dir/$name.JOB.counts"
  merge_jobs "$dir/$name.mfcc.JOB.scp" "$dir/$name.mfcc.scp"
  merge_jobs "$dir/$name.vad.JOB.scp" "$dir/$name.vad.scp"
  merge_jobs "$dir/$name.JOB.counts" "$dir/$name.counts"
  internal summarise_features.py "${passed[@]}" "$data" "$dir/$name"
else
  [[ -f $data/feats.scp ]] || die "$data has neither wav.scp nor feats.scp"
  rm -f "$data/utt2num_voiced" "$data/skipped"
  launch "$dir/log/$name.summary.log" steps/internal/summarise_features.py "${passed[@]}" "$data"
  show_warnings "$dir/log/$name.summary.log"
fi

log "$data has features for $(grep -c . "$data/utt2num_frames") utterances"
