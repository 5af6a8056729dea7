package e2e

import (
	"testing"

	"gotest.tools/v3/assert"
)

// devDockerfile has a user whose tools are in a closed home folder, and on the PATH only by their .bashrc.
const devDockerfile = `ARG BASE
FROM ${BASE}
RUN echo 'dev:x:1500:1500::/home/dev:/bin/bash' >>/etc/passwd && mkdir -p /home/dev/.tools /opt/global && \
    printf '#!/bin/sh\nexec node --test "$@"\n' >/home/dev/.tools/run-tests && chmod 755 /home/dev/.tools/* && \
    echo 'export PATH=$HOME/.tools:$PATH' >/home/dev/.bashrc && echo '. ~/.bashrc' >/home/dev/.profile && \
    chown -R 1500:1500 /home/dev /opt/global && chmod 700 /home/dev
`

const devTest = `require('node:test')('the database is on localhost', async () => {
  require('node:assert').equal(await (await fetch(process.env.DB_URL)).text(), 'rows');
});`

func TestADevContainerOfAComposeStackRunsItsTests(t *testing.T) {
	t.Parallel()
	r := newProject(t, map[string]string{
		".devcontainer/Dockerfile": devDockerfile, "app.test.js": devTest,
		".devcontainer/compose.yaml": idleAnchor + `
services:
  app:
    build: {context: ., args: {BASE: "${IDLE_IMAGE}"}}
    command: sleep infinity
    stop_signal: SIGKILL
    volumes: ["../..:/workspaces:cached"]
    network_mode: service:db
  db:
    <<: *idle
    command: [node, -e, "require('http').createServer((_, r) => r.end('rows')).listen(5000)"]
    healthcheck: {test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/5000"], interval: 1s, retries: 120}`,
		".devcontainer/devcontainer.json": `{
	// As the usual templates have it.
	"dockerComposeFile": "compose.yaml", "service": "app", "remoteUser": "dev",
	"workspaceFolder": "/workspaces/${localWorkspaceFolderBasename}",
	"containerEnv": {"DB_URL": "http://localhost:5000", "TOKEN": "${localEnv:GITHUB_TOKEN}"},
	"remoteEnv": {"PATH": "${containerEnv:PATH}:/opt/global"},
	"forwardPorts": [3000],
	"features": {"ghcr.io/devcontainers/features/github-cli:1": {}},
	"mounts": ["source=${localEnv:HOME},target=/host,type=bind,readonly"],
	"initializeCommand": "touch ${localWorkspaceFolder}/ran-on-host",
	"onCreateCommand": {"tool": "cp /bin/echo /opt/global/say", "count": ["sh", "-c", "echo created >>~/events"]},
	"postStartCommand": "echo started >>~/events; node -e \"require('http').createServer((_, r) => r.end('app')).listen(3000, '127.0.0.1')\" &",
}`,
	}).with("IDLE_IMAGE="+nodeImage(), "GITHUB_TOKEN=private")
	r.agentScript(`run-tests app.test.js; commit "$(say Tested in $PWD)"; finish`)

	assertContains(t, r.start("topic").Stderr(), "features (github-cli)", "initializeCommand", "`env: [GITHUB_TOKEN]`", "`share: [workspace]`")
	assert.Assert(t, !r.exists("ran-on-host") && !r.worktree("topic").exists("ran-on-host"))
	assert.Equal(t, r.sh("topic", `test ! -e /host; echo "$TOKEN"$(ls /workspaces) $(curl -fsS db:5000)`), "app rows")
	if r.run("id", "-u") != "0" {
		assert.Equal(t, r.sh("topic", "id -un"), "dev")
	}
	eventually(t, "the app answers on the host", func() bool { return get(r.publishedPort("topic", "workspace")) == "app" })
	r.runAgent("topic", 0, "complete")
	assert.Equal(t, r.lastSubject("topic"), "Tested in /workspaces/app")

	r.must("stop", "topic")
	r.start("topic")
	assert.Equal(t, r.sh("topic", "say $(cat ~/events)"), "created started started")
	r.must("clean", "topic", "--images")
}
