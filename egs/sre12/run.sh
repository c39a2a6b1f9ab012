#!/usr/bin/env bash
# The anti-model KL-SVM-NAP system on NIST SRE12 (Sun, Lee and Ma, section 4). Never run on the LDC corpora.
# Each corpus is a folder that holds its discs, or a Kaldi data directory. Whatever can run on those given does, and
# the results say what is missing: see docs/sre12.md.
#
# Usage: run.sh [options]
#  e.g.: run.sh --sre04 /ldc/sre04 --sre05 /ldc/sre05 --sre10 /ldc/sre10 --sre12 /ldc/sre12 --keys /ldc/keys
#        run.sh --demo

# shellcheck disable=SC2034,SC2154
sre04=  # DIR: LDC2006S44, for the UBMs, SVM background, Z-norm and NAP
sre05=  # DIR: LDC2011S01 and LDC2011S04, for the T-norm cohort
sre06=  # DIR: LDC2011S09, LDC2011S10 and LDC2012S01, for NAP, DEV, EVAL and enrolment
sre08=  # DIR: LDC2011S05, LDC2011S07 and LDC2011S08, for the same
sre10=  # DIR: LDC2017S06, for the same
sre08_followup=  # DIR: LDC2011S11, for NAP
sre12=  # DIR: LDC2016E45, for the core task
keys=  # DIR: tables that are not on the discs, such as the speaker_list of https://www.openslr.org/15/
i4u=  # DIR: the public I4U lists, for DEV and the speakers of SRE04 to SRE10
noise=  # DIR: noise recordings for DEV and EVAL; without it, ventilation noise and babble are generated
seed=0  # Seed of our split into DEV and EVAL
demo=false  # Run on small synthetic corpora, written to <work>/demo
preset=sre12  # A preset in conf/; only this one and sre12-ivectors, which adds i-vectors, give the paper's tables

check_options() {
  local given=$sre04$sre05$sre06$sre08$sre10$sre08_followup$sre12
  [[ $demo == false || -z $given$keys$i4u ]] || die "give corpora and keys or --demo, not both"
  [[ $demo == true || -n $given ]] || die "give --sre04 and the other corpora that --help lists: they are licensed" \
    "by the LDC, https://catalog.ldc.upenn.edu. Without them, try --demo (synthetic) or egs/librispeech (real speech)"
}

report_extras() {
  [[ $preset != sre12 ]] || local/report_sre12.py data exp
  [[ -d data/core ]] || return 0
  local scores=exp/scores/core/anti_compound
  [[ -f $scores ]] || scores=exp/scores/core/fusion_compound
  [[ -f $scores ]] || scores=exp/scores/core/$main_score
  local/write_submission.py data/core/index "$scores" exp/results/submission.csv
  [[ $calibrate == true ]] || log "WARNING: NIST takes the scores in submission.csv as LLRs, but they are not calibrated"
}

# shellcheck source=utils/recipe.sh
. "$(dirname "$0")/utils/recipe.sh"

if in_stage 0 "Data directories, trials and noisy copies"; then
  if $demo; then
    local/make_sre12_demo.py demo
    echo synthetic > data/label
  fi
  corpora=()
  for name in sre04 sre05 sre06 sre08 sre08_followup sre10 sre12 keys; do
    if $demo; then corpora+=("--$name=demo/${name/_/-}"); else corpora+=("--$name=${!name}"); fi
  done
  local/prepare_sre12.py "${corpora[@]}" --i4u="$i4u" --seed="$seed" data
  for name in dev eval; do
    [[ -d data/$name ]] || continue
    steps/add_noise.sh "${jobs[@]}" --snr 15,6 --noise "$noise" "data/$name" "data/${name}_"{15,6}db
    printf '%s\n' "${name}_"{15,6}"db ${name}_enroll" >> data/test2enroll
  done
  sort -o data/test2enroll data/test2enroll
  [[ -n $noise || ! -d data/dev ]] ||
    echo "DEV and EVAL noise: synthetic ventilation noise, and babble of background speakers" >> data/notes
fi

# shellcheck source=steps/run_stages.sh
. steps/run_stages.sh
