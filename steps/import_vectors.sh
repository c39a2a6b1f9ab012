#!/usr/bin/env bash
# Check a data directory's own table of vectors, and copy it to <vector-dir>/<name of data-dir>.scp. It must match any
# train.scp that is there. Utterances that have no vector are added to the data directory's file `skipped`.
#
# Usage: steps/import_vectors.sh [options] <data-dir> <vector-dir>
#  e.g.: steps/import_vectors.sh --vectors ivector.scp data/train exp/imported

vectors=  # The table's name, if it is not xvector.scp
max_skipped=  # Stop if more than this percentage of the utterances have no vector
# shellcheck source=utils/step.sh
. "$(dirname "$0")/../utils/step.sh"
data=$1 dir=$2 name=$(basename "$1")

require_files "$data/utt2spk"
rm -f "$dir/$name.scp"
match=
[[ ! -f $dir/train.scp ]] || match=scp:$dir/train.scp
pass_on --vectors="$vectors" --max-skipped="$max_skipped" --match="$match"

launch "$dir/log/$name.log" steps/internal/import_vectors.py "${passed[@]}" "$data" "$dir/$name.scp"
show_warnings "$dir/log/$name.log"

log "$dir/$name.scp has $(grep -c . "$dir/$name.scp") vectors"
