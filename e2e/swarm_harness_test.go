//go:build swarm

package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/e2e/giteatest"
)

// The addresses of env/swarm.sh.
const (
	swarmRegistry = "10.77.0.1:5000"
	managerIP     = "10.77.0.2"
)

// swarmAgent takes two rounds, and leaves a file uncommitted after the first. It asks the
// test's rounds before each, which answers with the name of the node. Its environment goes to the log.
const swarmAgent = `round=$(($(git rev-list --count origin/main..HEAD) + 1))
node=$(curl --silent --fail "$ROUNDS/$(git branch --show-current)/$round")
env
if [ "$round" = 1 ]; then echo "from $node" >draft.txt; else git add draft.txt; fi
commit "Round $round on $node"
[ "$round" = 1 ] || finish`

// round is one that an agent is about to work.
type round struct{ branch, number, node string }

// rounds lets a test see and hold the agents' rounds.
type rounds struct {
	mu    sync.Mutex
	begun []round
	// hold returns a channel to wait for, or nil. It is called with the rounds before this one.
	hold func(next round, earlier []round) <-chan struct{}
}

func (r *rounds) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	branch, number, _ := strings.Cut(request.URL.Path[1:], "/")
	next := round{branch: branch, number: number, node: "worker"}
	if strings.HasPrefix(request.RemoteAddr, managerIP+":") {
		next.node = "manager"
	}
	r.mu.Lock()
	var held <-chan struct{}
	if r.hold != nil {
		held = r.hold(next, r.begun)
	}
	r.begun = append(r.begun, next)
	r.mu.Unlock()
	if held != nil {
		select {
		case <-held:
		case <-request.Context().Done():
		}
	}
	fmt.Fprint(w, next.node)
}

func (r *rounds) holdWhen(hold func(next round, earlier []round) <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.hold = hold
}

// on returns the branches that have begun a round on a node.
func (r *rounds) on(node, number string) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return branchesOn(r.begun, node, number)
}

func branchesOn(all []round, node, number string) (branches []string) {
	for _, begun := range all {
		if begun.node == node && begun.number == number && !slices.Contains(branches, begun.branch) {
			branches = append(branches, begun.branch)
		}
	}
	return branches
}

// serveToNodes returns the address of a server that both nodes reach.
func serveToNodes(t testing.TB, handler http.Handler) string {
	listener, err := net.Listen("tcp", "10.77.0.1:0")
	assert.NilError(t, err, "run these tests with `make e2e-swarm`")
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler}}
	server.Start()
	t.Cleanup(func() { _ = server.Config.Close() }) // a killed node never closes its connections
	return server.URL
}

// swarmed is the owner of a repository, with the Swarm's manager as their engine.
type swarmed struct {
	hosted
	forgeURL string
	requests *atomic.Int64 // to the forge's API
	rounds   *rounds
	ready    int // the label
}

func newSwarmed(t testing.TB, issues int, settings ...string) swarmed {
	server := giteatest.Start(t)
	direct, err := url.Parse(server.URL)
	assert.NilError(t, err)
	s, proxy := swarmed{rounds: &rounds{}, requests: &atomic.Int64{}}, httputil.NewSingleHostReverseProxy(direct)
	s.forgeURL = serveToNodes(t, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if strings.HasPrefix(request.URL.Path, "/api/") {
			s.requests.Add(1)
		}
		proxy.ServeHTTP(w, request)
	}))
	s.gitea = gitea{Server: server, owner: server.User(t, "owner")}
	s.repo = "owner/app"
	s.owner.Call(t, "POST", "/user/repos", giteatest.Object{"name": "app", "default_branch": "main"}, nil)
	s.user = s.newMachine(t).initRepo("app")
	t.Cleanup(func() { s.sandbox("stop", "--all", "--swarm") })
	s.agentScript(swarmAgent, slices.Concat([]string{s.forgeKey(), "env: [ROUNDS=" + serveToNodes(t, s.rounds) + "]"}, settings)...)
	s.git("remote", "add", "origin", s.forgeURL+"/owner/app.git")
	s.git("push", "--set-upstream", "origin", "main")
	eventually(t, "Gitea has seen the push", func() bool { return !fetch[struct{ Empty bool }](s.hosted, "").Empty })
	s.ready = s.label("ready")
	for n := range issues {
		s.issue(s.owner, fmt.Sprint("Task ", n+1), "", s.ready)
	}
	return s
}

