"""Score normalisation, calibration, fusion and the compound LLR. Opens no files."""
