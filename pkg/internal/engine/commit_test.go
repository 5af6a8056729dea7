package engine

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

func TestWhichChangesOfAContainerAreWorthAnImage(t *testing.T) {
	mounts := []string{"/workspaces/app", "/home/sandbox"}
	for paths, want := range map[string]bool{
		"/workspaces /workspaces/app /home /home/sandbox /etc /etc/passwd /tmp /tmp/a": false,
		"/usr /usr/sbin /usr/sbin/docker-init":                                         false,
		"/usr /usr/local /usr/local/bundle /tmp /tmp/a":                                true,
	} {
		assert.Check(t, hasLastingChange(strings.Fields(paths), mounts) == want, paths)
	}
}
