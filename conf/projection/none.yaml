_target_: sweep.Identity
about:
  title: The pixels themselves
