repo:
  namespace: nct
