version: 2
project_name: docker-sandbox

before:
  hooks:
    - e2e/env/cross.sh
    - e2e/env/notices.sh

builds:
  - main: ./cmd/docker-sandbox
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath, -modfile=bin/cross.mod]
    ldflags: ["-s -w -X github.com/docker-sandbox/docker-sandbox/pkg/internal/about.Version=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - { goos: windows, formats: [zip] }
    files:
      - LICENSE
      - README.md
      - docs/*
      - { src: bin/NOTICES, strip_parent: true }

nfpms:
  - formats: [deb]
    maintainer: The docker-sandbox maintainers
    description: Docker CLI plugin that gives a git branch its own worktree, stack and coding agent
    license: Apache-2.0
    section: devel
    dependencies: ["git (>= 1:2.38)"]
    contents:
      - { src: /usr/bin/docker-sandbox, dst: /usr/libexec/docker/cli-plugins/docker-sandbox, type: symlink }
      - { src: LICENSE, dst: /usr/share/doc/docker-sandbox/copyright }
      - { src: bin/NOTICES, dst: /usr/share/doc/docker-sandbox/NOTICES }

# The worker image of `run --swarm`. WORKER_REPOSITORY is its name without a tag; without one, pass --skip=docker.
dockers:
  - &worker
    goarch: amd64
    dockerfile: cmd/docker-sandbox/Dockerfile
    use: buildx
    image_templates: ["{{ .Env.WORKER_REPOSITORY }}:{{ .Version }}-amd64"]
    build_flag_templates: [--platform=linux/amd64, --provenance=false]
  - <<: *worker
    goarch: arm64
    image_templates: ["{{ .Env.WORKER_REPOSITORY }}:{{ .Version }}-arm64"]
    build_flag_templates: [--platform=linux/arm64, --provenance=false]

docker_manifests:
  - name_template: "{{ .Env.WORKER_REPOSITORY }}:{{ .Version }}"
    image_templates:
      - "{{ .Env.WORKER_REPOSITORY }}:{{ .Version }}-amd64"
      - "{{ .Env.WORKER_REPOSITORY }}:{{ .Version }}-arm64"

checksum:
  name_template: checksums.txt

release:
  draft: true
