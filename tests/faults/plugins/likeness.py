def likeness(X, means):
    return X.reshape(len(X), -1) @ means.T
