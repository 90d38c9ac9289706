"""Playing a recorded attempt back: `window.show` and `video.write_video`."""
