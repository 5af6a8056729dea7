//go:build long

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

// An engine's default address pools hold about 30 networks.
func TestAdoptedNetworksOutnumberTheAddressPools(t *testing.T) {
	t.Parallel()
	var networks []string
	for i := range 12 {
		networks = append(networks, fmt.Sprintf("n%d: {}", i))
	}
	r, _ := newStackRepo(t, idleAnchor+fmt.Sprintf(
		"services: {app: {<<: *idle, networks: {%[1]s}}}\nnetworks: {%[1]s}\n", strings.Join(networks, ", ")))

	total := 0
	for _, branch := range []string{"one", "two", "three"} {
		r.start(branch)
		total += len(r.resources("network", r.inspect(branch).Project))
	}
	assert.Assert(t, total >= 36, "%d networks", total)
}

func TestAWorkspaceLikeAServiceInCopyMode(t *testing.T) {
	t.Parallel()
	r, _ := newStackRepo(t, idleAnchor+`
services:
  app:
    <<: *idle
    build: {context: vendor/runtime, args: [IDLE_IMAGE]}
    volumes: [".:/app", /app/packages]
    environment: {ROLE: app}
`)
	r.commitFiles(map[string]string{
		".gitignore":                "vendor/\npackages/\n",
		"sandbox.yaml":              "workspace: {service: app, mode: copy}",
		"vendor/runtime/Dockerfile": "ARG IDLE_IMAGE\nFROM $IDLE_IMAGE\nRUN mkdir -p /app/packages && echo baked >/app/packages/first\n",
	})
	r.start("copied")
	assert.Equal(t, r.sh("copied", "echo added >packages/second; echo $ROLE; cat packages/first; git status --porcelain"), "app\nbaked")
	assert.Equal(t, r.shIn("copied", "app", "cat /app/packages/second"), "added")
	r.must("clean", "copied", "--images")
}

// withAlpine sets ${ALPINE} to an image that has BusyBox and runs Node, but has neither git nor bash.
func (u user) withAlpine() user {
	if standIn := os.Getenv("SANDBOX_ALPINE_IMAGE"); standIn != "" {
		return u.with("ALPINE="+standIn, "SANDBOX_ALPINE_NODE_IMAGE="+nodeImage()) // the stand-in has glibc
	}
	return u.with("ALPINE=node:22.22.0-alpine")
}

func TestAnAgentWorksLikeTheAlpineServiceOfADevContainer(t *testing.T) {
	t.Parallel()
	r := newRepo(t).withModelKeys().withAlpine()
	r.commitFiles(map[string]string{
		".devcontainer/devcontainer.json": `{"dockerComposeFile": "stack.yaml", "service": "app"}`,
		".devcontainer/stack.yaml": `services:
  app: {image: "${ALPINE}", command: [tail, -f, /dev/null], stop_signal: SIGKILL, volumes: ["..:/app"]}`,
		"sandbox.yaml": "workspace: {service: app}\n",
	})
	r.start("topic")
	assert.Equal(t, r.runningServices("topic"), "app workspace")
	r.model("topic", shellStep(`sandbox exec app sh -ec 'test ! -e /bin/bash; echo made >/app/made' &&
		test "$USE_BUILTIN_RIPGREP" = 0 && rg made made && git add made && git commit -qm 'Made in the service'`), completeStep())

	r.runAgent("topic", 0, "complete", "--timeout", "90s")
	assert.Equal(t, r.lastSubject("topic"), "Made in the service")
}

func TestAnIgnoredFolderIsTheUsersInCopyMode(t *testing.T) {
	t.Parallel()
	r := newProject(t, map[string]string{
		".gitignore":   "logs/\n",
		"compose.yaml": idleAnchor + `services: {app: {<<: *idle, user: "${HOST_USER}", volumes: [".:/app", "./logs:/logs"]}}`,
	})
	r = r.with("IDLE_IMAGE="+nodeImage(), "HOST_USER="+r.run("id", "-u"))
	r.start("topic", "--mode", "copy")
	assert.Equal(t, r.shIn("topic", "app", "git -C /app branch --show-current >/logs/branch; cat /logs/branch"), "topic")
}
