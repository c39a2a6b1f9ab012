"""GMMs, anchors, supervectors, NAP and SVMs. Takes and returns arrays; opens no files."""
