_target_: troubled.Greedy
k: 1
search:
  k: [1, 3]
