"""Grade a running line from a video, a camera or a stream."""
