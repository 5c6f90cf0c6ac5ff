_target_: sklearn.linear_model.LogisticRegression
max_iter: 500
search:
  C: {low: 0.01, high: 100.0, log: true}
about:
  title: Logistic regression
