"""A trained system: streams, each an extractor with a back end, then calibration, fusion and the compound LLR."""
