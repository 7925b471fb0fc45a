"""The exported detector and segmenter, and their runtime. None of it needs torch."""
