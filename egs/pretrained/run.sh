#!/usr/bin/env bash
# Build the ready-made system `pretrained`: CAM++ with a back end from LibriSpeech's background and speechocean762.
# It is written to exp/pretrained, and the package's copy is sv/pretrained.
#
# Usage: run.sh --speechocean DIR [options]
#  e.g.: run.sh --corpus /corpora/LibriSpeech --speechocean /corpora/speechocean762

# shellcheck disable=SC2034,SC2154
corpus=  # DIR: LibriSpeech; without it, 1.7 GB are downloaded into <work>/downloads
speechocean=  # DIR: speechocean762, unpacked from https://www.openslr.org/resources/101/speechocean762.tar.gz
preset=pretrained  # A preset in conf/ that has the stream neural_compensated

check_options() { [[ -n $speechocean ]] || die "give --speechocean; see --help"; }

# shellcheck source=utils/recipe.sh
. "$(dirname "$0")/utils/recipe.sh"

if in_stage 0 "Data directories and trials"; then
  [[ -n $corpus ]] || local/download_librispeech.py downloads
  local/prepare_librispeech.py --sample-frequency="$sample_rate" "${corpus:-downloads}" data
  local/add_speechocean.py "$speechocean" data/train
  echo "$sample_rate" > data/band  # Whatever the band of the corpora, the system takes all audio as it is.
fi

# shellcheck source=steps/run_stages.sh
. steps/run_stages.sh

if in_stage 8; then local/pack_pretrained.py exp/system exp/pretrained; fi
