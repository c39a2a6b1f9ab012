"""From samples to features. Takes and returns arrays; opens no files."""
