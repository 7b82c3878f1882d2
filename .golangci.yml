version: "2"

run:
  tests: true
  allow-parallel-runners: true

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - nolintlint
    - rowserrcheck
    - unconvert
    - wastedassign
  exclusions:
    presets: [std-error-handling]
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    # A package imports only from the layers below its own, and from its own sub-packages.
    # Tests may reach further for their inputs.
    depguard:
      rules:
        layer-1:
          files: ["**/internal/volume/**", "**/internal/corpus/**", "**/internal/parallel/**", "**/internal/preset/**", "!$test"]
          list-mode: lax
          deny: &others
            - { pkg: voxroom/, desc: "import only from lower layers" }
        layer-2:
          files: ["**/internal/analysis/**", "**/internal/structure/**", "**/config/*.go", "!$test"]
          list-mode: lax
          allow: [voxroom/internal/preset, voxroom/internal/volume, voxroom/internal/parallel]
          deny: *others
        layer-3-nn:
          files: ["**/internal/nn/**", "!$test"]
          list-mode: lax
          allow: [voxroom/config, voxroom/internal/analysis, voxroom/internal/nn, voxroom/internal/volume, voxroom/internal/parallel]
          deny: *others
        layer-3-explore:
          files: ["**/internal/explore/**", "!$test"]
          list-mode: lax
          allow: [voxroom/config, voxroom/internal/analysis, voxroom/internal/preset, voxroom/internal/explore, voxroom/internal/structure, voxroom/internal/volume, voxroom/internal/parallel]
          deny: *others
        layer-3-api:
          files: ["**/internal/api/**", "!$test"]
          list-mode: lax
          allow: [voxroom/config, voxroom/internal/analysis, voxroom/internal/api, voxroom/internal/structure, voxroom/internal/volume, voxroom/internal/parallel]
          deny: *others
        layer-4-ingest:
          files: ["${config-path}/ingest/**", "!$test"]
          list-mode: lax
          allow: [voxroom/config, voxroom/ingest, voxroom/internal/volume, voxroom/internal/parallel]
          deny: *others
        layer-4-classifier:
          files: ["${config-path}/classifier/**", "!**/classifier/train/**", "!$test"] # the trainer is a program of its own
          list-mode: lax
          allow: [voxroom/classifier, voxroom/config, voxroom/internal/nn, voxroom/internal/volume, voxroom/internal/parallel]
          deny: *others
        layer-4-pipeline:
          files: ["${config-path}/pipeline/**", "!$test"]
          list-mode: lax
          allow: [voxroom/config, voxroom/internal/analysis, voxroom/internal/nn, voxroom/internal/structure, voxroom/internal/volume, voxroom/pipeline, voxroom/internal/parallel]
          deny: *others
        layer-5-export: # the viewer links it, so of ingest it may have only the NIfTI writer
          files: ["**/internal/export/**", "**/internal/outbox/**", "!$test"]
          list-mode: lax
          allow: [voxroom/config, voxroom/ingest/nifti, voxroom/internal/analysis, voxroom/internal/api, voxroom/internal/explore, voxroom/internal/structure, voxroom/internal/volume]
          deny: *others
        layer-5:
          files: ["**/internal/job/**", "!$test"]
          deny:
            - { pkg: voxroom/daemon, desc: "import only from lower layers" }
            - { pkg: voxroom/viewer, desc: "import only from lower layers" }
            - { pkg: voxroom/internal/cli, desc: "import only from lower layers" }
        layer-6-daemon:
          files: ["${config-path}/daemon/**", "!$test"]
          deny:
            - { pkg: voxroom/viewer, desc: "import only from lower layers" }
            - { pkg: voxroom/internal/cli, desc: "import only from lower layers" }
            - { pkg: voxroom/internal/nn/cuda, desc: "only voxroom-cuda touches CUDA" }
        layer-6-viewer:
          files: ["${config-path}/viewer/**", "!$test"]
          deny:
            - { pkg: voxroom/daemon, desc: "the viewer reaches the daemon through the socket" }
            - { pkg: voxroom/ingest, desc: "the viewer reads no scan itself" }
            - { pkg: voxroom/internal/job, desc: "the viewer reaches jobs through the socket" }
            - { pkg: voxroom/internal/cli, desc: "import only from lower layers" }
