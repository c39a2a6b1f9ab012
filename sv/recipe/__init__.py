"""What the recipes keep in a work directory, and the stage code that reads and writes it."""
