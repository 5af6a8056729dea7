// Package giteatest starts a real Gitea on loopback for a test.
//
// It is no part of the module's API, and may change in any release. It is outside
// an internal folder only because the tests of e2e and of pkg/internal/forge/gitea both
// import it, and Go would allow that only for one at the module's root.
package giteatest

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/poll"
)

// programVariable holds the path of the gitea program. `make unit` and `make e2e` set it.
const programVariable = "E2E_GITEA"

// PageSize is the most items that the server puts on a page. It is small, so that tests meet paging.
const PageSize = 3

const settings = `RUN_MODE = prod
WORK_PATH = %[1]s
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[2]d
ROOT_URL = http://127.0.0.1:%[2]d/
DISABLE_SSH = true
OFFLINE_MODE = true
LFS_START_SERVER = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[oauth2]
ENABLED = false
[api]
MAX_RESPONSE_ITEMS = %[3]d
[cron.update_checker]
ENABLED = false
[queue]
TYPE = channel
[indexer]
ISSUE_INDEXER_TYPE = db
[log]
LEVEL = Warn
`

// Server is a running Gitea.
type Server struct {
	URL   string // without a final slash
	admin User
}

// Start runs a Gitea until the test ends. That takes seconds, so share one among subtests.
// moreSettings are lines for its app.ini.
func Start(t testing.TB, moreSettings ...string) *Server {
	t.Helper()
	program := os.Getenv(programVariable)
	assert.Assert(t, program != "", "%s is not set; run the tests with make, or set it to the path of gitea", programVariable)
	dir, port := t.TempDir(), freePort(t)
	config := filepath.Join(dir, "app.ini")
	content := fmt.Sprintf(settings, dir, port, PageSize) + strings.Join(moreSettings, "\n")
	assert.NilError(t, os.WriteFile(config, []byte(content), 0o600))
	log, err := os.Create(filepath.Join(dir, "output"))
	assert.NilError(t, err)
	command := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), program, append([]string{"--config", config, "--work-path", dir}, args...)...)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "USER=gitea"}
		return cmd
	}

	web := command("web")
	web.Stdout, web.Stderr = log, log
	assert.NilError(t, web.Start())
	t.Cleanup(func() {
		_ = web.Wait() // the test's context has killed it
		_ = log.Close()
	})
	server := &Server{URL: fmt.Sprintf("http://127.0.0.1:%d", port)}
	poll.WaitOn(t, func(poll.LogT) poll.Result {
		reply, err := http.Get(server.URL + "/api/v1/version")
		if err != nil {
			output, _ := os.ReadFile(log.Name())
			return poll.Continue("gitea does not answer: %v\n%s", err, output)
		}
		_ = reply.Body.Close()
		return poll.Success()
	}, poll.WithTimeout(2*time.Minute))

	output, err := command("admin", "user", "create", "--admin", "--username", "root", "--password", Password,
		"--email", "root@example.com", "--must-change-password=false").CombinedOutput()
	assert.NilError(t, err, string(output))
	server.admin = server.login(t, "root")
	return server
}

func freePort(t testing.TB) int {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	assert.NilError(t, err)
	port := listener.Addr().(*net.TCPAddr).Port
	assert.NilError(t, listener.Close())
	return port
}
