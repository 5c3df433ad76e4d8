repo:
  namespace: roost
  api: v2.0
