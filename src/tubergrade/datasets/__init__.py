"""From folders of labelled photos to split, augmented samples."""
