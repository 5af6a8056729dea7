package e2e

import (
	"bufio"
	"fmt"
	"hash/fnv"
	"net"
	"regexp"
	"strconv"
	"strings"
	"time"

	"gotest.tools/v3/assert"
)

var bencodedValue = regexp.MustCompile(`(?s)5:value(\d+):(.*)`)

// hashedPort is a branch's first choice of nREPL port.
func hashedPort(branch string) int {
	hash := fnv.New32a()
	hash.Write([]byte(branch))
	return 17000 + int(hash.Sum32()%1000)
}

func (u user) nreplPort(branch string) int {
	u.t.Helper()
	port, err := strconv.Atoi(u.worktree(branch).read(".nrepl-port"))
	assert.NilError(u.t, err)
	return port
}

func loopback(port int) string { return fmt.Sprintf("127.0.0.1:%d", port) }

// eval evaluates one form as an editor does: from the host, at the port in .nrepl-port.
func (u user) eval(branch, form string) string {
	u.t.Helper()
	conn, err := net.Dial("tcp", loopback(u.nreplPort(branch)))
	assert.NilError(u.t, err)
	defer conn.Close()
	assert.NilError(u.t, conn.SetDeadline(time.Now().Add(time.Minute)))
	_, err = fmt.Fprintf(conn, "d4:code%d:%s2:op4:evale", len(form), form)
	assert.NilError(u.t, err)

	var reply string
	for reader := bufio.NewReader(conn); !strings.HasSuffix(reply, "4:done"); {
		chunk, err := reader.ReadString('e')
		assert.NilError(u.t, err, "nREPL answered %q", reply)
		reply += chunk
	}
	match := bencodedValue.FindStringSubmatch(reply)
	assert.Assert(u.t, match != nil, "nREPL answered %q", reply)
	length, err := strconv.Atoi(match[1])
	assert.NilError(u.t, err)
	return match[2][:length]
}
