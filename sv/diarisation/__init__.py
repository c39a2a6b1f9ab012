"""Who speaks when: windows of speech are embedded and clustered, and then each frame is given to a voice."""
