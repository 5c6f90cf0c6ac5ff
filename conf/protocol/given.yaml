_target_: sweep.core.protocols.given
about:
  title: The gallery and probes that the dataset's CSV file names
