"""What a learning platform calls: lists of lectures, subtitles, and live captions in a frame."""
