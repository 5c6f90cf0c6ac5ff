_target_: troubled.Crashing
k: 1
search:
  k: [1, 3]
