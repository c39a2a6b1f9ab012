# The end of stage 0, and stages 1 to 8, which are the same in every recipe. Sourced by run.sh after its own stage 0.
# utils/recipe.sh explains in_stage, must_train and each.
# shellcheck shell=bash disable=SC2154,SC2046,SC2086

if [[ $running == 0 ]]; then
  find_band
  steps/internal/check_data.py --noisy-copies="$noisy_copies" --max-background="$max_background" \
    --gender-dependent="$gender_dependent" data
  if must_train copies && $noisy_copies; then steps/add_noisy_copies.sh "${jobs[@]}" data train; fi
  if $noisy_copies; then steps/add_noisy_copies.sh "${jobs[@]}" data $(enrolment_sets data); fi
  rm -rf "$SV_KEPT_AUDIO"
fi
unset SV_KEPT_AUDIO

if in_stage 1 "Find the speech, and compute features or embeddings"; then
  if must_train features; then sets=train; else sets=; fi
  if [[ -n $sets ]]; then while each network_input; do
    rm -rf "$input_dir"
    steps/internal/copy_model.py "$embedding_model" "$input_dir/model"
  done; fi
  for name in $sets $(scored_sets data); do
    rm -f "data/$name/skipped"
    while each front_end; do
      steps/make_features.sh "${jobs[@]}" --mfcc-config "$mfcc_config" --max-skipped "$max_skipped" \
        --subfolder "$subfolder" "data/$name" exp/mfcc
    done
    while each network_input; do
      steps/make_embeddings.sh "${jobs[@]}" --max-skipped "$max_skipped" --speech-only "$speech_only" \
        --half-seconds "$half_seconds" --network-rate "$network_rate" --network-bins "$network_bins" \
        --network-window "$network_window" --network-scale "$network_scale" \
        "$input_dir/model/final.onnx" "data/$name" "$input_dir"
    done
    while each imported_input; do
      steps/import_vectors.sh "${jobs[@]}" --vectors "$vectors" --max-skipped "$max_skipped" "data/$name" "$input_dir"
    done
  done
fi

score_baseline() {
  while each baseline; do
    steps/score_gmm.sh "${jobs[@]}" --relevance "$gmm_relevance" --top-c "$top_c" "$features_dir" "$ubm_dir" "$part/gmm"
  done
  $cmd exp/log/collect_gmm_scores.log steps/internal/collect_gmm_scores.py data exp
}

if in_stage 2 "Train the UBMs, and score the GMM-UBM baseline"; then
  steps/select_sets.sh "${jobs[@]}" --gender-dependent "$gender_dependent" data exp
  if must_train ubms; then while each ubm; do
    steps/train_ubm.sh "${jobs[@]}" --num-gauss "$num_gauss" --num-iters "$ubm_iters" \
      --postprocess-config "$postprocess_config" "$features_dir/ubm" "$ubm_dir"
  done; fi
  if must_train baseline; then score_baseline; fi
fi

if in_stage 3 "Anchor models, characterisation vectors and their metrics"; then
  if must_train baseline; then score_baseline; fi  # Only if the user has put in a UBM of their own.
  if must_train anchors; then while each anchors; do
    steps/train_anchors.sh "${jobs[@]}" --num-anchors "$num_anchors" --relevance "$gmm_relevance" --top-c "$top_c" \
      --whiten "$whiten_anchors" "$features_dir/$anchor_role" "$features_dir/background" "$ubm_dir" "$extractor_dir"
  done; fi
  while each anchors; do
    steps/make_anchor_vectors.sh "${jobs[@]}" --top-c "$top_c" "$features_dir" "$ubm_dir" "$extractor_dir"
  done
  ask anchor_scores
  steps/score_sets.sh "${jobs[@]}" --scores "$anchor_scores" data exp
fi

if in_stage 4 "Vectors"; then
  if must_train vectors; then sets=train; else sets=; fi
  while each supervector; do
    steps/make_supervectors.sh "${jobs[@]}" --relevance "$relevance" "$features_dir" "$ubm_dir" "$extractor_dir" \
      $sets $(scored_sets "$features_dir")
  done
  while each ivector; do
    [[ -z $sets ]] || steps/train_ivector_extractor.sh "${jobs[@]}" --ivector-dim "$ivector_dim" \
      --num-iters "$ivector_iters" "$features_dir/train" "$ubm_dir" "$extractor_dir"
    steps/make_ivectors.sh "${jobs[@]}" "$features_dir" "$ubm_dir" "$extractor_dir" $sets $(scored_sets "$features_dir")
  done
  for kind in network imported; do while each $kind; do
    steps/select_vectors.sh "${jobs[@]}" "$input_dir" "$part/sets" "$extractor_dir" $sets $(scored_sets "$part/sets")
  done; done
fi

if in_stage 5 "Projections"; then
  if must_train projections; then
    while each nap; do
      steps/train_nap.sh "${jobs[@]}" --rank "$nap_rank" "$part/sets/nap" "$extractor_dir/train.scp" "$projection_dir"
    done
    while each lda; do
      steps/train_lda.sh "${jobs[@]}" --dim "$lda_dim" "$part/sets/nap" "$extractor_dir/train.scp" "$projection_dir"
    done
  fi
fi

if in_stage 6 "Back ends: cohorts, and the classical and anti-models of the enrolled speakers"; then
  if must_train backends; then while each backend; do
    steps/train_backend.sh "${jobs[@]}" --gender "$gender" exp "$stream" "$backend_dir"
  done; fi
  while each backend; do
    steps/enroll.sh "${jobs[@]}" --gender "$gender" exp "$stream" "$part/sets" "$extractor_dir" "$backend_dir"
  done
fi

if in_stage 7 "Normalise, calibrate, fuse, and convert to compound LLRs"; then
  while each part; do
    steps/make_folds.sh "${jobs[@]}" --num-folds "$num_folds" "$part/sets" "$part/calibration"
  done
  if must_train calibration; then while each part; do
    steps/calibrate.sh "${jobs[@]}" --gender "$gender" exp "$part/calibration"
  done; fi
  while each ivector; do
    log "WARNING: $extractor_dir has heard the folds' speakers; with little data, its calibration is poor"
  done
  steps/score_sets.sh "${jobs[@]}" data exp
fi

if in_stage 8 "Results"; then
  steps/report.sh "${jobs[@]}" data exp > /dev/null  # The tables are in exp/results, and the main one comes last.
  if declare -F report_extras > /dev/null; then report_extras > /dev/null; fi
  steps/export_system.sh "${jobs[@]}" data exp
fi

ask conclude
