"""Who speaks when: windows of speech are embedded and clustered, and then each frame is given to a voice."""

SHORT_SECONDS = 10  # Unless diarisation is asked for, less speech than this is taken for one voice.
