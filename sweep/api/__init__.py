"""What Python programs call: `sweep.run` and `sweep.load_dataset`."""
