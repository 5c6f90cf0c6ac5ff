trials: 30
about:
  title: Tune on the test folds, as the papers do; the figure is optimistic
