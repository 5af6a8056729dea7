package start_test

import (
	"fmt"
	"strconv"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandboxtest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/start"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/teardown"
)

func TestAnNREPLPortStaysWithItsSandbox(t *testing.T) {
	t.Parallel()
	firstChoice := func(branch string) int { return names.Port{NREPL: true}.Choice(branch, 0) }
	rival := "rival"
	for n := 0; firstChoice(rival) != firstChoice("topic"); n++ {
		rival = fmt.Sprint("rival-", n)
	}
	w := sandboxtest.New(t, map[string]string{"sandbox.yaml": "template: clojure\naddons: []\n"})
	held := w.Start("topic", "").NREPLPort
	w.Stop("topic")

	_, err := w.TryStart(start.Request{Branch: rival, Yes: true, Port: uint16(held)})
	assert.ErrorContains(t, err, fmt.Sprintf("port %d is in use or belongs to another sandbox", held))
	record := w.Start(rival, "")
	port := record.NREPLPort
	assert.Assert(t, port != held, "a stopped sandbox keeps its port")
	assert.Equal(t, w.Worktree(record).Read(names.PortFile), strconv.Itoa(port))

	assert.NilError(t, w.Clean("topic", teardown.Options{}))
	assert.Equal(t, w.Start(rival, "").NREPLPort, port, "it does not move to its first choice")

	w.Stop(rival)
	w.Engine.HiddenPorts = []int{port}
	moved := w.Start(rival, "").NREPLPort
	assert.Assert(t, moved != port)
	assert.Equal(t, w.Worktree(record).Read(names.PortFile), strconv.Itoa(moved))
}

func TestASubnetThatAnotherUserTakesMeanwhileIsGivenUp(t *testing.T) {
	t.Parallel()
	w := sandboxtest.New(t, nil)
	w.Engine.RivalTakesSubnet = true
	record := w.Start("topic", "")
	taken, _ := w.Engine.Subnets(t.Context())
	assert.Assert(t, len(taken) == 1 && taken[record.Subnets["default"]] == "")
}
