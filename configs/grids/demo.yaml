# Three sites that all run their tasks on this machine, so they have one speed.
# They differ in size and in price, which is in credits per core-hour.
sites:
  - name: lyon
    manager: builtin
    clusters:
      - {name: thrift, nodes: 1, cores_per_node: 2, speed: 1.0, price: 1.0}
  - name: nancy
    manager: builtin
    clusters:
      - {name: standard, nodes: 1, cores_per_node: 2, speed: 1.0, price: 2.0}
  - name: rennes
    manager: builtin
    clusters:
      - {name: premium, nodes: 2, cores_per_node: 2, speed: 1.0, price: 4.0}
