# The code that each step runs, as hashes.
# Written by tubergrade, which replaces any edit. Commit it.
ingest: "b3d405cb601a9d4a"
convert: "4cde83113b7e7138"
matte: "958c18880a14ee66"
split: "2e31b755f9bb45a3"
augment: "ea37321b0d014488"
audit: "47af630e3ca5e938"
train_detector:
  small: "514ae8bf4c730cb4"
export_detector: "7cf89d46346f44ad"
evaluate_detector: "da711377c1a8a733"
train_segmenter:
  small: "f0c4f00a4d38a347"
export_segmenter: "3c47a47b2574ce08"
evaluate_segmenter: "dad80fc4b7d4f8f6"
compare: "d743cb6b803ecfad"
study: {}
