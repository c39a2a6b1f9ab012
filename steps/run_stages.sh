# Stages 1 to 8, the same in every recipe. Sourced by run.sh after its stage 0.
#
# A part is exp, or exp/f and exp/m with gender-dependent models. A stream is one post-processing of the features with
# its own UBM, supervectors, NAP and SVMs: the part's folder itself, and stream_2 inside it if there is a second.
# shellcheck shell=bash disable=SC2154

parts() { sed 's|^|exp/|; s|/\.$||' exp/parts; }
streams() { echo "$1" ${second_stream:+"$1/stream_2"}; }
ubm_sums() { for part in $(parts); do cat "$part"/ubm/{final.dubm,postprocess.conf}; done | cksum; }

score_baseline() {
  rm -f exp/scores/ubm.cksum
  for part in $(parts); do
    steps/score_gmm.sh "${jobs[@]}" --relevance "$gmm_relevance" --top-c "$top_c" "$part/sets" "$part/ubm" "$part/gmm"
  done
  $cmd exp/log/collect_gmm_scores.log steps/internal/collect_gmm_scores.py data exp
  ubm_sums > exp/scores/ubm.cksum
}

if [[ $running == 0 && $noisy_copies == true ]]; then
  steps/add_noisy_copies.sh "${jobs[@]}" data
fi

if in_stage 1 "Denoise, compute MFCCs and choose frames"; then
  for name in train $(tr ' ' '\n' < data/test2enroll | sort -u); do
    steps/make_features.sh "${jobs[@]}" --mfcc-config exp/conf/mfcc-config.conf --max-skipped "$max_skipped" \
      "data/$name" exp/mfcc
  done
fi

if in_stage 2 "Train the UBM, and score the GMM-UBM baseline"; then
  rm -f exp/stages/[3-8].json  # Choosing the sets removes scores and models of those stages.
  steps/select_sets.sh "${jobs[@]}" --gender-dependent "$gender_dependent" data exp
  ubm=("${jobs[@]}" --num-gauss "$num_gauss" --num-iters "$ubm_iters")
  for part in $(parts); do
    steps/train_ubm.sh "${ubm[@]}" --postprocess-config "$postprocess_config" "$part/sets/ubm" "$part/ubm"
    [[ -z $second_stream ]] ||
      steps/train_ubm.sh "${ubm[@]}" --postprocess-config "$second_stream" "$part/sets/ubm" "$part/stream_2/ubm"
  done
  score_baseline
fi

if in_stage 3 "Anchor models, characterisation vectors and the four metrics"; then
  if ! ubm_sums | cmp -s - exp/scores/ubm.cksum; then
    log "the UBM has been replaced, so the baseline is scored again"
    score_baseline
  fi
  anchors=("${jobs[@]}" --num-anchors "$num_anchors" --relevance "$gmm_relevance" --top-c "$top_c"
    --whiten "$whiten_anchors")
  for part in $(parts); do
    steps/make_anchor_vectors.sh "${anchors[@]}" "$part/sets/anchors" "$part/sets" "$part/ubm" "$part/anchors"
    [[ ! -d $part/sets/mismatched ]] ||
      steps/make_anchor_vectors.sh "${anchors[@]}" "$part/sets/mismatched" "$part/sets" "$part/ubm" "$part/anchors_mismatched"
  done
  steps/score_anchors.sh "${jobs[@]}" data exp
fi

if in_stage 4 "MAP supervectors"; then
  for part in $(parts); do for stream in $(streams "$part"); do
    steps/make_supervectors.sh "${jobs[@]}" --relevance "$relevance" "$part/sets" "$stream/ubm" "$stream/supervectors"
  done; done
fi

if in_stage 5 "Train NAP"; then
  for part in $(parts); do for stream in $(streams "$part"); do
    steps/train_nap.sh "${jobs[@]}" --rank "$nap_rank" "$part/sets/nap" "$stream/supervectors/train.scp" "$stream/nap"
  done; done
fi

if in_stage 6 "Train the classical, anti-model and cohort SVMs"; then
  for part in $(parts); do for stream in $(streams "$part"); do
    steps/train_svms.sh "${jobs[@]}" --c "$svm_c" "$part/sets" "$stream/supervectors" "$stream/nap" "$stream/svm"
  done; done
fi

if in_stage 7 "Normalise, calibrate, fuse, and convert to compound LLRs"; then
  for part in $(parts); do
    steps/calibrate.sh "${jobs[@]}" --num-folds "$num_folds" --rank "$nap_rank" --c "$svm_c" --norm "$norm" "$part"
  done
  steps/score_svms.sh "${jobs[@]}" --norm "$norm" --calibrate "$calibrate" --p-known "$p_known" data exp
fi

if in_stage 8 "Results"; then
  steps/report.sh "${jobs[@]}" data exp
  if declare -F report_extras > /dev/null; then report_extras; fi
  steps/export_system.sh "${jobs[@]}" data exp
fi

finish_stage
