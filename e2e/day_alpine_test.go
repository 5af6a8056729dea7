package e2e

import (
	"os"
	"testing"

	"gotest.tools/v3/assert"
)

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
