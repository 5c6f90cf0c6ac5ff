trials: 30
inner: null  # splits of each fold's training images; null is three, or one for a network
about:
  title: Tune on each fold's training images alone
