labels:
  disease: {parents: []}
