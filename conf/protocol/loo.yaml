_target_: sweep.core.protocols.loo
about:
  title: A fold for each image
