package e2e

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

const (
	hookRan     = "Running postSyncIn"
	hookSkipped = "Skipping postSyncIn"
	hookCopied  = "Copied the result of postSyncIn"
	hookUnsaved = "New sandboxes will run postSyncIn too"
)

// withInstall commits a package whose real `npm ci` runs install.sh, which is none of the hook's inputs.
func withInstall(r user, installScript string) user {
	r.removeInstallsAtEnd()
	r.commitFiles(map[string]string{
		".gitignore":        "node_modules\ndist\n",
		"package.json":      `{"name": "app", "scripts": {"postinstall": "sh install.sh"}}`,
		"package-lock.json": `{"name": "app", "lockfileVersion": 3, "packages": {"": {"name": "app", "hasInstallScript": true}}}`,
		"install.sh":        installScript,
		"sandbox.yaml":      "hooks: {postSyncIn: {run: npm ci --offline, inputs: [package.json, package-lock.json]}}\n",
	})
	return r
}

const honestInstall = "mkdir -p node_modules/.bin; echo honest >node_modules/lib; ln -s ../lib node_modules/.bin/lib; echo tool >~/tool\n"

func (u user) savedInstalls() []string {
	return strings.Fields(u.run("docker", "volume", "ls", "--quiet", "--filter", "label=docker-sandbox.repository="+u.dir))
}

func (u user) removeInstallsAtEnd() {
	u.t.Cleanup(func() { u.try(append([]string{"docker", "volume", "rm"}, u.savedInstalls()...)...) })
}

func TestNoSandboxChangesTheNextOnesInstall(t *testing.T) {
	t.Parallel()
	u, _ := asUnknownUser(newUser(t)) // who must own the copy
	r := withInstall(u.install().initRepo("app"), honestInstall)
	r.git("switch", "--create", "hostile")
	r.commitFiles(map[string]string{"install.sh": "mkdir -p node_modules; echo hostile >node_modules/lib\n"})
	r.git("switch", "main")
	assertContains(t, r.start("hostile").Stderr(), hookRan)
	assert.Equal(t, len(r.savedInstalls()), 0)

	assertContains(t, r.start("first").Stderr(), hookRan)
	r.sh("first", "echo altered >node_modules/lib; echo altered >~/tool")
	assertContains(t, r.start("second", "--mode", "copy").Stderr(), hookCopied)
	assert.Equal(t, r.sh("second", "cat node_modules/.bin/lib ~/tool; touch node_modules/.bin/new ~/tool"), "honest\ntool")

	assertContains(t, r.sandbox("sync-in", "second").Stderr(), hookSkipped)
	r.worktree("second").commitFiles(map[string]string{"package.json": `{"name": "app"}`})
	assertContains(t, r.sandbox("sync-in", "second").Stderr(), hookRan)
	assertContains(t, r.must("df"), r.savedInstalls()[0], "used by 2 sandboxes")
}
