"""Random streams, blocks of pairs, threads and recording."""
