_target_: troubled.Troubled
trouble: raises
size: 1
search:
  size: [1, 2]
