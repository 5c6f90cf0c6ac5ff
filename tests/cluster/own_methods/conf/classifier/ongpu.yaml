_target_: troubled.OnGPU
k: 1
search:
  k: [1, 3]
