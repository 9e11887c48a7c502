"""What every other part rests on: frames, errors, options, threads, memory and stages."""
