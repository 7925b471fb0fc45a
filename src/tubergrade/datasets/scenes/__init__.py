"""What the finder and the classifier train on: cut-out tubers, and scenes that are laid out from them."""
