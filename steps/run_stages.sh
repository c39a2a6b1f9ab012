# The end of stage 0, and stages 1 to 8, which are the same in every recipe. Sourced by run.sh after its own stage 0.
# utils/recipe.sh explains in_stage, must_train and each. A run's exp/plan shows what each loop goes through.
# shellcheck shell=bash disable=SC2154,SC2046,SC2086

# sets_of <folder> <job>: the folder's enrolment and test sets, after `train` unless that job is reused.
sets_of() {
  if must_train "$2"; then echo "$1/train"; fi
  scored_sets "$1" | sed "s|^|$1/|"
}

score_baseline() {
  while each baseline; do
    steps/score_gmm.sh "${jobs[@]}" --relevance "$gmm_relevance" --top-c "$top_c" "$features_dir" "$ubm_dir" "$part/gmm"
  done
}

if in_stage 0; then find_band; fi

if in_stage copies; then
  if must_train copies; then steps/add_noisy_copies.sh "${jobs[@]}" data train; fi
  steps/add_noisy_copies.sh "${jobs[@]}" data $(enrolment_sets data)
fi

if in_stage 1 "Find the speech, and compute features or embeddings"; then
  sets=$(sets_of data features)
  for set in $sets; do
    rm -f "$set/skipped"
    while each front_end; do
      steps/make_features.sh "${jobs[@]}" --mfcc-config "$mfcc_config" --max-skipped "$max_skipped" \
        --subfolder "$subfolder" "$set" exp/mfcc
    done
  done
  while each audio; do
    steps/make_vectors.sh "${jobs[@]}" --max-skipped "$max_skipped" exp "$stream" "$input_dir" $sets
  done
  while each table; do
    steps/internal/import_vectors.py --vectors="$table" --max-skipped="$max_skipped" "$input_dir" $sets
  done
fi

if in_stage 2 "Train the UBMs, and score the GMM-UBM baseline"; then
  while must_train ubms && each ubm; do
    steps/train_ubm.sh "${jobs[@]}" --num-gauss "$num_gauss" --num-iters "$ubm_iters" \
      --postprocess-config "$postprocess_config" "$features_dir/ubm" "$ubm_dir"
  done
  score_baseline
fi

if in_stage 3 "Anchor models, characterisation vectors and their metrics"; then
  if must_train baseline; then score_baseline; fi  # Only if the user has put in a UBM of their own.
  while must_train anchors && each anchors; do
    steps/train_anchors.sh "${jobs[@]}" --num-anchors "$num_anchors" --relevance "$gmm_relevance" --top-c "$top_c" \
      --whiten "$whiten_anchors" "$features_dir/$anchor_role" "$features_dir/background" "$ubm_dir" "$extractor_dir"
  done
  while each anchors; do
    steps/make_anchor_vectors.sh "${jobs[@]}" --top-c "$top_c" "$features_dir" "$ubm_dir" "$extractor_dir"
  done
  while each metrics; do steps/score_sets.sh "${jobs[@]}" --scores "$scores" data exp; done
fi

if in_stage 4 "Vectors"; then
  while must_train vectors && each extractor_training; do
    $training_step "${jobs[@]}" "$features_dir/train" "$ubm_dir" "$extractor_dir"
  done
  while each vectors; do
    steps/make_vectors.sh "${jobs[@]}" --gender "$gender" exp "$stream" "$extractor_dir" \
      $(sets_of "$features_dir" vectors)
  done
fi

if in_stage 5 "Projections"; then
  while must_train projections && each simulation; do
    steps/simulate_conditions.sh "${jobs[@]}" --gender "$gender" exp "$stream" data/train "$projection_dir"
  done
  while must_train projections && each projection; do
    steps/train_projection.sh "${jobs[@]}" --gender "$gender" exp "$stream" "$projection_dir"
  done
fi

if in_stage 6 "Back ends: cohorts, and the classical and anti-models of the enrolled speakers"; then
  while must_train backends && each backend; do
    steps/train_backend.sh "${jobs[@]}" --gender "$gender" exp "$stream" "$backend_dir"
  done
  while each backend; do
    steps/enroll.sh "${jobs[@]}" --gender "$gender" exp "$stream" "$part/sets" "$extractor_dir" "$backend_dir"
  done
fi

if in_stage 7 "Normalise, calibrate, fuse, and convert to compound LLRs"; then
  while must_train calibration && each calibration; do
    steps/calibrate.sh "${jobs[@]}" --gender "$gender" exp "$part/calibration"
  done
  while each extractor_training; do
    log "WARNING: $extractor_dir has heard the folds' speakers; with little data, its calibration is poor"
  done
  steps/score_sets.sh "${jobs[@]}" data exp
fi

if in_stage 8 "Results"; then
  steps/report.sh "${jobs[@]}" data exp > /dev/null  # The tables are in exp/results, and the main one comes last.
  if declare -F report_extras > /dev/null; then report_extras > /dev/null; fi
  steps/export_system.sh "${jobs[@]}" data exp
fi
