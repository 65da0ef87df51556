"""What we refuse to read. Each limit lies well above real use."""

MIN_RATE_HZ = 8_000
MAX_RATE_HZ = 384_000
MAX_CHANNELS = 32
MAX_PEAK = 100.0  # floating-point samples may pass full scale, but not by 40 dB
MAX_FILE_HOURS = 12
MAX_TRAINING_HOURS = 2  # of each speaker; a larger corpus is thinned, not refused
MAX_FILES = 500_000  # of any kind, under one folder
MAX_TEXT_FILE_BYTES = 256 << 20  # a list of transcripts, a TextGrid or a lexicon
MAX_TRANSCRIPT_CHARACTERS = 1_000_000  # about 18 hours of speech
MAX_WORD_CHARACTERS = 500

TOO_LONG = f"is longer than {MAX_FILE_HOURS} hours; split it"
