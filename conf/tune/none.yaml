about:
  title: Use the configured values
