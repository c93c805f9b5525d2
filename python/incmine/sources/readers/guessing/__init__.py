"""All that a reader guesses about an input: its layout, its header and its columns' uses."""
