# packaging/build sets the variables.
name: gridbroker
version: ${VERSION}
version_schema: none
arch: ${ARCH}
section: science
maintainer: The gridbroker project
license: Apache-2.0
description: |
  Run many tasks across clusters, within a budget and by a deadline
  It prices sites, predicts runtimes, plans for cost and time, and runs the work on OAR, Slurm and plain machines.
suggests: [openssh-client, mariadb-server]
umask: 0o022
contents:
  - {src: "${PROGRAM}", dst: /usr/bin/gridbroker, expand: true, file_info: {mode: 0o755}}
  - {src: "${GENERATED}/man/*", dst: /usr/share/man/man1/, expand: true}
  - {src: "${GENERATED}/bash", dst: /usr/share/bash-completion/completions/gridbroker, expand: true}
  - {src: "${GENERATED}/zsh", dst: /usr/share/zsh/vendor-completions/_gridbroker, expand: true}
  - {src: "${GENERATED}/fish", dst: /usr/share/fish/vendor_completions.d/gridbroker.fish, expand: true}
  - {src: packaging/gridbroker.service, dst: /lib/systemd/system/gridbroker.service}
  - {src: packaging/gridbroker-agent.service, dst: /usr/lib/systemd/user/gridbroker-agent.service}
  - {src: packaging/sysusers.conf, dst: /usr/lib/sysusers.d/gridbroker.conf}
  - {src: packaging/broker.yaml, dst: /etc/gridbroker/broker.yaml, type: config|noreplace}
  - {src: configs/examples, dst: /usr/share/gridbroker/examples, type: tree}
  - {src: configs/experiments, dst: /usr/share/gridbroker/experiments, type: tree}
  - {src: configs/grids, dst: /usr/share/gridbroker/grids, type: tree}
  - {src: configs/schemas, dst: /usr/share/gridbroker/schemas, type: tree}
  - {src: configs/sites, dst: /usr/share/gridbroker/sites, type: tree}
  - {src: configs/snakemake, dst: /usr/share/gridbroker/snakemake, type: tree}
  - {src: CHANGELOG.md, dst: /usr/share/doc/gridbroker/CHANGELOG.md}
  - {src: docs, dst: /usr/share/doc/gridbroker/manual, type: tree}
  - {src: LICENSE, dst: /usr/share/doc/gridbroker/copyright}
scripts:
  postinstall: packaging/postinstall
  preremove: packaging/preremove
