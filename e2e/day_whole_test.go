package e2e

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

// shopAgent adds a product that is named for its branch, and makes the API shout.
const shopAgent = `
echo "insert into products values ('$FEATURE_NAME') on conflict do nothing;" >api/migrations/002-new.sql
node api/migrate.js
sed -i 's/select name/select upper(name)/; s/is listening/shouts/' api/server.js
sed -i 's/<h1>Products/<h1>Wares/' web/index.html
echo 'module.exports = "added"' >api/node_modules/extra.js
sandbox restart api
sandbox logs api | grep 'The API shouts'
sandbox exec api node -p 'require("extra")' | grep added
env -u DB_HOST node --test api/*.test.js
until curl -fsS localhost:3000 | grep Wares; do sleep 0.2; done
git add -A; git commit -qm "Sell $FEATURE_NAME"; finish`

// listedProducts matches a page whose request to the API was answered.
var listedProducts = regexp.MustCompile(`id="products">\w`)

// page returns a sandbox's front page as headless Chromium shows it.
func (u user) page(branch string) string {
	u.t.Helper()
	port := u.publishedPort(branch, "web")
	eventually(u.t, "the page is served", func() bool { return get(port) != "" })
	for reloads := 5; ; reloads-- {
		page, networkChanged := u.browse(port)
		if listedProducts.MatchString(page) {
			return page
		}
		if !networkChanged || reloads == 0 {
			u.t.Fatalf("the page lists no products:\n%s\n%s", page, u.must("logs", branch, "--no-follow"))
		}
	}
}

// browse also reports whether Chromium dropped a request with ERR_NETWORK_CHANGED. It does that,
// even for localhost, when an interface comes or goes, as with each container of the other tests.
func (u user) browse(port int) (page string, networkChanged bool) {
	u.t.Helper()
	netLog := filepath.Join(u.home, "net-log.json")
	args := append(u.chromium(), "--log-net-log="+netLog, "--virtual-time-budget=10000", "--dump-dom", fmt.Sprint("http://localhost:", port))
	result := u.try(args...)
	events, err := os.ReadFile(netLog)
	assert.NilError(u.t, err, result.Combined())
	return result.Stdout(), regexp.MustCompile(`"net_error":-21\b`).Match(events)
}

func testAWholeDay(t *testing.T, h hosted) {
	h.user = h.with("NODE_IMAGE="+nodeImage(), "POSTGRES_IMAGE="+cmp.Or(os.Getenv("SANDBOX_POSTGRES_IMAGE"), "postgres:17.7-bookworm"))
	assert.NilError(t, os.Remove(h.path("README.md")))
	assert.NilError(t, os.CopyFS(h.dir, os.DirFS("../examples/shop")))
	h.commitFiles(nil)
	h.agentScript(shopAgent, fmt.Sprintf("forge: {type: gitea, url: %q}", h.gate.url), "workspace: {service: api}")
	h.git("push")
	branches := []string{"kettles", "mugs"}
	for _, branch := range branches {
		h.start(branch)
	}
	assertContains(t, h.page("kettles"), ">Teapot<")

	for _, branch := range branches {
		h.runAgent(branch, 0, "complete", "--timeout", "4m")
	}
	moved := h.commit("NEWS", "Main moves on")
	h.git("push")
	for _, branch := range branches {
		page := h.page(branch)
		assertContains(t, page, "Wares", "TEAPOT", strings.ToUpper(branch))
		assert.Equal(t, strings.Contains(page, "KETTLES") && strings.Contains(page, "MUGS"), false, page)

		h.sh(branch, "git fetch -q; git rebase origin/main")
		assert.Equal(t, h.git("rev-parse", branch+"^"), moved)
		diff := h.must("diff", branch, "--stat")
		assertContains(t, diff, "api/server.js", "3 files changed")
		assertContains(t, h.must("publish", branch), "/pulls/")

		project := h.inspect(branch).Project
		h.must("clean", branch, "--worktree", "--images")
		h.assertRemoved(project)
	}
	assert.Equal(t, len(fetch[[]pullRequest](h, "/pulls")), 2)
}
