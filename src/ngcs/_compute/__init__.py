"""What the numerical code stands on: arrays, vector instructions, threads and memory."""
