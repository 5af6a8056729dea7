package state

import (
	"testing"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

func TestWhichPortIsOpened(t *testing.T) {
	var sandbox Record
	sandbox.Branch, sandbox.Optional = "topic", []string{"proxy"}
	for n, service := range []string{"adminer", "api", "db", "proxy", "web"} {
		sandbox.Ports = append(sandbox.Ports, names.Port{Service: service, Target: 80, Published: 20000 + n, Protocol: "tcp"})
	}
	sandbox.Ports[2].Target = 5432
	for service, want := range map[string]string{"": "web", "adminer": "adminer", "proxy": "proxy"} {
		port, err := sandbox.PortToOpen(service)
		assert.NilError(t, err)
		assert.Equal(t, port.Service, want)
	}
	_, err := sandbox.PortToOpen("db")
	assert.ErrorContains(t, err, `service "db" publishes no port for a browser`)
}
