//go:build long

package e2e

import (
	"cmp"
	"os"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

// withBrowserPackages returns a user whose default workspace has Node, and whose apt can install Chromium.
func (u user) withBrowserPackages() user {
	u.t.Helper()
	if !isStandIn(nodeImage()) {
		return u
	}
	debian := cmp.Or(os.Getenv("SANDBOX_BROWSER_IMAGE"), debianImage())
	return u.with("SANDBOX_NODE_IMAGE=" + u.imageOf("FROM "+debian+"\nCOPY --from="+nodeImage()+` /opt/node /opt/node
ENV PATH=/opt/node/bin:$PATH`))
}

// browserSetup leaves a browser where Playwright's installer would, readable only by root.
const browserSetup = `workspace:
  packages: [jq, chromium]
  setup: |
    umask 077 # as playwright install may
    mkdir -p "$PLAYWRIGHT_BROWSERS_PATH"
    printf '#!/bin/sh\nexec chromium "$@"\n' >"$PLAYWRIGHT_BROWSERS_PATH/chrome"
    chmod u+x "$PLAYWRIGHT_BROWSERS_PATH/chrome"
    umask 022
    echo "$(id -u)" '${kept} %{as} "text"' >/opt/note
`

// renderPage prints what a page's script has written.
const renderPage = `echo '<script>document.write(6 * 7 + " rendered")</script>' >/tmp/page.html
"$PLAYWRIGHT_BROWSERS_PATH/chrome" --headless --dump-dom file:///tmp/page.html 2>/dev/null | grep -o '42 rendered'`

func TestABrowserRunsInTheWorkspaceAndForTheAgent(t *testing.T) {
	t.Parallel()
	u, _ := asUnknownUser(newUser(t))
	r := u.install().initRepo("app").withBrowserPackages()
	r.agentScript("seen=$("+renderPage+`); commit "$seen $(df -k /dev/shm | grep -o 1048576 | head -1)"; finish`, browserSetup)
	r.start("topic")

	assert.Equal(t, r.sh("topic", "cat /opt/note"), `0 ${kept} %{as} "text"`)
	assert.Equal(t, r.sh("topic", renderPage), "42 rendered")
	r.runAgent("topic", 0, "complete")
	assert.Equal(t, r.lastSubject("topic"), "42 rendered 1048576")

	workspace := r.container("topic", "workspace")
	r.start("topic")
	assert.Equal(t, r.container("topic", "workspace"), workspace)
	assert.Check(t, !strings.Contains(r.start("other").Stderr(), "Building"))
}

func TestChangedPackagesApplyAndFailuresNameTheirCause(t *testing.T) {
	t.Parallel()
	r := newRepo(t).withBrowserPackages()
	r.start("topic")
	const hasJQ = "command -v jq >/dev/null && echo yes || echo no"

	r.configure("workspace: {packages: [jq, lib.*q]}")
	assertFails(t, r.sandbox("start", "topic", "-d"), 1, "is not a package's name")
	r.configure("workspace: {packages: [jq, libj.1]}") // which apt could take for a pattern
	assertFails(t, r.sandbox("start", "topic", "-d"), 1, `cannot install "libj.1"`, "workspace.packages in sandbox.yaml")
	r.configure("workspace: {packages: [jq], setup: 'jq --version; exit 7'}")
	assertFails(t, r.sandbox("start", "topic", "-d"), 1, "workspace.setup failed with exit code 7", "jq --version; exit 7")
	assert.Equal(t, r.sh("topic", hasJQ), "no")

	r.configure("workspace: {packages: [jq]}")
	assertContains(t, r.sandbox("restart", "topic", "workspace").Stderr(), "which only `docker sandbox start -d topic` applies")
	r.start("topic")
	assert.Equal(t, r.sh("topic", hasJQ), "yes")

	// The branch's own set-up runs as root, so it needs the user's word.
	r.worktree("topic").configure("workspace: {setup: touch /opt/from-branch}")
	assertContains(t, r.start("topic").Stderr(), "--branch-definition")
	assert.Equal(t, r.sh("topic", "ls /opt | grep -c from-branch || true"), "0")
	r.start("topic", "--branch-definition")
	assert.Equal(t, r.sh("topic", "ls /opt/from-branch; "+hasJQ), "/opt/from-branch\nno")
}

func TestEveryKindOfWorkspaceGetsItsToolsAndCertificates(t *testing.T) {
	t.Parallel()
	const tools = "packages: [git], setup: 'git --version >/opt/set-up'"
	for name, files := range map[string]map[string]string{
		"an image": {"sandbox.yaml": "workspace: {image: " + debianImage() + ", " + tools + "}"},
		"a service on Alpine": {
			"compose.yaml": `services: {app: {image: "${ALPINE}", command: [tail, -f, /dev/null], stop_signal: SIGKILL}}`,
			"sandbox.yaml": "workspace: {service: app, " + tools + "}",
		},
		"a template of the user's": {
			"sandbox/compose.yaml": `services: {workspace: {build: ., volumes: ["${WORKTREE_PATH}:/workspace"]}}`,
			"sandbox/Dockerfile":   "FROM " + debianImage() + "\nUSER nobody\n",
			"sandbox.yaml":         "template: ./sandbox\nworkspace: {" + tools + "}",
		},
		"a dev container": {
			".devcontainer/devcontainer.json": `{"image": "` + debianImage() + `", "postCreateCommand": "cp /opt/set-up /usr/seen"}`,
			"sandbox.yaml":                    "workspace: {" + tools + "}",
		},
	} {
		t.Run(name, func(t *testing.T) {
			n := newCompanyNetwork(t, "")
			r := newUser(t).install().trusting(n).withAlpine().initRepo("app")
			r.commitFiles(files)
			r.start("topic")

			assertContains(t, r.sh("topic", "cat /opt/set-up"), "git version")
			lines := strings.Split(r.read("../company ca.pem"), "\r\n")
			assertContains(t, r.sh("topic", `cat "$SSL_CERT_FILE"`), lines[len(lines)-2])
		})
	}
}
