# gridbroker sim run configs/experiments/topology-packets.yaml --out packets
# The clusters, networks and jobs of topology.yaml, under EASY at its highest load, with both models of the network.
kind: topology
name: Topology, packet by packet
description: >-
  Does it change the choice of a node selector if messages are simulated as packets that
  wait in queues, and not as flows that share links?
seeds: 20

clusters:
  - {name: like nodes, nodes: 12, cores: 2}
  # The lists are dealt to the nodes in turn, so each size meets each speed once.
  - {name: unlike nodes, nodes: 12, cores: [1, 2, 3], speed: [0.9, 1.3, 0.7, 1.1]}

networks:
  - name: Star
    topology: {kind: star, rate: 125MB/s}
    selectors: [first-fit, best-fit, fastest-first, random, snp, sns, sdm, mdm]
  - name: Torus
    topology: {kind: torus, width: 3, height: 4, rate: 125MB/s}
    selectors: [first-fit, best-fit, fastest-first, random, mc1x1, mc1x1-inc, sdm, mdm]
  - name: Fat tree
    topology: {kind: fat-tree, nodes_per_leaf: 4, roots: 2, uplinks: 4, rate: 125MB/s}
    selectors: [first-fit, best-fit, fastest-first, random, ftscp, ftsc, sdm, mdm]

policies: [easy]

jobs: 500
loads: [0.7]

pattern: all-to-all
compute: 1s
message: 2MiB
hop_delay: 50us

network_model: packets
packet_size: 64KiB
router_delay: 1us
