# The settings that all recipes share, each with the first stage that it affects. A preset in conf/ overrides these
# defaults, and each is an option of run.sh.
# shellcheck shell=bash disable=SC2034

noisy_copies=false  # Add copies of the background and enrolment with generated noise and babble [stage 0]
mfcc_config=conf/mfcc_svm_paper.conf  # FILE: options of extract_features.py [stage 1]
max_skipped=5.0  # Stop if more than this percentage of a set is unusable [stage 1]
gender_dependent=false  # Give each gender its own UBM, NAP and cohorts [stage 2]
postprocess_config=conf/postprocess_svm_paper.conf  # FILE: options of postprocess_feats.py [stage 2]
second_stream=  # FILE: other options of postprocess_feats.py, for a second SVM system to fuse [stage 2]
num_gauss=256  # Gaussians in the UBM, halved while the data is too small [stage 2]
ubm_iters=10  # EM iterations over all frames [stage 2]
gmm_relevance=16.0  # Relevance factor of the baseline's models and the anchors [stage 2]
top_c=10  # Score those on the UBM's best C Gaussians for each frame; 0 uses all [stage 2]
num_anchors=88  # Anchors: the speakers with the most speech [stage 3]
whiten_anchors=false  # Whiten the anchor vectors on the background [stage 3]
relevance=16.0  # Relevance factor of the supervectors [stage 4]
nap_rank=40  # Directions that NAP removes, lowered if the data is too small [stage 5]
svm_c=1.0  # Cost of a margin error [stage 6]
norm=tz  # Score normalisation: z, t, tz or zt [stage 7]
calibrate=true  # If false, the compound LLR takes uncalibrated scores, as in the paper [stage 7]
num_folds=4  # Folds of the background speakers, for calibration and fusion [stage 7]
p_known=0.5  # Prior that an impostor is another enrolled speaker [stage 7]
