_target_: troubled.Gated
k: 1
search:
  k: [1, 3]
