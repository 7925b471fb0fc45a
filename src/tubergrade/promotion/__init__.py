"""Whether a new model may replace the champion, and the card that describes it."""
