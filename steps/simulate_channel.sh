#!/usr/bin/env bash
# Give a training directory mismatched anchors: its own anchors through a simulated telephone channel. The report says so.
#
# Usage: steps/simulate_channel.sh [options] <data-dir>

. "$(dirname "$0")/../utils/step.sh"

steps/add_copies.sh --nj "$nj" --cmd "$cmd" telephone "$1"
echo "mismatched anchors: simulated channel (a 300-3400 Hz band-pass)" >> "$1/../notes"
