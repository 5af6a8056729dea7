package compat

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/fs"
	"gotest.tools/v3/icmd"
)

// deliberateChanges are pairs of a text that a release generated and the text that has taken its place on purpose.
// Give each its reason. A change to a service makes the next start replace that service's containers.
var deliberateChanges = []string{
	// The repl's image lets nREPL stop a busy evaluation, and git use a worktree that seems to be root's.
	"docker-sandbox/repl:e2e303004299", "docker-sandbox/repl:d85004947150",
}

// upgraded is a user with today's plugin and the sandboxes that a release has left.
type upgraded struct {
	user     user
	manifest manifest
	files    map[string]string // the fixture's, as they would be on this machine
}

func upgradeFrom(t *testing.T, dir string) upgraded {
	t.Helper()
	files := readTree(t, dir)
	var release manifest
	assert.NilError(t, json.Unmarshal([]byte(files["release.json"]), &release))
	engine := newStubEngine(t, release, states(t, files))
	plugin, err := os.Executable()
	assert.NilError(t, err)
	u := newUser(t, plugin, engine)
	files = move(t, files, append(neutral.replacements(u.machine), deliberateChanges...))

	for name, content := range files {
		if repo, found := strings.CutSuffix(name, "/history"); found {
			u.git(".", "init", repo)
			history := icmd.WithStdin(strings.NewReader(content))
			icmd.RunCmd(u.command(repo, "git", "fast-import"), history).Assert(t, icmd.Success)
			u.git(repo, "reset", "--hard")
		}
	}
	for dir, state := range states(t, files) {
		if state.Worktree != "." {
			u.git(repoOf(dir), "worktree", "add", state.Worktree, state.Branch)
		}
	}
	for name, content := range files {
		if place := placeOf(name); place != "" {
			u.write(place, onOneLine(content))
		}
	}
	return upgraded{user: u, manifest: release, files: files}
}

func repoOf(name string) string { return strings.Split(name, "/")[0] }

// onOneLine takes the layout out of JSON, so that it shows when the plugin has written a file again.
func onOneLine(content string) string {
	var compact bytes.Buffer
	if json.Compact(&compact, []byte(content)) != nil {
		return content
	}
	return compact.String()
}

// assertRewrittenWhole checks that the plugin has written one of the fixture's files again, and lost nothing of it.
func (u upgraded) assertRewrittenWhole(t *testing.T, name string) {
	t.Helper()
	place := placeOf(name)
	assert.Check(t, u.user.read(place) != onOneLine(u.files[name]), "%s was not written", name)
	assertNothingLost(t, u.files[name], u.user.path(place))
}

// refusedExec is in the error with which a command ends once it has reached a running workspace.
const refusedExec = "the stub engine runs no process"

// newStubEngine returns the address of an engine on which every service of the sandboxes is running.
// It only answers questions.
func newStubEngine(t *testing.T, release manifest, sandboxes map[string]storedState) string {
	const projectLabel, serviceLabel = "com.docker.compose.project", "com.docker.compose.service"
	type port struct{ PublicPort int }
	type container struct {
		ID, State, Status string
		Labels            map[string]string
		Ports             []port
	}
	listContainers := func(filters string) (containers []container) {
		for _, state := range sandboxes {
			if strings.Contains(filters, projectLabel) && !strings.Contains(filters, state.Project) {
				continue
			}
			var ports []port
			for _, p := range state.Ports {
				ports = append(ports, port{p.Published})
			}
			for _, service := range state.Services {
				containers = append(containers, container{
					ID: state.Project + "-" + service, State: "running", Status: "Up 1 minute", Ports: ports,
					Labels: map[string]string{projectLabel: state.Project, serviceLabel: service},
				})
			}
		}
		return containers
	}

	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Api-Version", release.APIVersion)
		switch route := strings.TrimPrefix(r.URL.Path, "/v"+release.APIVersion); {
		case route == "/_ping", path.Base(route) == "logs":
		case route == "/info":
			fmt.Fprintf(w, `{"NCPU": %d}`, release.Cores)
		case route == "/networks":
			fmt.Fprint(w, "[]")
		case route == "/containers/json":
			assert.Check(t, json.NewEncoder(w).Encode(listContainers(r.FormValue("filters"))))
		case path.Base(route) == "exec":
			http.Error(w, refusedExec, http.StatusNotImplemented)
		default:
			http.Error(w, "the stub engine has no "+route, http.StatusNotImplemented)
		}
	}))
	// Mount mode needs a local socket, and the path of t.TempDir is too long for one.
	socket := fs.NewDir(t, "engine").Join("engine.sock")
	assert.NilError(t, server.Listener.Close())
	var err error
	server.Listener, err = net.Listen("unix", socket)
	assert.NilError(t, err)
	server.Start()
	t.Cleanup(server.Close)
	return "unix://" + socket
}

// Most of these commands are `config`, which prints the generated project.
func TestCommandsPrintWhatTheReleasePrinted(t *testing.T) {
	t.Parallel()
	eachRelease(t, func(t *testing.T, dir string) {
		u := upgradeFrom(t, dir)
		assert.Assert(t, len(u.manifest.Commands) > 0)
		for _, c := range u.manifest.Commands {
			assert.Check(t, cmp.Equal(u.user.output(c, u.manifest.Images), u.files["output/"+c.Name]), c.Name)
		}
	})
}

// A start goes straight to a running workspace only if it makes the digests `applied` and `guards` that are stored.
// On the way it needs stack.json, shared.json and the digest `approved`, and writes the other files again.
//
// The templates' folder counts as a path of the machine here. After a real upgrade that changes any template, it makes
// `applied` differ once; e2e/upgrade_test.go shows that such a start still replaces no container.
func TestStartFindsTheSandboxesOfTheReleaseUpToDate(t *testing.T) {
	t.Parallel()
	eachRelease(t, func(t *testing.T, dir string) {
		u := upgradeFrom(t, dir)
		started := 0
		for folder, state := range states(t, u.files) {
			repo := repoOf(folder)
			if u.files[repo+"/sandbox/trusted.json"] != "" {
				continue // every start is refused there
			}
			started++
			project := placeOf(folder + "/compose.yaml")
			assert.NilError(t, os.Remove(u.user.path(project)))

			result := u.user.with(u.manifest.Images...).sandbox(repo, "start", state.Branch, "-d")
			assert.Check(t, cmp.Contains(result.Stderr(), refusedExec),
				"%s: the start did not go straight to the workspace; has a digest changed?", folder)
			assert.Check(t, cmp.Equal(u.user.read(project), u.files[folder+"/compose.yaml"]), folder)
			u.assertRewrittenWhole(t, folder+"/state.json")
		}
		assert.Check(t, started > 0)
		u.assertRewrittenWhole(t, "registry.json")
	})
}

func TestDefinitionThatTheReleaseTrustedIsStillTrusted(t *testing.T) {
	t.Parallel()
	eachRelease(t, func(t *testing.T, dir string) {
		u := upgradeFrom(t, dir)
		const record = "edited/sandbox/trusted.json"
		assert.Check(t, cmp.Contains(u.user.sandbox("edited", "sync-out", "main").Stderr(), refusedExec))
		u.assertRewrittenWhole(t, record)

		u.user.sandbox("edited", "config", "main").Assert(t, icmd.Expected{ExitCode: 1, Err: "--branch-definition"})
		u.user.git("edited", "reset", "--hard", "HEAD^")
		u.user.must("edited", "config", "main")
		_, err := os.Stat(u.user.path(placeOf(record)))
		assert.Check(t, os.IsNotExist(err), "the record outlives the change")
	})
}
