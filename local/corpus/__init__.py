"""What the recipes know about their corpora."""
