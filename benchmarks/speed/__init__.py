"""Speed and memory, as ratios from one run. Memory is read from /proc, so this needs Linux."""