func (s swarmed) forgeKey() string { return fmt.Sprintf("forge: {type: gitea, url: %q}", s.forgeURL) }

// newMachine returns the owner on a machine that shares no state with any other.
func (s swarmed) newMachine(t testing.TB) user {
	u := newUser(t).install()
	u = u.with("DOCKER_SANDBOX_HOME="+u.path("state"), "GITEA_TOKEN="+s.owner.Token, "SANDBOX_NODE_IMAGE="+swarmRegistry+"/base")
	u.write("state/config.yaml", "swarm: {image: "+swarmRegistry+"/worker}\n")
	u.write(".git-credentials", strings.Replace(s.forgeURL, "://", "://owner:"+s.owner.Token+"@", 1)+"\n")
	u.git("config", "--global", "credential.helper", "store")
	return u
}

// node runs env/swarm-node.sh.
func (s swarmed) node(action, name string) {
	s.t.Helper()
	output, err := exec.Command("env/swarm-node.sh", action, name).CombinedOutput()
	assert.NilError(s.t, err, string(output))
}

// onNode returns the user with a node's own engine.
func (s swarmed) onNode(name string) user {
	return s.with("DOCKER_HOST=unix://" + filepath.Join(os.Getenv("E2E_SWARM_DIR"), name, "run", "docker.sock"))
}

// only has new jobs go to one node, until the returned function is called or the test ends.
func (s swarmed) only(name string) (undo func()) {
	other := map[string]string{"manager": "worker", "worker": "manager"}[name]
	s.run("docker", "node", "update", "--availability", "pause", other)
	undo = func() { s.run("docker", "node", "update", "--availability", "active", other) }
	s.t.Cleanup(undo)
	return undo
}

// await is for waits that include Swarm's own, and other jobs' turns.
func (s swarmed) await(what string, done func() bool) {
	s.t.Helper()
	for limit := time.Now().Add(3 * time.Minute); !done(); time.Sleep(time.Second) {
		if time.Now().After(limit) {
			const show = `for job in $(docker service ls --quiet); do
				docker service ps --no-trunc --format '{{.Name}} {{.Node}} {{.CurrentState}} {{.Error}}' $job
				timeout 2 docker service logs --raw --tail 10 $job
			done 2>&1`
			s.t.Fatalf("gave up waiting until %s\n%s", what, s.try("sh", "-c", show).Stdout())
		}
	}
}

// litter lists what jobs have left on a node, apart from the containers that Swarm keeps for their logs, and caches.
func (s swarmed) litter(name string) string {
	return s.onNode(name).run("sh", "-c", `docker ps --all --format '{{.Names}}' --filter name=^job- --filter name=janitor
		docker volume ls --quiet --filter name=^job-; docker network ls --format '{{.Name}}' --filter name=^job-`)
}

func (s swarmed) assertSwarmIsEmpty() {
	s.t.Helper()
	assert.Equal(s.t, s.run("docker", "service", "ls", "--quiet")+s.run("docker", "secret", "ls", "--quiet"), "")
	s.await("the nodes are clean", func() bool { return s.litter("manager")+s.litter("worker") == "" })
}

// subjects returns those of a branch's own commits on the forge, oldest first.
func (s swarmed) subjects(branch string) string {
	s.git("fetch", "--quiet", "origin")
	return strings.ReplaceAll(s.git("log", "--reverse", "--format=%s", "origin/main..origin/"+branch), "\n", "; ")
}
